// Which ops a value needs, and which nothing does.

#ifndef TILE_TRANSFORMS_USES_H
#define TILE_TRANSFORMS_USES_H

#include "tile/Transforms/Passes.h"

namespace tile {

/// The ops that `values` come from, in an order in which they can be cloned. It
/// stops at each op for which `follow` is false.
llvm::SetVector<mlir::Operation *>
getSlice(mlir::ValueRange values,
         llvm::function_ref<bool(mlir::Operation *)> follow = nullptr);

/// The same, but also through what loops carry and branches give, and through
/// what controls those. The loops and branches themselves are in it too.
llvm::SetVector<mlir::Operation *> getSources(mlir::ValueRange values);

/// The values from outside `op` that it, or an op inside it, uses.
llvm::SetVector<mlir::Value> getInputs(mlir::Operation *op);

/// All that one iteration of a loop must do to compute some values, and to let
/// the next iteration compute them too.
struct LoopSlice {
  LoopSlice(mlir::scf::ForOp loop, mlir::ValueRange values);

  /// Ops of the body, in an order in which they can be cloned.
  llvm::SetVector<mlir::Operation *> ops;
  /// The carried values that they read.
  llvm::SetVector<mlir::BlockArgument> state;
};

/// The loops that all threads run together, inner ones first.
llvm::SmallVector<mlir::scf::ForOp> getKernelLoops(mlir::func::FuncOp kernel);

bool hasInnerLoop(mlir::scf::ForOp loop);

/// Whether `op` is an expanded loop with products, all of which stay in flight
/// into the next trip.
bool allWaitsTrail(mlir::Operation *op);

/// Whether the source leaves it open to load for later iterations, and that is
/// likely to pay.
bool mayPrefetch(mlir::scf::ForOp loop);

/// The first op of `block` that uses the results of `op`, at any depth; the
/// terminator if none does. By default the block is that of `op`.
mlir::Operation *getFirstUse(mlir::Operation *op, mlir::Block *block = nullptr);

/// The operands that decide how often the body of a loop or a branch runs.
mlir::ValueRange getControl(mlir::Operation *op);

/// The ops at a kernel's top level, less those that the launcher evaluates.
llvm::SmallVector<mlir::Operation *> getDeviceOps(mlir::func::FuncOp kernel);

/// Puts a block's ops in `order`, and returns the order that they had.
llvm::SmallVector<mlir::Operation *>
reorder(llvm::ArrayRef<mlir::Operation *> order);

/// Erases the unused ops that have no effect, at any depth.
void eraseDeadOps(mlir::Operation *root);

} // namespace tile

#endif // TILE_TRANSFORMS_USES_H
