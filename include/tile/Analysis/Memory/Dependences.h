// Which of a program's accesses to global memory must keep their order.
//
// A program's accesses take effect in source order, through every pointer. A
// pass that moves, repeats or delays an access, or makes it asynchronous, asks
// here whether anything could tell. The answer comes from three things:
//
//  1. Effects. Two reads never depend on each other, and nor do two atomic
//     additions of f32 whose results are unused. Everything depends on an
//     earlier acquire, and a release depends on everything before it.
//  2. Facts. Accesses through parameters that are disjoint never meet.
//  3. Index forms. Accesses through one address may still touch different
//     elements.

#ifndef TILE_ANALYSIS_DEPENDENCES_H
#define TILE_ANALYSIS_DEPENDENCES_H

#include "tile/Analysis/Index/IndexAnalysis.h"

namespace tile {

/// What one op does to global memory.
struct Effect {
  /// Null in a summary, which stands for any such access through `roots`.
  mlir::Operation *op = nullptr;
  /// The parameters that its pointers may come from; none if that is not known.
  /// In a Dependence, the first is the one to blame.
  llvm::SmallVector<mlir::Value, 1> roots = {};
  bool writes = false;
  /// It may learn that another program has finished some work.
  bool acquires = false;
  /// It may tell another program so.
  bool releases = false;

  bool operator==(const Effect &) const = default;
};

/// `later` must not start before `earlier` has finished.
struct Dependence {
  enum Cause : uint8_t {
    Fence,      // one acquires or releases
    OnePointer, // both go through one parameter
    Overlap,    // their parameters are known to overlap
    Unknown,    // their parameters are not known to be disjoint
    Untraced,   // a pointer does not come from the parameters
  };
  Effect earlier, later;
  /// The loop in an earlier iteration of which `earlier` runs, if any.
  mlir::Operation *carrier = nullptr;
  Cause cause = Fence;

  /// A clause for a remark at `subject`, which is one of the two ops.
  std::string describe(mlir::Operation *subject) const;
};

/// It may outlive the insertion of ops, but not their erasure.
class Dependences {
  using Operation = mlir::Operation;

public:
  using Found = std::optional<Dependence>;
  using Filter = llvm::function_ref<bool(const Dependence &)>;

  /// Nothing if `op` itself neither accesses global memory nor orders accesses.
  std::optional<Effect> effectOf(Operation *op);

  /// A dependence that keeps `op` from starting as early as `scope` does. Only
  /// one that passes `counts` is given.
  Found findEarlier(Operation *op, Operation *scope, Filter counts = nullptr);
  /// One that keeps `op` from finishing as late as `scope` does.
  Found findLater(Operation *op, Operation *scope);
  /// One that keeps `op` from being in flight until `end`, an op of its block.
  Found findBefore(Operation *op, Operation *end);
  /// A write of any program that may change what `load` reads, or an acquire
  /// that may show another kernel's. Without one, the load gives the same value
  /// whenever and wherever it is repeated.
  Found findWriter(Operation *load);
  /// Visits every dependence within `scope`, in quadratic time.
  void forEach(Operation *scope,
               llvm::function_ref<void(const Dependence &)> visit);

  /// The dependence between the two, unless the order in which each thread runs
  /// already keeps it. Tiles have their layouts.
  Found findAcrossThreads(const Effect &earlier, const Effect &later,
                          Operation *carrier);

private:
  llvm::SmallVector<Effect> effectsIn(Operation *scope);
  Found find(const Effect &earlier, const Effect &later, Operation *carrier);
  /// Tries each way in which `earlier` can run before `later` within `scope`.
  Found findWithin(const Effect &earlier, const Effect &later, Operation *scope,
                   Filter counts = nullptr);

  IndexAnalysis indices;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 1>> roots;
};

/// Whether `op` atomically adds f32, and nothing looks at the old values.
bool onlyAdds(mlir::Operation *op);

/// An address as a scalar pointer, with no promises on it, and an offset in
/// bytes. If there is no such pointer, it is null and the offset is all.
std::pair<mlir::Value, Polynomial> splitAddress(const Polynomial &address,
                                                IndexAnalysis &analysis);

/// Records on a conditional entry that its launcher tests two parameters.
void assumeDisjoint(mlir::BlockArgument a, mlir::BlockArgument b);

} // namespace tile

#endif // TILE_ANALYSIS_DEPENDENCES_H
