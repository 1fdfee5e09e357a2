// One case for each rule of the ops that passes introduce.
// RUN: tile-opt %s --verify-diagnostics

#fragments = #tile.layout<registers = [[0, 1], [8, 0], [0, 8]],
                          lanes = [[0, 2], [0, 4], [1, 0], [2, 0], [4, 0]], warps = []>
#warpgroup = #tile.layout<registers = [[0, 1], [8, 0], [0, 8]],
                          lanes = [[0, 2], [0, 4], [1, 0], [2, 0], [4, 0]], warps = [[16, 0], [32, 0]]>
#rows = #tile.layout<registers = [[2, 0], [4, 0], [8, 0]],
                     lanes = [[0, 1], [0, 2], [0, 4], [0, 8], [1, 0]], warps = []>
!matrix = !tile.shared<tensor<16x16xf16>, inner = 1, span = 32>
!bytes = !tile.shared<tensor<16x16xf8E5M2>, inner = 1, span = 32>
!floats = !tile.shared<tensor<16x16xf32>, inner = 1, span = 64>
!sums = tensor<16x16xf32>
!pointers = tensor<16x16x!tile.ptr<f16>>

func.func @pad(%t: tensor<8xf32>) {
  // expected-error @+1 {{cannot fit 'tensor<8xf32>' into 'tensor<4xf32>'}}
  %0 = tile.pad %t : tensor<8xf32> to tensor<4xf32>
  return
}

func.func @share(%t: !sums) {
  // expected-error @+1 {{cannot fit 'tensor<16x16xf32>' into 'tensor<16x16xf16>'}}
  %0 = tile.share %t : !sums to !matrix
  return
}

func.func @unshare(%m: !matrix) {
  // expected-error @+1 {{cannot fit 'tensor<16xf16>' into}}
  %0 = tile.unshare %m : !matrix to tensor<16xf16>
  return
}

func.func @take(%m: !matrix, %i: i32) {
  // expected-error @+1 {{needs 2 indices of type 'i32', and gives 'f16'}}
  %0 = tile.take %m[%i] : (!matrix, i32) -> f16
  return
}

func.func @mma_rank(%a: !matrix, %b: !matrix, %c: tensor<16xf32>) {
  // expected-error @+1 {{needs a result and a layout of one rank that its unit takes}}
  %0 = tile.mma mma %a, %b, %c {depth = 16 : i32, layout = #fragments} : !matrix, !matrix to tensor<16xf32>
  return
}

func.func @mma_shape(%a: !matrix, %b: !matrix, %c: !sums) {
  // expected-error @+1 {{reads [16, 32] from 'tensor<16x16xf16>'}}
  %0 = tile.mma mma %a, %b, %c {depth = 32 : i32, layout = #fragments} : !matrix, !matrix to !sums
  return
}

func.func @fma_type(%a: !matrix, %b: !matrix, %c: !sums) {
  // expected-error @+1 {{cannot add products of 'f16' into 'f32' by fma}}
  %0 = tile.mma fma %a, %b, %c {depth = 16 : i32, layout = #fragments} : !matrix, !matrix to !sums
  return
}

func.func @mma_type(%a: !matrix, %b: !matrix, %c: tensor<16x16xi32>) {
  // expected-error @+1 {{cannot add products of 'f16' into 'i32' by mma}}
  %0 = tile.mma mma %a, %b, %c {depth = 16 : i32, layout = #fragments} : !matrix, !matrix to tensor<16x16xi32>
  return
}

func.func @mma_width(%a: !matrix, %b: !bytes, %c: !sums) {
  // expected-error @+1 {{needs operands of one width}}
  %0 = tile.mma mma %a, %b, %c {depth = 16 : i32, layout = #fragments} : !matrix, !bytes to !sums
  return
}

func.func @mma_home(%a: !sums, %b: !floats, %c: !sums) {
  // expected-error @+1 {{takes A from registers only untransposed, and for the tensor cores}}
  %0 = tile.mma fma %a, %b, %c {depth = 16 : i32, layout = #fragments} : !sums, !floats to !sums
  return
}

func.func @mma_depth(%a: !matrix, %b: !matrix, %c: !sums) {
  // expected-error @+1 {{needs a depth of whole instructions, not 8}}
  %0 = tile.mma mma %a, %b, %c {depth = 8 : i32, layout = #fragments} : !matrix, !matrix to !sums
  return
}

func.func @mma_layout(%a: !matrix, %b: !matrix, %c: !sums) {
  // expected-error @+1 {{needs the layout that mma gives}}
  %0 = tile.mma mma %a, %b, %c {depth = 16 : i32, layout = #rows} : !matrix, !matrix to !sums
  return
}

func.func @wgmma_layout(%a: !matrix, %b: !matrix, %c: !sums) {
  // expected-error @+1 {{needs the layout that wgmma gives}}
  %0 = tile.mma wgmma %a, %b, %c {depth = 16 : i32, layout = #fragments} : !matrix, !matrix to !sums
  return
}

func.func @unawaited(%a: !matrix, %c: !sums) {
  // expected-error @+1 {{is in flight, so its one user must be a tile.mma_wait}}
  %0 = tile.mma wgmma %a, %a, %c {depth = 16 : i32, layout = #warpgroup} : !matrix, !matrix to !sums
  return
}

func.func @map_rank(%p: !tile.ptr<f16>, %n: i64) {
  // expected-error @+1 {{needs 2 to 5 extents and box sides, and one stride fewer}}
  %map = tile.tensor_map %p extents[%n, %n] strides[] box [16, 16] : !tile.ptr<f16>
  return
}

func.func @map_box(%p: !tile.ptr<f16>, %n: i64) {
  // expected-error @+1 {{needs box sides of 1 to 256, and box rows of 32, 64 or 128 bytes}}
  %map = tile.tensor_map %p extents[%n, %n] strides[%n] box [24, 16] : !tile.ptr<f16>
  return
}

func.func @map_origin(%map: !tile.tensor_map, %i: i32) {
  // expected-error @+1 {{its map comes straight from the op that makes it}}
  %0 = tile.view_load %map[%i, %i] {rows = 16 : i32} : !matrix
  return
}

func.func @view_rank(%p: !tile.ptr<f16>, %n: i64, %i: i32) {
  %map = tile.tensor_map %p extents[%n, %n] strides[%n] box [16, 16] : !tile.ptr<f16>
  // expected-error @+1 {{needs 2 coordinates and a vector or a matrix of 'f16'}}
  %0 = tile.view_load %map[%i] {rows = 16 : i32} : !matrix
  return
}

func.func @view_rows(%p: !tile.ptr<f16>, %n: i64, %i: i32) {
  %map = tile.tensor_map %p extents[%n, %n] strides[%n] box [16, 16] : !tile.ptr<f16>
  // expected-error @+1 {{cannot put 32 rows with a span of 32 into}}
  %0 = tile.view_load %map[%i, %i] {rows = 32 : i32} : !matrix
  return
}

func.func @no_panel(%p: !tile.ptr<f16>, %n: i64, %i: i32) {
  %map = tile.tensor_map %p extents[%n, %n] strides[%n] box [16, 16] : !tile.ptr<f16>
  // expected-error @+1 {{leaves no panel}}
  %0 = tile.view_load %map[%i, %i] {rows = 16 : i32, sparePanels = 1 : i32} : !matrix
  return
}

func.func @view_in_while(%p: !tile.ptr<f16>, %n: i64, %i: i32, %more: i1) {
  %map = tile.tensor_map %p extents[%n, %n] strides[%n] box [16, 16] : !tile.ptr<f16>
  scf.while : () -> () {
    // expected-error @+1 {{must stand within scf.for and scf.if alone}}
    %0 = tile.view_load %map[%i, %i] {rows = 16 : i32} : !matrix
    scf.condition(%more)
  } do {
    scf.yield
  }
  return
}

func.func @store_layout(%p: !tile.ptr<f16>, %n: i64, %i: i32, %t: tensor<16x16xf16>) {
  %map = tile.tensor_map %p extents[%n, %n] strides[%n] box [16, 16] : !tile.ptr<f16>
  // expected-error @+1 {{needs the layout that wgmma gives}}
  tile.view_store %map[%i, %i], %t {layout = #rows, slots = 1 : i32} : tensor<16x16xf16>
  return
}

func.func @ring_origin(%ring: !tile.ring) {
  // expected-error @+1 {{its ring comes straight from the op that makes it}}
  tile.ring_commit %ring
  return
}

func.func @copy_buffer(%p: !pointers) {
  %ring = tile.ring [!matrix] {slots = 2 : i32, leastSlots = 2 : i32}
  // expected-error @+1 {{has no buffer 1 in a ring of 1}}
  tile.ring_copy %ring[1], %p : !pointers
  return
}

func.func @copy_mask(%p: !pointers, %t: !sums) {
  %ring = tile.ring [!matrix] {slots = 2 : i32, leastSlots = 2 : i32}
  // expected-error @+1 {{needs a mask and a fill that suit 'tensor<16x16xf16>'}}
  tile.ring_copy %ring[0], %p mask %t : !pointers mask !sums
  return
}

func.func @copy_shape(%p: tensor<16x!tile.ptr<f16>>) {
  %ring = tile.ring [!matrix] {slots = 2 : i32, leastSlots = 2 : i32}
  // expected-error @+1 {{cannot fit 'tensor<16xf16>' into}}
  tile.ring_copy %ring[0], %p : tensor<16x!tile.ptr<f16>>
  return
}

func.func @fetch_buffer(%p: !tile.ptr<f16>, %n: i64, %i: i32, %no: i1) {
  %map = tile.tensor_map %p extents[%n, %n] strides[%n] box [16, 16] : !tile.ptr<f16>
  %ring = tile.ring [!matrix] {slots = 2 : i32, leastSlots = 2 : i32}
  // expected-error @+1 {{has no buffer 2 in a ring of 1}}
  tile.ring_fetch %ring[2], %map[%i, %i] paired %no {rows = 16 : i32}
  return
}

func.func @wait_types() {
  %ring = tile.ring [!matrix] {slots = 2 : i32, leastSlots = 2 : i32}
  // expected-error @+1 {{gives the ring's buffers}}
  %0 = tile.ring_wait %ring : !bytes
  return
}
