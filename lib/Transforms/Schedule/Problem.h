// What a loop's schedule must respect: the flow of values and the order of
// accesses. The solver asks what is allowed, and the expander checks the
// finished schedule against the same rules.

#ifndef TILE_TRANSFORMS_PROBLEM_H
#define TILE_TRANSFORMS_PROBLEM_H

#include "Schedule.h"

#include "tile/Analysis/Memory/Dependences.h"

namespace tile {

/// `to` needs a value that `from` made `distance` iterations before.
struct Edge {
  mlir::Operation *from, *to;
  unsigned distance;
  mlir::Value value;
};

class Problem {
  using Operation = mlir::Operation;

public:
  explicit Problem(mlir::scf::ForOp loop);

  /// Why `load` cannot run in a stage before Stage::Now; empty if it can.
  std::string findObstacleAhead(LoadOp load, Stage stage);
  /// Why `op` cannot run in Stage::Behind.
  std::string findObstacleBehind(Operation *op);
  /// Whether `wait` can trail: its product only adds to a carried value, from
  /// tiles that stay put until it is known to be done.
  bool mayTrail(MmaWaitOp wait, const Schedule &schedule);

  /// Reports the first rule that `schedule` breaks.
  mlir::LogicalResult verify(const Schedule &schedule);

  mlir::scf::ForOp loop;
  llvm::SmallVector<Edge> edges;
  llvm::SmallVector<MmaWaitOp> waits;

private:
  std::string findFault(Operation *op, const Schedule &schedule);

  Dependences dependences;
};

/// The copy in shared memory that is all a load is used for, if there is one.
ShareOp getOnlyShare(mlir::Operation *load);

} // namespace tile

#endif // TILE_TRANSFORMS_PROBLEM_H
