// The pass `tile-expand-schedules`. It verifies the schedules of all loops
// before it changes any, and sorts each body into its schedule's order. Then it
// rewrites the loops, inner ones first:
//
//  1. A late store moves into the next program (SpreadStore.cpp).
//  2. Early loads move to earlier trips (RunAhead.cpp).
//  3. Late products and waits move to the next trip (RunBehind.cpp).

#include "Expand.h"

#include "../Common/Uses.h"
#include "Problem.h"
#include "SpreadStore.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_EXPANDSCHEDULES
#include "tile/Transforms/Passes.h.inc"

ValueRange carry(scf::ForOp &loop, ValueRange first,
                 function_ref<SmallVector<Value>(ValueRange)> update) {
  IRRewriter rewriter(loop);
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument> current) {
        return update(current);
      }));
  return loop.getResults().take_back(first.size());
}

void countPending(Block &block) {
  SmallVector<Operation *> issued;
  for (Operation &op : block) {
    if (isWgmma(&op))
      issued.push_back(&op);
    auto wait = dyn_cast<MmaWaitOp>(op);
    if (!wait)
      continue;
    auto *own = llvm::find(issued, wait.getAcc().getDefiningOp());
    if (own != issued.end())
      wait.setPending(issued.end() - own - 1);
  }
}

/// Puts the body in the schedule's order. From then on the schedule lists only
/// the ops that change their stage, since inner loops are about to be replaced.
static void arrange(Schedule &schedule) {
  reorder(schedule.order);
  countPending(*schedule.loop.getBody());
  llvm::erase_if(schedule.order, [&](Operation *op) {
    return schedule.stageOf(op) == Stage::Now;
  });
}

static void expand(Schedule &schedule) {
  for (Operation *op : schedule.opsIn(Stage::Behind))
    if (ViewStoreOp store = getGuardedStore(op)) {
      llvm::erase(schedule.order, op);
      spreadStore(schedule.loop, store);
    }
  runAhead(schedule);
  runBehind(schedule);
}

namespace {
struct ExpandSchedules : impl::ExpandSchedulesBase<ExpandSchedules> {
  void runOnOperation() override {
    std::vector<Schedule> schedules;
    for (scf::ForOp loop : getKernelLoops(getOperation())) {
      FailureOr<Schedule> schedule = Schedule::detach(loop);
      if (failed(schedule) || failed(Problem(loop).verify(*schedule)))
        return signalPassFailure();
      schedules.push_back(std::move(*schedule));
    }
    llvm::for_each(schedules, arrange);
    llvm::for_each(schedules, expand);
    // A staged load that did not run ahead goes straight to registers again.
    getOperation().walk([](UnshareOp op) {
      if (auto share = op.getSource().getDefiningOp<ShareOp>();
          share && share.getSource().getType() == op.getType())
        op.replaceAllUsesWith(share.getSource());
    });
    eraseDeadOps(getOperation());
  }
};
} // namespace
} // namespace tile
