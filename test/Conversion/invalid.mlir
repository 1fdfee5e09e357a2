// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-to-nvvm -o /dev/null

func.func @eight_bit_sum(%p: !tile.ptr<f8E5M2>, %x: f8E5M2) {
  // expected-error @+1 {{'arith.addf' op is not supported on these types}}
  %0 = arith.addf %x, %x : f8E5M2
  tile.store %p, %0 : !tile.ptr<f8E5M2>
  return
}

// -----

func.func @constraint(%x: f32) {
  // expected-error @+1 {{cannot use the constraint 'q' here; use b, h, r, l, f or d, after = for the first 1}}
  %0 = tile.asm "", "=f,q" pack 1(%x) : (f32) -> f32
  return
}

// -----

func.func @no_arguments(%p: !tile.ptr<f32>) {
  // expected-error @+1 {{cannot be lowered to a thread's code}}
  %0 = tile.extern "__nv_sinf"() : () -> f32
  tile.store %p, %0 : !tile.ptr<f32>
  return
}

// -----

func.func @tied_twice(%x: f32) {
  // expected-error @+1 {{cannot use the constraint '0' here}}
  %0 = tile.asm "", "=f,0,0" pack 1(%x, %x) : (f32, f32) -> f32
  return
}

// -----

func.func @no_such_operand(%x: f32) {
  // expected-error @+1 {{the inline assembly has a $ that names none of its operands; use $0 to $1}}
  %0 = tile.asm "mov.b32 $0, $5;", "=f,f" pack 1(%x) : (f32) -> f32
  return
}

// -----

func.func @two_types(%p: !tile.ptr<f32>, %x: f32, %wide: f64) {
  // expected-note @+1 {{the other call is here}}
  %0 = tile.extern "__nv_sinf"(%x) : (f32) -> f32
  // expected-error @+1 {{__nv_sinf is called with two sets of types}}
  %1 = tile.extern "__nv_sinf"(%wide) : (f64) -> f32
  %2 = arith.addf %0, %1 : f32
  tile.store %p, %2 : !tile.ptr<f32>
  return
}
