// Which of the tiles that a producer fetches share a slot, and which share a
// ring.

#ifndef TILE_TRANSFORMS_FETCHES_H
#define TILE_TRANSFORMS_FETCHES_H

#include "tile/Transforms/Passes.h"

namespace tile {

/// The tiles of one block that one op is the first to use, and the vectors that
/// are used only while those are. They arrive in one slot.
struct Fetch {
  llvm::SmallVector<mlir::Value, 2> tiles;
  mlir::Operation *firstUse = nullptr, *lastUse = nullptr;
  /// Rings are numbered as they first appear. Fetches that are never held at
  /// once take turns in one, if the types of one begin with those of the other.
  unsigned ring = 0;

  llvm::SmallVector<mlir::Type> types() const {
    return llvm::to_vector(mlir::ValueRange(tiles).getTypes());
  }
};

/// Groups the kernel's view loads, in the order of their first uses. The shared
/// loads in `planned` count as if they were views already.
llvm::SmallVector<Fetch> findFetches(mlir::func::FuncOp kernel,
                                     llvm::ArrayRef<ShareOp> planned = {});

} // namespace tile

#endif // TILE_TRANSFORMS_FETCHES_H
