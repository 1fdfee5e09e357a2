// A pass that runs out of turn, or on IR that it is not written for, says so.
// RUN: split-file %s %t
// DEFINE: %{refuses} = tile-opt --split-input-file --verify-diagnostics -o /dev/null
// RUN: %{refuses} %t/specialize.mlir --tile-specialize
// RUN: %{refuses} %t/assign.mlir --tile-assign-layouts
// RUN: %{refuses} %t/lower.mlir --tile-lower-to-nvvm

//--- specialize.mlir
// expected-error @+1 {{a module holds only kernels}}
func.func private @declared()

// -----

func.func @twice(%ok: i1) {
  // expected-error @+1 {{'tile.require' op comes from --tile-specialize, so it is too late for --tile-specialize}}
  tile.require %ok
  return
}

//--- assign.mlir
func.func @dot(%x: f32) {
  %t = tile.splat %x : tensor<8x8xf32>
  // expected-error @+1 {{is not for --tile-assign-layouts; run --tile-select-mma first}}
  %0 = tile.dot %t, %t, %t : tensor<8x8xf32>, tensor<8x8xf32> to tensor<8x8xf32>
  return
}

// -----

func.func @odd_reshape(%x: f32) {
  %t = tile.splat %x : tensor<15xf32>
  // expected-error @+1 {{run --tile-expand-slices first}}
  %0 = tile.reshape %t : tensor<15xf32> to tensor<3x5xf32>
  return
}

// -----

!room = !tile.shared<tensor<4x8xf32>, inner = 1, span = 32>
#one_warp = #tile.layout<registers = [], lanes = [[0, 1], [0, 2], [0, 4], [1, 0], [2, 0]], warps = []>
func.func @other_warps(%x: f32) {
  %t = tile.splat %x : tensor<4x8xf32>
  %s = tile.share %t : tensor<4x8xf32> to !room
  // expected-error @+1 {{is meant for another shape, or for other than 4 warps}}
  %0 = tile.mma fma %s, %s, %t {depth = 4 : i32, layout = #one_warp} : !room, !room to tensor<4x8xf32>
  return
}

// -----

!room = !tile.shared<tensor<4xf32>, inner = 0, span = 16>
func.func @selected(%x: f32, %which: i1) {
  %t = tile.splat %x : tensor<4xf32>
  %s = tile.share %t : tensor<4xf32> to !room
  // expected-error @+1 {{cannot lower a value of type '!tile.shared}}
  %0 = arith.select %which, %s, %s : !room
  return
}

//--- lower.mlir
func.func @bare() {
  // expected-error @+1 {{has no layout; run --tile-assign-layouts first}}
  %0 = tile.arange 0 : tensor<32xi32>
  return
}

// -----

#lanes = #tile.layout<registers = [], lanes = [[1], [2], [4], [8], [16]], warps = [[0], [0]]>
func.func @half_covered() {
  // expected-error @+1 {{has a layout that does not fit}}
  %0 = tile.arange 0 : tensor<64xi32, #lanes>
  return
}

// -----

#lanes = #tile.layout<registers = [], lanes = [[1], [2], [4], [8], [16]], warps = [[0], [0]]>
#turned = #tile.layout<registers = [], lanes = [[16], [8], [4], [2], [1]], warps = [[0], [0]]>
func.func @unconverted() {
  %0 = tile.arange 0 : tensor<32xi32, #lanes>
  // expected-error @+1 {{has tiles whose layouts do not agree; put a tile.convert between them}}
  %1 = tile.reshape %0 : tensor<32xi32, #lanes> to tensor<32xi32, #turned>
  return
}

// -----

#lanes = #tile.layout<registers = [], lanes = [[1], [2], [4], [8], [16]], warps = [[0], [0]]>
func.func @unplaced() {
  %0 = tile.arange 0 : tensor<32xi32, #lanes>
  // expected-error @+1 {{has no place in shared memory; run --tile-allocate-shared first}}
  %1 = tile.share %0 : tensor<32xi32, #lanes> to !tile.shared<tensor<32xi32>, inner = 0, span = 128>
  return
}
