#include "Problem.h"

#include "../Common/Uses.h"
#include "SpreadStore.h"

using namespace mlir;

namespace tile {

ShareOp getOnlyShare(Operation *load) {
  auto share =
      load->hasOneUse() ? dyn_cast<ShareOp>(*load->user_begin()) : nullptr;
  return share && share->getBlock() == load->getBlock() ? share : nullptr;
}

Problem::Problem(scf::ForOp loop)
    : loop(loop), waits(llvm::to_vector(loop.getOps<MmaWaitOp>())) {
  Block *body = loop.getBody();
  for (Operation &op : body->without_terminator())
    for (Value value : getInputs(&op)) {
      auto argument = dyn_cast<BlockArgument>(value);
      OpOperand *yielded = argument && argument.getOwner() == body
                               ? loop.getTiedLoopYieldedValue(argument)
                               : nullptr;
      Operation *from = (yielded ? yielded->get() : value).getDefiningOp();
      if (from && from->getBlock() == body)
        edges.push_back({from, &op, yielded ? 1U : 0U, value});
    }
}

std::string Problem::findObstacleAhead(LoadOp load, Stage stage) {
  if (stage == Stage::Ring) {
    ShareOp share = getOnlyShare(load);
    if (!share)
      return "it is needed in more than one form";
    // It is in flight until its first use.
    if (Dependences::Found found =
            dependences.findBefore(load, getFirstUse(share)))
      return found->describe(load);
  }
  // A fault in a load for a later iteration should not come before an assert or
  // a print of this one.
  if (!contains(loop, llvm::IsaPred<MmaOp>) &&
      contains(loop, llvm::IsaPred<AssertOp, PrintOp>))
    return "the loop asserts or prints";

  std::string obstacle;
  auto visit = [&](Operation *op) {
    if (isa<LoadOp>(op)) {
      if (Dependences::Found found = dependences.findEarlier(op, loop))
        obstacle = (op == load ? "" : "its address needs a load, and ") +
                   found->describe(op);
    } else if (!isa<scf::IfOp>(op) &&
               (op->getNumRegions() || !isMemoryEffectFree(op) ||
                isa<MmaOp, ShareOp>(op))) {
      obstacle = "its address needs a loop, a product or a reduction";
    }
    return !obstacle.empty();
  };
  visit(load);
  for (Operation *op : LoopSlice(loop, load->getOperands()).ops)
    if (!obstacle.empty() || contains(op, visit))
      break;
  return obstacle;
}

std::string Problem::findObstacleBehind(Operation *op) {
  if (ViewStoreOp store = getGuardedStore(op))
    return findObstacleToSpreading(loop, store);
  if (isa<ViewLoadOp>(op)) {
    Dependences::Found found = dependences.findLater(op, loop);
    return found ? found->describe(op) : "";
  }
  // A ring that its readers fill gives up its slot at the end of the trip.
  if (llvm::any_of(op->getOperands(), [&](Value operand) {
        return operand.getDefiningOp<ShareOp>() &&
               !loop.isDefinedOutsideOfLoop(operand);
      }))
    return "the tile that it reads will be gone";
  return isWgmma(op) || isa<MmaWaitOp>(op)
             ? ""
             : "only products and views can be late";
}

/// The waits for the products that, one after another, are all that uses a
/// carried value; none if anything else does.
static SmallVector<MmaWaitOp> getChain(scf::ForOp loop, BlockArgument carried) {
  SmallVector<MmaWaitOp> chain;
  for (Value sums = carried; sums.hasOneUse(); sums = chain.back()) {
    if (&*sums.use_begin() == loop.getTiedLoopYieldedValue(carried))
      return chain;
    auto mma = dyn_cast<MmaOp>(*sums.user_begin());
    if (!isWgmma(mma) || mma->getParentOp() != loop || mma.getAcc() != sums ||
        !mma->hasOneUse() || !isa<MmaWaitOp>(*mma->user_begin()))
      break;
    chain.push_back(cast<MmaWaitOp>(*mma->user_begin()));
  }
  return {};
}

/// Whether each register of `tile` is made only after a wait of the same trip.
/// Products end in order, so all those of the trip before are done by then.
static bool followsWait(Value tile, scf::ForOp loop) {
  return llvm::any_of(getSlice(tile,
                               [&](Operation *op) {
                                 return op->getParentOp() == loop &&
                                        (isElementwise(op) ||
                                         isa<MmaWaitOp>(op));
                               }),
                      llvm::IsaPred<MmaWaitOp>);
}

bool Problem::mayTrail(MmaWaitOp wait, const Schedule &schedule) {
  bool allTrail = llvm::all_of(
      waits, [&](MmaWaitOp other) { return schedule.trails(other); });
  auto staysPut = [&](Value tile) {
    Operation *op = tile.getDefiningOp();
    if (isTile(tile.getType()))
      return followsWait(tile, loop);
    if (loop.isDefinedOutsideOfLoop(tile))
      return true;
    if (isa<ViewLoadOp>(op))
      return getNumStages(loop) > 1;
    // Such a ring is filled again only after the trip's last wait.
    return allTrail && isa<ShareOp>(op) &&
           schedule.stageOf(op->getOperand(0).getDefiningOp()) == Stage::Ring;
  };
  auto mayStayInFlight = [&](MmaWaitOp link) {
    auto mma = link.getAcc().getDefiningOp<MmaOp>();
    return schedule.trails(link) && staysPut(mma.getA()) &&
           staysPut(mma.getB());
  };
  for (BlockArgument carried : loop.getRegionIterArgs())
    if (SmallVector<MmaWaitOp> chain = getChain(loop, carried);
        llvm::is_contained(chain, wait))
      return llvm::all_of(chain, mayStayInFlight);
  return false;
}

std::string Problem::findFault(Operation *op, const Schedule &schedule) {
  Stage stage = schedule.stageOf(op);
  if (stage == Stage::Now)
    return {};
  if (schedule.trails(op))
    return mayTrail(cast<MmaWaitOp>(op), schedule) &&
                   llvm::none_of(schedule.opsIn(Stage::Behind), isWgmma)
               ? ""
               : "its product cannot stay in flight";
  if (stage == Stage::Behind)
    return findObstacleBehind(op);
  if (stage == Stage::Ring &&
      (schedule.slots < 2 || schedule.slots > kMostSlots))
    return "a ring has 2 to " + std::to_string(kMostSlots) + " slots";
  auto load = dyn_cast<LoadOp>(op);
  return load ? findObstacleAhead(load, stage) : "only loads can be early";
}

LogicalResult Problem::verify(const Schedule &schedule) {
  auto refuse = [](Operation *op, const Twine &why) {
    return op->emitOpError("cannot run where it is scheduled, since ") << why;
  };
  if (schedule.takesTurns && getNumWarps(loop) != 2 * kWarpgroupWarps)
    return refuse(loop, "turns need two warpgroups");
  DenseMap<Operation *, size_t> places;
  Operation *lastEffect = nullptr;
  for (Operation *op : schedule.order) {
    places.try_emplace(op, places.size());
    if (std::string fault = findFault(op, schedule); !fault.empty())
      return refuse(op, fault);
    // A view load is in flight from long before, so it may stand anywhere.
    if (schedule.stageOf(op) != Stage::Now || isa<MmaWaitOp, ViewLoadOp>(op) ||
        isMemoryEffectFree(op))
      continue;
    if (lastEffect && op->isBeforeInBlock(lastEffect))
      return refuse(op, "accesses would change their order");
    lastEffect = op;
  }

  // The loads that are early bring their own copies of what they need, and the
  // tensor cores keep the order of products whose waits trail.
  auto lateness = [&](Operation *op) {
    return schedule.stageOf(op) == Stage::Behind && !schedule.trails(op) ? 1
                                                                         : 0;
  };
  for (const Edge &edge : edges) {
    int trips = static_cast<int>(edge.distance) + lateness(edge.to) -
                lateness(edge.from);
    if (trips < 0 || (trips == 0 && places[edge.from] >= places[edge.to]))
      return refuse(edge.to, "an operand would not be ready");
  }
  return success();
}

} // namespace tile
