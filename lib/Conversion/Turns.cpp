#include "Turns.h"

using namespace mlir;

namespace tile {

static bool takesTurns(Operation *op) {
  return isWgmma(op) && op->getParentOp()->hasAttr(attr::kTurns) &&
         op->getParentOfType<RolesOp>();
}

/// A warpgroup that has the turn must not meet the other, which waits for it,
/// nor free a slot that it may then need the other to free too.
static bool interruptsTurn(Operation *op) {
  if (auto wait = dyn_cast<RingWaitOp>(op))
    return !wait.getRingOp().getRoles();
  return isBarrier(op) || op->hasAttr(attr::kOffset) ||
         isa<MmaWaitOp, RingAcquireOp, RingReleaseOp>(op);
}

/// Whether the first of `ops` that matters to turns is no product.
static bool endsRun(auto ops) {
  for (Operation &op : ops)
    if (isWgmma(&op) || contains(&op, interruptsTurn))
      return !isWgmma(&op);
  return true;
}

/// Each warpgroup waits at a named barrier of its own, at which the other
/// arrives.
static Value getTurnBarrier(Thread &t) {
  return t.add(t.shiftRight(t.warpId(), bitsFor(kWarpgroupWarps)), 2);
}

void lowerWithTurns(Thread &t, Block &consumer) {
  if (!contains(consumer.getParentOp(), takesTurns))
    return t.lowerBlock(consumer);
  Value isFirst = t.compare(Compare::ult, t.warpId(), kWarpgroupWarps);
  t.ptx({.text = "bar.arrive 2, 256;", .predicate = t.bitXor(isFirst, 1)});
  t.lowerBlock(consumer);
  t.ptx({.text = "bar.sync 2, 256;", .predicate = isFirst});
}

void issueInTurn(Thread &t, MmaOp mma, function_ref<void()> issue) {
  Block &body = *mma->getBlock();
  if (takesTurns(mma) && endsRun(llvm::reverse(llvm::make_range(
                             body.begin(), mma->getIterator()))))
    t.ptx({.text = "bar.sync $0, 256;", .inputs = {getTurnBarrier(t)}});
  issue();
  if (takesTurns(mma) &&
      endsRun(llvm::make_range(std::next(mma->getIterator()), body.end())))
    t.ptx({.text = "bar.arrive $0, 256;",
           .inputs = {t.bitXor(getTurnBarrier(t), 1)}});
}

} // namespace tile
