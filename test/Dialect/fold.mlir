// RUN: tile-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @range_of_one
// CHECK-NEXT:  arith.constant dense<7> : tensor<1xi32>
func.func @range_of_one() -> tensor<1xi32> {
  %0 = tile.arange 7 : tensor<1xi32>
  return %0 : tensor<1xi32>
}

// CHECK-LABEL: @pointers
// CHECK-NEXT:  return %arg0, %arg0
func.func @pointers(%p: !tile.ptr<f32>) -> (!tile.ptr<f32>, !tile.ptr<f32>) {
  %zero = arith.constant 0 : i64
  %same = tile.offset %p, %zero : !tile.ptr<f32>, i64
  %address = tile.pointer_cast %p : !tile.ptr<f32> to i64
  %back = tile.pointer_cast %address : i64 to !tile.ptr<f32>
  return %same, %back : !tile.ptr<f32>, !tile.ptr<f32>
}

// The range holds 4 to 11.
// CHECK-LABEL: @masks
// CHECK-DAG:   %[[NONE:.*]] = arith.constant dense<false>
// CHECK-DAG:   %[[ALL:.*]] = arith.constant dense<true>
// CHECK:       %[[FIRST:.*]] = tile.mask %{{.*}}, %c5_i32
// CHECK:       %[[MOST:.*]] = tile.mask %{{.*}}, %c11_i32
// CHECK:       return %[[NONE]], %[[FIRST]], %[[MOST]], %[[ALL]]
!bools = tensor<8x1xi1>
func.func @masks() -> (!bools, !bools, !bools, !bools) {
  %range = tile.arange 4 : tensor<8xi32>
  %i = tile.reshape %range : tensor<8xi32> to tensor<8x1xi32>
  %c4 = arith.constant 4 : i32
  %c5 = arith.constant 5 : i32
  %c11 = arith.constant 11 : i32
  %c12 = arith.constant 12 : i32
  %0 = tile.mask %i, %c4 : tensor<8x1xi32>
  %1 = tile.mask %i, %c5 : tensor<8x1xi32>
  %2 = tile.mask %i, %c11 : tensor<8x1xi32>
  %3 = tile.mask %i, %c12 : tensor<8x1xi32>
  return %0, %1, %2, %3 : !bools, !bools, !bools, !bools
}

// A negative zero is not the default fill.
// CHECK-LABEL: @accesses
// CHECK:       tile.load %arg0 :
// CHECK-NEXT:  tile.load %arg0 mask %arg1 :
// CHECK-NEXT:  tile.load %arg0 mask %arg1 other
// CHECK-NEXT:  tile.store %arg0, %{{[0-9]+}} :
func.func @accesses(%p: !tile.ptr<f32>, %live: i1) -> (f32, f32) {
  %true = arith.constant true
  %zero = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %0 = tile.load %p mask %true other %minus : !tile.ptr<f32>
  %1 = tile.load %p mask %live other %zero : !tile.ptr<f32>
  %2 = tile.load %p mask %live other %minus : !tile.ptr<f32>
  tile.store %p, %0 mask %true : !tile.ptr<f32>
  return %1, %2 : f32, f32
}

// CHECK-LABEL: @unused
// CHECK-NEXT:  tile.load %arg0 volatile
// CHECK-NEXT:  tile.asm "kept"
// CHECK-NEXT:  return
func.func @unused(%p: !tile.ptr<f32>) {
  %0 = tile.load %p : !tile.ptr<f32>
  %1 = tile.load %p volatile : !tile.ptr<f32>
  %2 = tile.asm "dropped", "=f" pack 1 pure() : () -> f32
  %3 = tile.asm "kept", "=f" pack 1() : () -> f32
  return
}

// CHECK-LABEL: @views_of_a_constant
// CHECK-NEXT:  arith.constant dense<2.000000e+00> : tensor<6x2xf32>
// CHECK-NEXT:  return
func.func @views_of_a_constant() -> tensor<6x2xf32> {
  %two = arith.constant 2.0 : f32
  %0 = tile.splat %two : tensor<1x4xf32>
  %1 = tile.broadcast %0 : tensor<1x4xf32> to tensor<3x4xf32>
  %2 = tile.reshape %1 : tensor<3x4xf32> to tensor<2x6xf32>
  %3 = tile.transpose %2 [1, 0] : tensor<2x6xf32> to tensor<6x2xf32>
  return %3 : tensor<6x2xf32>
}

// CHECK-LABEL: @views_of_views
// CHECK-NEXT:  %[[WIDE:.*]] = tile.broadcast %arg0 : tensor<1x1xf32> to tensor<2x3xf32>
// CHECK-NEXT:  %[[TURNED:.*]] = tile.transpose %arg1 [2, 1, 0]
// CHECK-NEXT:  return %[[WIDE]], %arg1, %[[TURNED]]
func.func @views_of_views(%one: tensor<1x1xf32>, %t: tensor<2x3x4xf32>)
    -> (tensor<2x3xf32>, tensor<2x3x4xf32>, tensor<4x3x2xf32>) {
  %0 = tile.broadcast %one : tensor<1x1xf32> to tensor<2x1xf32>
  %1 = tile.broadcast %0 : tensor<2x1xf32> to tensor<2x3xf32>
  %2 = tile.reshape %t : tensor<2x3x4xf32> to tensor<24xf32>
  %3 = tile.reshape %2 : tensor<24xf32> to tensor<2x3x4xf32>
  %4 = tile.transpose %t [1, 2, 0] : tensor<2x3x4xf32> to tensor<3x4x2xf32>
  %5 = tile.transpose %4 [1, 0, 2] : tensor<3x4x2xf32> to tensor<4x3x2xf32>
  return %1, %3, %5 : tensor<2x3xf32>, tensor<2x3x4xf32>, tensor<4x3x2xf32>
}

// What a checked kernel might have to report stays.
// CHECK-LABEL: @slices
// CHECK:       %[[ELEMENT:.*]] = tile.get_element %{{.*}}[%arg1]
// CHECK:       %[[SLICE:.*]] = tile.extract_slice %arg2[%arg1]
// CHECK:       return %arg0, %[[ELEMENT]], %arg2, %[[SLICE]]
func.func @slices(%x: f32, %i: i32, %t: tensor<8xf32>) -> (f32, f32, tensor<8xf32>, tensor<8xf32>) {
  %zero = arith.constant 0 : i32
  %full = tile.splat %x : tensor<8xf32>
  %0 = tile.get_element %full[%zero] : tensor<8xf32>
  %1 = tile.get_element %full[%i] : tensor<8xf32>
  %2 = tile.extract_slice %t[%zero] [1] : tensor<8xf32> to tensor<8xf32>
  %3 = tile.extract_slice %t[%i] [1] : tensor<8xf32> to tensor<8xf32>
  return %0, %1, %2, %3 : f32, f32, tensor<8xf32>, tensor<8xf32>
}
