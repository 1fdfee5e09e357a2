// Tile IR of version 1, with every op of that version. Later releases must run it as it is.
module attributes {tile.version = 1 : i32} {
  func.func @stored(%arg0: !tile.ptr<i32> {tile.dtype = "i32", tile.multiple_of = 16 : i32, tile.name = "x"}, %arg1: !tile.ptr<i32> {tile.dtype = "i32", tile.name = "out"}, %arg2: !tile.ptr<i32> {tile.dtype = "i32", tile.name = "total"}, %arg3: i32 {tile.dtype = "i32", tile.name = "n"}) attributes {tile.checked, tile.no_fma, tile.num_stages = 2 : i32, tile.num_warps = 2 : i32} {
    %c31_i32 = arith.constant 31 : i32
    %0 = arith.addi %arg3, %c31_i32 : i32
    %c32_i32 = arith.constant 32 : i32
    %1 = arith.divsi %0, %c32_i32 : i32
    tile.grid %1 : i32
    %2 = tile.arange 0 : tensor<32xi32>
    %3 = tile.splat %arg0 : tensor<32x!tile.ptr<i32>>
    %4 = tile.offset %3, %2 : tensor<32x!tile.ptr<i32>>, tensor<32xi32>
    %5 = tile.multiple_of %arg3, 4 : i32
    %6 = tile.mask %2, %5 : tensor<32xi32>
    %c1_i32 = arith.constant 1 : i32
    %7 = tile.splat %c1_i32 : tensor<32xi32>
    %8 = tile.load %4 mask %6 other %7 cache cg evict last : tensor<32x!tile.ptr<i32>>
    %c0_i32 = arith.constant 0 : i32
    %9 = arith.cmpi sgt, %arg3, %c0_i32 : i32
    tile.assert %9, "n is positive" : i1
    %10 = tile.splat %arg1 : tensor<32x!tile.ptr<i32>>
    %11 = tile.offset %10, %2 : tensor<32x!tile.ptr<i32>>, tensor<32xi32>
    %12 = tile.scan %8 axis 0 reverse : tensor<32xi32> to tensor<32xi32> {
    ^bb0(%arg4: i32, %arg5: i32):
      %65 = arith.addi %arg4, %arg5 : i32
      tile.yield %65 : i32
    }
    %c32_i32_0 = arith.constant 32 : i32
    %13 = tile.mask %2, %c32_i32_0 : tensor<32xi32>
    tile.store %11, %12 mask %13 cache wt : tensor<32x!tile.ptr<i32>>
    %c32_i32_1 = arith.constant 32 : i32
    %14 = tile.offset %arg1, %c32_i32_1 : !tile.ptr<i32>, i32
    %15 = tile.splat %14 : tensor<32x!tile.ptr<i32>>
    %16 = tile.offset %15, %2 : tensor<32x!tile.ptr<i32>>, tensor<32xi32>
    %c31_i32_2 = arith.constant 31 : i32
    %17 = tile.splat %c31_i32_2 : tensor<32xi32>
    %18 = arith.subi %17, %2 : tensor<32xi32>
    %19 = tile.gather %8[%18] axis 0 : tensor<32xi32>, tensor<32xi32> to tensor<32xi32>
    %20 = tile.reduce %8 axis 0 : tensor<32xi32> to i32 {
    ^bb0(%arg4: i32, %arg5: i32):
      %65 = arith.addi %arg4, %arg5 : i32
      tile.yield %65 : i32
    }
    %21 = tile.splat %20 : tensor<32xi32>
    %22 = arith.addi %19, %21 : tensor<32xi32>
    %c3_i32 = arith.constant 3 : i32
    %23 = tile.get_element %8[%c3_i32] : tensor<32xi32>
    %24 = tile.splat %23 : tensor<32xi32>
    %25 = arith.addi %22, %24 : tensor<32xi32>
    %26 = tile.num_programs 0
    %27 = tile.splat %26 : tensor<32xi32>
    %28 = arith.addi %25, %27 : tensor<32xi32>
    %29 = tile.program_id 0
    %30 = tile.splat %29 : tensor<32xi32>
    %31 = arith.addi %28, %30 : tensor<32xi32>
    tile.store %16, %31 : tensor<32x!tile.ptr<i32>>
    %c1_i32_3 = arith.constant 1 : i32
    %32 = tile.extract_slice %8[%c1_i32_3] [2] : tensor<32xi32> to tensor<4xi32>
    %c20_i32 = arith.constant 20 : i32
    %33 = arith.subi %arg3, %c20_i32 : i32
    %34 = tile.insert_slice %8[%33] [1], %32 : tensor<32xi32>, tensor<4xi32>
    %c64_i32 = arith.constant 64 : i32
    %35 = tile.offset %arg1, %c64_i32 : !tile.ptr<i32>, i32
    %36 = tile.splat %35 : tensor<32x!tile.ptr<i32>>
    %37 = tile.offset %36, %2 : tensor<32x!tile.ptr<i32>>, tensor<32xi32>
    %38 = tile.reshape %34 : tensor<32xi32> to tensor<4x8xi32>
    %39 = tile.transpose %38 [1, 0] : tensor<4x8xi32> to tensor<8x4xi32>
    %40 = tile.reshape %39 : tensor<8x4xi32> to tensor<32xi32>
    tile.store %37, %40 : tensor<32x!tile.ptr<i32>>
    %c96_i32 = arith.constant 96 : i32
    %41 = tile.offset %arg1, %c96_i32 : !tile.ptr<i32>, i32
    %42 = tile.splat %41 : tensor<32x!tile.ptr<i32>>
    %43 = tile.offset %42, %2 : tensor<32x!tile.ptr<i32>>, tensor<32xi32>
    %44 = tile.histogram %8 : tensor<32xi32> to tensor<32xi32>
    tile.store %43, %44 : tensor<32x!tile.ptr<i32>>
    %45 = tile.reshape %8 : tensor<32xi32> to tensor<1x32xi32>
    %46 = tile.broadcast %45 : tensor<1x32xi32> to tensor<32x32xi32>
    %47 = arith.sitofp %46 : tensor<32x32xi32> to tensor<32x32xf16>
    %c128_i32 = arith.constant 128 : i32
    %48 = tile.offset %arg1, %c128_i32 : !tile.ptr<i32>, i32
    %49 = tile.splat %48 : tensor<32x!tile.ptr<i32>>
    %50 = tile.offset %49, %2 : tensor<32x!tile.ptr<i32>>, tensor<32xi32>
    %cst = arith.constant 0.000000e+00 : f32
    %51 = tile.splat %cst : tensor<32x32xf32>
    %52 = tile.dot %47, %47, %51 : tensor<32x32xf16>, tensor<32x32xf16> to tensor<32x32xf32>
    %c0_i32_4 = arith.constant 0 : i32
    %c0_i32_5 = arith.constant 0 : i32
    %53 = tile.extract_slice %52[%c0_i32_4, %c0_i32_5] [1, 1] : tensor<32x32xf32> to tensor<1x32xf32>
    %54 = tile.reshape %53 : tensor<1x32xf32> to tensor<32xf32>
    %55 = arith.fptosi %54 : tensor<32xf32> to tensor<32xi32>
    tile.store %50, %55 : tensor<32x!tile.ptr<i32>>
    %56 = tile.asm "shl.b32 $0, $1, 1;", "=r,r" pack 1 pure(%8) : (tensor<32xi32>) -> tensor<32xi32>
    %c14_i32 = arith.constant 14 : i32
    %57 = arith.divsi %arg3, %c14_i32 : i32
    %c0_i32_6 = arith.constant 0 : i32
    %c1_i32_7 = arith.constant 1 : i32
    %58 = scf.for %arg4 = %c0_i32_6 to %57 step %c1_i32_7 iter_args(%arg5 = %56) -> (tensor<32xi32>)  : i32 {
      %c0_i32_9 = arith.constant 0 : i32
      %65 = tile.splat %c0_i32_9 : tensor<32xi32>
      %66 = arith.subi %65, %8 : tensor<32xi32>
      %67 = tile.extern "__nv_abs"(%66) : (tensor<32xi32>) -> tensor<32xi32>
      %68 = arith.addi %arg5, %67 : tensor<32xi32>
      scf.yield %68 : tensor<32xi32>
    }
    tile.barrier
    %59 = tile.pointer_cast %arg1 : !tile.ptr<i32> to i64
    %c640_i64 = arith.constant 640 : i64
    %60 = arith.addi %59, %c640_i64 : i64
    %61 = tile.pointer_cast %60 : i64 to !tile.ptr<i32>
    %62 = tile.splat %61 : tensor<32x!tile.ptr<i32>>
    %63 = tile.offset %62, %2 : tensor<32x!tile.ptr<i32>>, tensor<32xi32>
    tile.store %63, %58 : tensor<32x!tile.ptr<i32>>
    %c1_i32_8 = arith.constant 1 : i32
    %64 = arith.cmpi sgt, %arg3, %c1_i32_8 : i32
    scf.if %64 {
      %65 = tile.atomic add relaxed sys %arg2, %arg3 : !tile.ptr<i32>
    }
    tile.print "n: " %arg3 : i32
    return
  }
}
