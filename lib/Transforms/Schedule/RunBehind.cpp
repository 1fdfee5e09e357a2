// A late product belongs to the iteration before. The first trip has none, and
// one more part of a trip follows the loop:
//
//     if the loop runs:
//       now(first)
//       for i in the others:  now(i) and behind(i - 1), in the schedule's order
//       behind(last)
//
// A wait that trails needs none of this, since waiting for nothing is harmless.

#include "../Common/TileBuilder.h"
#include "../Common/Uses.h"
#include "Expand.h"

using namespace mlir;

namespace tile {

namespace {

class Rotation {
public:
  explicit Rotation(const Schedule &schedule);
  void apply();

private:
  bool isLate(Operation *op) const {
    return schedule.stageOf(op) == Stage::Behind;
  }
  SmallVector<Value> emitTrip(TileBuilder &b, Value now, Value before,
                              ValueRange state);

  const Schedule &schedule;
  scf::ForOp loop;
  /// What late ops take from the others, and cannot compute again. A trip's
  /// state is what the loop carries, followed by these.
  SetVector<Value> handed;
};

} // namespace

/// Plain arithmetic on scalars is repeated for a late op, so that the other
/// block of a pair can still work out its place.
static bool isRepeated(Operation *op) {
  return isMemoryEffectFree(op) && !op->getNumRegions() &&
         llvm::none_of(op->getOperandTypes(), isTile) &&
         llvm::none_of(op->getResultTypes(), isTile);
}

Rotation::Rotation(const Schedule &schedule)
    : schedule(schedule), loop(schedule.loop) {
  SetVector<Value> needed;
  for (Operation &op : *loop.getBody())
    if (isLate(&op))
      needed.insert_range(op.getOperands());
  for (size_t i = 0; i < needed.size(); ++i) {
    Value value = needed[i];
    Operation *op = value.getDefiningOp();
    if (loop.isDefinedOutsideOfLoop(value) || value == loop.getInductionVar() ||
        isLate(op))
      continue;
    if (op && isRepeated(op))
      needed.insert_range(op->getOperands());
    else
      handed.insert(value);
  }
}

/// Runs the ops of iteration `now`, and the late ones of iteration `before`.
/// Either may be null.
SmallVector<Value> Rotation::emitTrip(TileBuilder &b, Value now, Value before,
                                      ValueRange state) {
  IRMapping current, late;
  current.map(loop.getInductionVar(), now);
  late.map(loop.getInductionVar(), before);
  SmallVector<Value> next(state.take_front(loop.getNumResults()));
  current.map(loop.getRegionIterArgs(), next);
  late.map(handed, state.drop_front(next.size()));
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (!isLate(&op) && now)
      b.clone(op, current);
    if (!isLate(&op) || !before)
      continue;
    for (Operation *scalar : getSlice(op.getOperands(), [&](Operation *from) {
           return loop->isProperAncestor(from) && !late.contains(from) &&
                  isRepeated(from);
         }))
      b.clone(*scalar, late);
    b.clone(op, late);
    for (auto [index, yielded] : llvm::enumerate(loop.getYieldedValues()))
      if (yielded.getDefiningOp() == &op)
        current.map(loop.getRegionIterArg(index),
                    next[index] = late.lookup(yielded));
  }
  countPending(*b.getInsertionBlock());
  if (!now)
    return next;
  for (auto [value, yielded] : llvm::zip(next, loop.getYieldedValues()))
    value = isLate(yielded.getDefiningOp()) ? JunkOp::create(b, value.getType())
                                            : current.lookupOrDefault(yielded);
  for (Value value : handed)
    next.push_back(current.lookup(value));
  return next;
}

void Rotation::apply() {
  TileBuilder b(loop);
  Value lower = loop.getLowerBound(), upper = loop.getUpperBound(),
        step = loop.getStep();
  auto runs = scf::IfOp::create(b, loop.getResultTypes(),
                                b.compare(Predicate::slt, lower, upper), true);
  b.setInsertionPointToStart(runs.elseBlock());
  scf::YieldOp::create(b, loop.getInitArgs());

  b.setInsertionPointToStart(runs.thenBlock());
  SmallVector<Value> state = emitTrip(b, lower, {}, loop.getInitArgs());
  // After a loop's only iteration, one more step may wrap.
  Value next = b.add(lower, step),
        end = b.select(b.compare(Predicate::slt, lower, next), upper, next);
  auto rest = scf::ForOp::create(b, next, end, step, state);
  rest->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  b.setInsertionPointToStart(rest.getBody());
  Value variable = rest.getInductionVar();
  scf::YieldOp::create(b, emitTrip(b, variable, b.sub(variable, step),
                                   rest.getRegionIterArgs()));

  b.setInsertionPointAfter(rest);
  Value last = b.add(
      lower, b.mul(b.counter(loop, b.sub(upper, b.like(upper, 1))), step));
  scf::YieldOp::create(b, emitTrip(b, {}, last, rest.getResults()));
  loop->replaceAllUsesWith(runs);
  loop.erase();
}

/// Lets each of `waits` leave a trip's worth of their products in flight, so
/// that it waits for its own of the iteration before. A last wait follows the
/// loop.
static void trail(scf::ForOp loop, ArrayRef<Operation *> waits) {
  SmallVector<Value> reads;
  for (Operation *op : waits) {
    auto wait = cast<MmaWaitOp>(op);
    wait.setPending(wait.getPending() + waits.size());
    wait->setAttr(attr::kTrailing, UnitAttr::get(loop.getContext()));
    llvm::copy_if(wait.getReads(), std::back_inserter(reads), [&](Value tile) {
      return loop.isDefinedOutsideOfLoop(tile);
    });
  }
  TileBuilder b(loop->getNextNode());
  for (auto [result, yielded] :
       llvm::zip(loop.getResults(), loop.getYieldedValues()))
    if (llvm::is_contained(waits, yielded.getDefiningOp())) {
      auto last = MmaWaitOp::create(b, result.getType(), result, reads, 0);
      result.replaceAllUsesExcept(last, last);
    }
}

void runBehind(Schedule &schedule) {
  SmallVector<Operation *> late = schedule.opsIn(Stage::Behind);
  if (late.empty())
    return;
  if (schedule.trails(late[0]))
    trail(schedule.loop, late);
  else
    Rotation(schedule).apply();
}

} // namespace tile
