#include "Schedule.h"

using namespace mlir;

namespace tile {

constexpr StringRef kStageNames[] = {"ring", "next", "now", "behind"};

Schedule::Schedule(scf::ForOp loop)
    : loop(loop), order(llvm::to_vector(llvm::make_pointer_range(
                      loop.getBody()->without_terminator()))) {}

void Schedule::attach() {
  bool isMoved = order != Schedule(loop).order;
  for (auto [place, op] : llvm::enumerate(order)) {
    if (Stage stage = stageOf(op); stage != Stage::Now)
      op->setAttr(attr::kStage,
                  StringAttr::get(op->getContext(),
                                  kStageNames[llvm::to_underlying(stage)]));
    if (isMoved)
      setIntAttr(op, attr::kOrder, static_cast<int64_t>(place));
  }
  if (slots)
    setIntAttr(loop, attr::kSlots, slots);
  if (takesTurns)
    loop->setAttr(attr::kTurns, UnitAttr::get(loop.getContext()));
}

FailureOr<Schedule> Schedule::detach(scf::ForOp loop) {
  Schedule schedule(loop);
  schedule.slots = getIntAttr(loop, attr::kSlots);
  loop->removeAttr(attr::kSlots);
  schedule.takesTurns = loop->hasAttr(attr::kTurns);
  llvm::sort(schedule.order, [](Operation *a, Operation *b) {
    int64_t first = getIntAttr(a, attr::kOrder),
            second = getIntAttr(b, attr::kOrder);
    return first == second ? a->isBeforeInBlock(b) : first < second;
  });
  for (Operation *op : schedule.order) {
    op->removeAttr(attr::kOrder);
    Attribute stage = op->removeAttr(attr::kStage);
    if (!stage)
      continue;
    auto name = dyn_cast<StringAttr>(stage);
    const StringRef *found =
        llvm::find(kStageNames, name ? name.getValue() : "");
    if (found == std::end(kStageNames))
      return op->emitOpError() << "has the unknown stage " << stage;
    schedule.stages[op] = static_cast<Stage>(found - kStageNames);
  }
  return schedule;
}

SmallVector<Operation *> Schedule::opsIn(Stage stage) const {
  return llvm::filter_to_vector(
      order, [&](Operation *op) { return stageOf(op) == stage; });
}

bool Schedule::trails(Operation *op) const {
  auto wait = dyn_cast<MmaWaitOp>(op);
  return wait && stageOf(op) == Stage::Behind &&
         stageOf(wait.getAcc().getDefiningOp()) == Stage::Now;
}

void Schedule::moveBefore(Operation *op, Operation *other) {
  order.erase(llvm::find(order, op));
  order.insert(llvm::find(order, other), op);
}

} // namespace tile
