// RUN: not tile-opt %s --emit=ptx --kernel unknown 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not tile-opt %s --emit=ptx --kernel mistyped 2>&1 | FileCheck %s --check-prefix=MISTYPED
// RUN: env TILE_LIBDEVICE=%s not tile-opt %s --emit=ptx --kernel mistyped 2>&1 | FileCheck %s --check-prefix=DAMAGED

// UNKNOWN: error: libdevice has no function __nv_nothing of these types
func.func @unknown(%p: !tile.ptr<f32>, %x: f32) {
  %0 = tile.extern "__nv_nothing"(%x) : (f32) -> f32
  tile.store %p, %0 : !tile.ptr<f32>
  return
}

// MISTYPED: error: libdevice has no function __nv_sin of these types
// DAMAGED: error: this kernel calls __nv_sin, but libdevice cannot be read from
func.func @mistyped(%p: !tile.ptr<f32>, %x: f32) {
  %0 = tile.extern "__nv_sin"(%x) : (f32) -> f32
  tile.store %p, %0 : !tile.ptr<f32>
  return
}
