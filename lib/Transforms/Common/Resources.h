// Estimates of what a kernel uses, for the passes that spend what is left.

#ifndef TILE_TRANSFORMS_RESOURCES_H
#define TILE_TRANSFORMS_RESOURCES_H

#include "tile/Transforms/Passes.h"

namespace tile {

/// The 32-bit registers that `value` takes in each thread, if it is spread
/// evenly.
int64_t estimateWords(mlir::Value value);

/// The registers that a thread's tiles take. Tiles that are made from indices
/// alone do not count, since they are rebuilt for each use.
struct LiveWords {
  llvm::DenseMap<mlir::Operation *, int64_t> during;
  int64_t peak;
  /// The peak while a product runs. That leaves out a last, elementwise part,
  /// which never holds all its tiles at once.
  int64_t atProducts;
};
LiveWords estimateLiveWords(mlir::func::FuncOp kernel);

inline int64_t estimatePeakWords(mlir::func::FuncOp kernel) {
  return estimateLiveWords(kernel).peak;
}
inline int64_t estimateProductWords(mlir::func::FuncOp kernel) {
  return estimateLiveWords(kernel).atProducts;
}

/// Whether the kernel's sums are so small that it relies on several blocks
/// sharing each multiprocessor.
bool isLight(mlir::func::FuncOp kernel);

/// The bytes that one iteration of `loop` loads.
int64_t getLoadedBytes(mlir::scf::ForOp loop);

/// The blocks that would fit on a multiprocessor with no producer, given their
/// registers and the rings that their loops ask for.
unsigned estimateBlocks(mlir::func::FuncOp kernel);
inline bool runsAlone(mlir::func::FuncOp kernel) {
  return estimateBlocks(kernel) <= 1;
}

/// The most registers of tiles with which one warpgroup and its producer still
/// leave room for a second block.
inline constexpr int64_t kMostLoneWords = 192;

/// Whether the consumers would take over the registers of a producer.
bool tradesRegisters(mlir::func::FuncOp kernel);

/// The shared memory that a block can take without lowering occupancy, given
/// that each thread holds `words` registers of tiles.
int64_t getIdleSharedBytes(mlir::func::FuncOp kernel, int64_t words);

/// The part of that for the ring of a loop with no product. The rest is for
/// changes of layout, and for the L1 cache.
inline int64_t getPlainRingBytes(mlir::func::FuncOp kernel, int64_t words) {
  return getIdleSharedBytes(kernel, words) * 7 / 8;
}

/// Whether a block must stay as the source has it: inline assembly counts on
/// which thread holds what, or programs wait for each other, and so must all be
/// resident.
bool needsExactBlock(mlir::func::FuncOp kernel);

/// Whether each program must run in the block of its own number: it shows that
/// number, or it may wait for another program.
bool needsOwnBlock(mlir::func::FuncOp kernel);

} // namespace tile

#endif // TILE_TRANSFORMS_RESOURCES_H
