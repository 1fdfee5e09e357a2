// Whether a kernel has room for a producer or a ring, before it has layouts.
//
// Only changes of layout have needs that are still unknown, and those can make
// do with very little. All else is counted at its smallest, which is what
// `tile-allocate-shared` can shrink it to. So what is granted here always fits,
// and no pass has to be run again.

#ifndef TILE_TRANSFORMS_SHAREDBUDGET_H
#define TILE_TRANSFORMS_SHAREDBUDGET_H

#include "Timeline.h"

namespace tile {

class SharedBudget {
public:
  /// The shared loads in `planned` count as if a producer fetched them.
  explicit SharedBudget(mlir::func::FuncOp kernel,
                        llvm::ArrayRef<ShareOp> planned = {});

  /// Whether all fits, with `extraBytes` more for the whole of the kernel.
  bool fits(int64_t extraBytes = 0) const;
  /// The least that a further view store would add, given its boxes' span.
  int64_t getStoreBytes(int64_t span) const;
  /// Moves `shares` to the ring that `loop` fills for itself, if all still
  /// fits.
  bool grantRing(mlir::scf::ForOp loop, llvm::ArrayRef<ShareOp> shares);
  /// Counts a loop's body as running in `order`, if all still fits. Products
  /// that overlap cannot reuse each other's memory.
  bool grantOrder(llvm::ArrayRef<mlir::Operation *> order);

private:
  struct Buffer {
    Life life;
    int64_t bytes = 0;
  };
  /// By the op that owns each, in the order in which they start. A loop's
  /// buffer is its ring.
  llvm::MapVector<mlir::Operation *, Buffer> buffers;
  /// Granted, but not yet in the IR.
  llvm::SmallVector<llvm::SmallVector<mlir::Operation *>> orders;
  unsigned warps;
  llvm::SmallDenseSet<int64_t> storeSpans;
  /// The bytes that remain beside TMA's buffers, which are always in use.
  int64_t room;
};

} // namespace tile

#endif // TILE_TRANSFORMS_SHAREDBUDGET_H
