// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-check-input

// expected-error @+1 {{a module holds only kernels: functions of one block that take scalars and return nothing}}
func.func private @declared()

// -----

// expected-error @+1 {{a module holds only kernels}}
func.func @takes_a_tile(%t: tensor<4xf32>) {
  return
}

// -----

func.func @calls() {
  // expected-error @+1 {{cannot lower this func.call; use the tile dialect's source ops, arith, math and scf}}
  call @calls() : () -> ()
  return
}

// -----

func.func @machine_op() {
  // expected-error @+1 {{cannot lower this tile.block}}
  %id, %count = tile.block
  return
}

// -----

func.func @table() {
  // expected-error @+1 {{cannot lower this arith.constant}}
  %0 = arith.constant dense<[1, 2]> : tensor<2xi32>
  return
}

// -----

func.func @not_in_libdevice(%x: f32) {
  // expected-error @+1 {{cannot lower this tile.extern}}
  %0 = tile.extern "not_in_libdevice"(%x) : (f32) -> f32
  return
}

// -----

func.func @odd_width() {
  // expected-error @+1 {{cannot lower a value of type 'i24'; use scalars, and tiles of up to 1048576 elements}}
  %0 = arith.constant 0 : i24
  return
}

// -----

func.func @huge() {
  // expected-error @+1 {{cannot lower a value of type 'tensor<4294967296x4294967296xf32>'}}
  %0 = arith.constant dense<0.0> : tensor<4294967296x4294967296xf32>
  return
}

// -----

func.func @laid_out() {
  // expected-error @+1 {{leave the layout to the compiler}}
  %0 = tile.arange 0 : tensor<32xi32, #tile.layout<registers = [], lanes = [[1], [2], [4], [8], [16]], warps = []>>
  return
}

// -----

// expected-error @+1 {{cannot take the attribute tile.paired from the input; remove it}}
func.func @marked() attributes {tile.paired} {
  return
}

// -----

func.func @grid_from_memory(%p: !tile.ptr<i32>) {
  // expected-error @+1 {{a grid cannot depend on memory, loops or branches}}
  %n = tile.load %p : !tile.ptr<i32>
  tile.grid %n : i32
  return
}

// -----

func.func @two_grids(%n: i32) {
  tile.grid %n : i32
  // expected-error @+1 {{a kernel has one grid at most}}
  tile.grid %n : i32
  return
}
