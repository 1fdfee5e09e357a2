// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-describe-launch \
// RUN:   | sed 's/\\22/"/g' | FileCheck %s --implicit-check-not=tile.grid --implicit-check-not=tile.require

// What only the launcher computes leaves the kernel.
// CHECK:      tile.launch
// CHECK-DAG:  "conditions":[{{[0-9]+}}]
// CHECK-DAG:  "grid":[{{[0-9]+}},{{[0-9]+}}]
// CHECK-DAG:  "threads":64
// CHECK-DAG:  "name":"count"
// CHECK-DAG:  "u32"
// CHECK:      func.func @kernel
// CHECK-NEXT: return
func.func @kernel(%n: i32 {tile.name = "count", tile.dtype = "u32"}) attributes {tile.num_warps = 2} {
  %c64 = arith.constant 64 : i32
  %blocks = arith.divui %n, %c64 : i32
  tile.grid %blocks, %n : i32, i32
  %large = arith.cmpi ugt, %n, %c64 : i32
  tile.require %large
  return
}

// -----

// Names that PTX cannot take are escaped.
// CHECK: func.func @caf$C3$A9(
// CHECK: func.func @"$kvprintf"(
func.func @"café"() {
  return
}
func.func @vprintf() {
  return
}

// -----

func.func @from_the_device() {
  // expected-error @+1 {{a launcher cannot compute this; make the grid from integer parameters}}
  %n = tile.program_id 0
  tile.grid %n : i32
  return
}
