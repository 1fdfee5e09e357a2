tile_library(Conversion
  Addresses.cpp Atomics.cpp BitFields.cpp Combining.cpp ControlFlow.cpp Debug.cpp Division.cpp
  Elementwise.cpp Emitter.cpp Exchanges.cpp FloatCasts.cpp GlobalMemory.cpp Indices.cpp InlineAssembly.cpp
  LeastBlocks.cpp LowerToNVVM.cpp Map.cpp Mma.cpp ProgramIds.cpp Ring.cpp RingCopies.cpp Roles.cpp
  SharedTile.cpp TensorCopies.cpp Thread.cpp Turns.cpp VectorAccess.cpp Wgmma.cpp
  LINK MLIRLLVMDialect MLIRNVVMDialect)
add_dependencies(TileConversion TileGenerated)
target_precompile_headers(TileConversion PRIVATE
  <mlir/Dialect/LLVMIR/NVVMDialect.h> <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/SCF/IR/SCF.h> <llvm/ADT/TypeSwitch.h> <llvm/Support/FormatVariadic.h>)
