// Every op that a pass introduces prints, and parses back to the same IR.
// RUN: tile-opt %s --verify-roundtrip | FileCheck %s

// CHECK-DAG: #tile.layout<registers = [], lanes = {{\[}}[1], [2], [4], [8], [16]], warps = {{\[}}[0], [0]]>
#lanes = #tile.layout<registers = [], lanes = [[1], [2], [4], [8], [16]], warps = [[0], [0]]>
#warps = #tile.layout<registers = [[1]], lanes = [[2], [4], [0], [0], [0]], warps = [[8], [16]]>
#product = #tile.layout<registers = [[0, 1], [8, 0], [0, 8]],
                        lanes = [[0, 2], [0, 4], [1, 0], [2, 0], [4, 0]], warps = [[16, 0], [32, 0]]>
!a = !tile.shared<tensor<64x16xf16>, inner = 1, span = 32>
!b = !tile.shared<tensor<16x16xf16>, inner = 1, span = 32>
!line = !tile.shared<tensor<32xf32>, inner = 0, span = 128>
!sums = tensor<64x16xf32>

// CHECK-LABEL: @registers
// CHECK:       tile.share %{{.*}} : tensor<32xf32> to !tile.shared<tensor<32xf32>, inner = 0, span = 128>
func.func @registers(%n: i32, %ok: i1, %t: tensor<24xf32>, %u: tensor<24xf32, #lanes>) {
  %i = tile.non_negative %n : i32
  tile.require %ok
  %junk = tile.junk : tensor<24xf32>
  %padded = tile.pad %t : tensor<24xf32> to tensor<32xf32>
  %moved = tile.convert %u : tensor<24xf32, #lanes> to tensor<24xf32, #warps>
  %shared = tile.share %padded : tensor<32xf32> to !line
  %back = tile.unshare %shared : !line to tensor<24xf32>
  %one = tile.take %shared[%i] : (!line, i32) -> f32
  return
}

// CHECK-LABEL: @views
// CHECK:       tile.tensor_map %arg0 extents[%arg1, %arg1] strides[%arg1] box [16, 16]
// CHECK:       tile.mma wgmma
// CHECK:       tile.mma_wait %{{.*}} pending 0 : tensor<64x16xf32> reads
func.func @views(%p: !tile.ptr<f16>, %n: i64, %i: i32, %a: tensor<64x16xf16>, %acc: !sums) {
  %map = tile.tensor_map %p extents[%n, %n] strides[%n] box [16, 16] : !tile.ptr<f16>
  %b = tile.view_load %map[%i, %i] {rows = 16 : i32} : !b
  %flying = tile.mma wgmma %a, %b, %acc {depth = 16 : i32, layout = #product, transposeB}
      : tensor<64x16xf16>, !b to !sums
  %sums = tile.mma_wait %flying pending 0 : !sums reads %b : !b
  tile.view_store %map[%i, %i], %a {layout = #product, slots = 2 : i32} : tensor<64x16xf16>
  tile.view_store %map[%i, %i], %a {layout = #product, part = 3 : i32, slots = 2 : i32}
      : tensor<64x16xf16>
  return
}

// CHECK-LABEL: @ring
// CHECK:       tile.ring_copy %0[0], %arg0 mask %arg1 other %arg2 :
// CHECK:       tile.ring_release %0 keep 1
func.func @ring(%p: tensor<24x!tile.ptr<f32>>, %live: tensor<24xi1>, %fill: tensor<24xf32>) {
  %ring = tile.ring [!line] {slots = 3 : i32, leastSlots = 2 : i32}
  %lead = tile.ring_lead %ring
  tile.ring_copy %ring[0], %p mask %live other %fill
      : tensor<24x!tile.ptr<f32>> mask tensor<24xi1> other tensor<24xf32>
  tile.ring_commit %ring
  %full = tile.ring_wait %ring : !line
  tile.reads_done
  tile.ring_release %ring keep 1
  return
}

// CHECK-LABEL: @roles
// CHECK:       tile.roles producer {
// CHECK:         tile.ring_fetch %1[1], %0[%id, %count] paired %arg2 {rows = 16 : i32}
// CHECK-NEXT:  } consumer {
func.func @roles(%p: !tile.ptr<f16>, %n: i64, %paired: i1) {
  %map = tile.tensor_map %p extents[%n, %n] strides[%n] box [16, 16] : !tile.ptr<f16>
  %ring = tile.ring [!a, !b] {slots = 3 : i32, leastSlots = 1 : i32, roles}
  tile.roles producer {
    %id, %count = tile.block
    tile.ring_acquire %ring {bytes = 512 : i32}
    tile.ring_fetch %ring[1], %map[%id, %count] paired %paired {rows = 16 : i32}
  } consumer {
    %a, %b = tile.ring_wait %ring : !a, !b
  }
  return
}
