// When each op of a loop runs.
//
// One trip of a scheduled loop does work for several iterations of the source.
// `tile-schedule-loops` states the Problem of each loop, solves it, and leaves
// the answer in attributes. `tile-expand-schedules` verifies that answer
// against the Problem, and rewrites the loop with no choices of its own.

#ifndef TILE_TRANSFORMS_SCHEDULE_H
#define TILE_TRANSFORMS_SCHEDULE_H

#include "tile/Transforms/Passes.h"

namespace tile {

/// For which iteration an op runs, in the trip that belongs to iteration i.
enum class Stage : uint8_t {
  Ring,   // a load for i + slots - 1, into shared memory
  Next,   // a load for i + 1, into registers
  Now,    // i
  Behind, // i - 1
};

namespace attr {
/// On an op of a loop's body: its Stage unless that is Now, and its place in
/// the trip if any op moves.
inline constexpr llvm::StringLiteral kStage = "tile.stage";
inline constexpr llvm::StringLiteral kOrder = "tile.order";
/// On a loop with loads in Stage::Ring: the length of their ring.
inline constexpr llvm::StringLiteral kSlots = "tile.slots";
} // namespace attr

/// The longest that any ring may be.
inline constexpr unsigned kMostSlots = 64;

struct Schedule {
  /// The source's own order, with all ops in Stage::Now.
  explicit Schedule(mlir::scf::ForOp loop);
  /// Removes the attributes that `attach` left.
  static mlir::FailureOr<Schedule> detach(mlir::scf::ForOp loop);
  void attach();

  Stage stageOf(mlir::Operation *op) const {
    return stages.lookup_or(op, Stage::Now);
  }
  llvm::SmallVector<mlir::Operation *> opsIn(Stage stage) const;
  /// Whether `op` is a wait that trails: it runs a trip late, for a product
  /// that is not itself late. That product stays in flight into the next trip.
  bool trails(mlir::Operation *op) const;
  void moveBefore(mlir::Operation *op, mlir::Operation *other);

  mlir::scf::ForOp loop;
  /// The body without its terminator.
  llvm::SmallVector<mlir::Operation *> order;
  llvm::DenseMap<mlir::Operation *, Stage> stages;
  unsigned slots = 0;
  /// Whether two warpgroups take turns to issue a trip's products, so that one
  /// does its arithmetic while the other's products run.
  bool takesTurns = false;
};

} // namespace tile

#endif // TILE_TRANSFORMS_SCHEDULE_H
