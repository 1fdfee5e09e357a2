// The pass walks the kernel in order, and keeps a list of the accesses since
// the last barrier:
//
//  1. If an op conflicts with an access in the list, a barrier goes before the
//     op, and the list is cleared. In shared memory, a conflict is an overlap
//     of bytes with a write. For global memory, the dependence analysis
//     decides.
//  2. After a branch, the list is the union of the lists of its sides.
//  3. A loop's body is walked again with the accesses that reach its end, until
//     that adds no more, since they also precede the next iteration.
//
// No barrier can stand in a branch or a loop that only some threads take, so
// such an op counts as a single op with all the accesses inside it.

#include "../Common/Remarks.h"

#include "tile/Analysis/Layout/Assembly.h"
#include "tile/Analysis/Layout/SharedMemory.h"
#include "tile/Analysis/Memory/Dependences.h"
#include "tile/Transforms/Passes.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_INSERTBARRIERS
#include "tile/Transforms/Passes.h.inc"

/// With more reads or more writes than this since the last barrier, they are
/// not told apart.
constexpr ptrdiff_t kMaxPending = 64;

namespace {

/// An access that no barrier has yet followed.
struct Touch {
  enum Space : uint8_t { Shared, Global };
  Space space;
  /// Of shared memory, it says only whether the op writes.
  Effect effect;
  /// For shared memory.
  int64_t begin = 0, end = 0;
  /// The outermost loop that has begun a new iteration since the access.
  Operation *loop = nullptr;

  bool operator==(const Touch &) const = default;
};
using Pending = SmallVector<Touch>;

class BarrierPlacer {
public:
  explicit BarrierPlacer(bool remarks) : remarks(remarks) {}
  void visit(Block &block, Pending &pending);

private:
  void visitLoop(Operation *loop, Pending &pending);
  void visitOp(Operation *op, Pending &pending);
  Pending getTouches(Operation *op);
  Pending getAllTouches(Operation *op);
  void separate(Pending &pending, const Pending &touches, Operation *op);
  bool conflicts(const Touch &earlier, const Touch &later);

  bool remarks;
  Dependences dependences;
  /// The accesses that reach the next iteration of each loop. Keeping them
  /// spares an inner loop a second pass on each visit, which would double the
  /// work at each level of a nest.
  DenseMap<Operation *, Pending> goingRound;
};

} // namespace

/// Returns whether it is new.
static bool add(Pending &pending, Touch touch) {
  if (llvm::count_if(pending, [&](const Touch &other) {
        return other.effect.writes == touch.effect.writes;
      }) >= kMaxPending) {
    touch.effect.op = touch.loop = nullptr;
    touch.begin = 0;
    touch.end = INT64_MAX;
  }
  if (llvm::is_contained(pending, touch))
    return false;
  pending.push_back(touch);
  return true;
}

static Touch touchShared(Operation *owner, bool writes) {
  int64_t offset = getIntAttr(owner, attr::kOffset);
  return {Touch::Shared,
          {.writes = writes},
          offset,
          offset + getSharedBytes(owner)};
}

/// What an op does before any barrier of its own. Rings order their own slots.
Pending BarrierPlacer::getTouches(Operation *op) {
  Pending touches;
  for (Value operand : op->getOperands())
    if (auto share = operand.getDefiningOp<ShareOp>())
      touches.push_back(touchShared(share, false));
  auto ring = dyn_cast<RingOp>(op);
  if (op->hasAttr(attr::kOffset) && !isa<ViewStoreOp>(op) &&
      !(ring && ring.getRoles()))
    touches.push_back(touchShared(op, true));

  // A part of a store is made on behalf of an earlier program. Assembly that is
  // written for threads, and accesses nothing, is a barrier or a fence itself.
  auto store = dyn_cast<ViewStoreOp>(op);
  auto assembly = dyn_cast<AsmOp>(op);
  if (std::optional<Effect> effect = dependences.effectOf(op);
      effect && !(store && store.getPart()) &&
      !(assembly && !accessesMemory(assembly) && isWrittenForThreads(assembly)))
    touches.push_back({Touch::Global, *effect});
  return touches;
}

bool BarrierPlacer::conflicts(const Touch &earlier, const Touch &later) {
  if (earlier.space != later.space)
    return false;
  if (earlier.space == Touch::Shared)
    return (earlier.effect.writes || later.effect.writes) &&
           earlier.begin < later.end && later.begin < earlier.end;
  Dependences::Found found =
      dependences.findAcrossThreads(earlier.effect, later.effect, earlier.loop);
  if (remarks && found &&
      (found->cause == Dependence::Overlap ||
       found->cause == Dependence::Unknown))
    explain(later.effect.op,
            "a barrier comes first, since " + found->describe(later.effect.op));
  return found.has_value();
}

Pending BarrierPlacer::getAllTouches(Operation *op) {
  Pending touches;
  op->walk([&](Operation *inner) { touches.append(getTouches(inner)); });
  return touches;
}

/// Puts a barrier before `op` if any of `touches` needs one.
void BarrierPlacer::separate(Pending &pending, const Pending &touches,
                             Operation *op) {
  for (const Touch &touch : touches)
    if (llvm::any_of(pending, [&](const Touch &earlier) {
          return conflicts(earlier, touch);
        })) {
      OpBuilder b(op);
      BarrierOp::create(b, op->getLoc());
      pending.clear();
    }
}

void BarrierPlacer::visitOp(Operation *op, Pending &pending) {
  if (isBarrier(op))
    return pending.clear();
  Pending touches = getAllTouches(op);
  separate(pending, touches, op);
  // Scratch is written, and read after a barrier.
  if (op->hasAttr(attr::kOffset) && !isa<ShareOp, RingOp, ViewStoreOp>(op)) {
    pending = {touchShared(op, false)};
    return;
  }
  for (const Touch &touch : touches)
    add(pending, touch);
}

void BarrierPlacer::visitLoop(Operation *loop, Pending &pending) {
  // What only the first iteration must wait for is awaited before the loop.
  for (Operation &op : loop->getRegion(0).front()) {
    if (contains(&op, isBarrier))
      break;
    Pending touches = getAllTouches(&op);
    llvm::erase_if(touches,
                   [](const Touch &touch) { return touch.effect.writes; });
    separate(pending, touches, loop);
    if (op.hasAttr(attr::kOffset))
      break;
  }
  Pending entering = pending;
  for (const Touch &touch : goingRound.lookup(loop))
    add(entering, touch);
  for (bool grew = true; grew;) {
    Pending state = entering;
    visit(loop->getRegion(0).front(), state);
    if (isa<scf::WhileOp>(loop))
      pending.clear();
    for (const Touch &touch : state)
      add(pending, touch);
    if (isa<scf::WhileOp>(loop))
      visit(loop->getRegion(1).front(), state);
    grew = false;
    for (Touch touch : state) {
      if (touch.effect.op && loop->isAncestor(touch.effect.op) &&
          (!touch.loop || loop->isAncestor(touch.loop)))
        touch.loop = loop;
      // A persistent block's programs are not ordered among themselves.
      bool isOrdered =
          touch.space == Touch::Shared || !loop->hasAttr(attr::kPersistent);
      if (isOrdered && add(entering, touch)) {
        grew = true;
        add(goingRound[loop], touch);
      }
    }
  }
}

void BarrierPlacer::visit(Block &block, Pending &pending) {
  for (Operation &op : block) {
    // Where threads part ways, one barrier comes before all that they do there.
    if (!isa<scf::ForOp, scf::WhileOp, scf::IfOp, RolesOp>(op) ||
        isDivergent(&op)) {
      visitOp(&op, pending);
    } else if (isa<scf::ForOp, scf::WhileOp>(op)) {
      visitLoop(&op, pending);
    } else {
      Pending before = std::exchange(pending, {});
      for (Region &region : op.getRegions()) {
        Pending state = before;
        if (!region.empty())
          visit(region.front(), state);
        for (const Touch &touch : state)
          add(pending, touch);
      }
    }
  }
}

namespace {
struct InsertBarriers : impl::InsertBarriersBase<InsertBarriers> {
  using Base::Base;

  void runOnOperation() override {
    Pending pending;
    BarrierPlacer(remarks).visit(getOperation().front(), pending);
  }
};
} // namespace
} // namespace tile
