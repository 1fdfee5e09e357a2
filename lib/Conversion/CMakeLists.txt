tile_library(Conversion
  Atomics.cpp Combining.cpp ControlFlow.cpp Elementwise.cpp Emitter.cpp Escapes.cpp
  Exchanges.cpp FloatCasts.cpp GlobalMemory.cpp Indices.cpp LowerToNVVM.cpp Mma.cpp
  Ring.cpp SharedTile.cpp TensorCopies.cpp Thread.cpp Wgmma.cpp
  LINK MLIRLLVMDialect MLIRNVVMDialect)
add_dependencies(TileConversion TileGenerated)
target_precompile_headers(TileConversion PRIVATE
  <mlir/Dialect/LLVMIR/NVVMDialect.h> <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/SCF/IR/SCF.h> <llvm/ADT/TypeSwitch.h> <llvm/Support/FormatVariadic.h>)
