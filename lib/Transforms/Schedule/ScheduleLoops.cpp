// The pass `tile-schedule-loops`. Schedule.h defines the stages, and Problem.h
// says what is legal. For each loop, inner ones first, `solve` applies these
// rules in turn:
//
//  1. The loads that products read from shared memory go into a ring, if the
//     budget of shared memory allows it.
//  2. Products overlap across trips. If one product feeds another, as in
//     attention, the second runs a trip late, during the arithmetic between
//     them. Or, if the products only accumulate, their waits run a trip late.
//  3. The staged loads join the ring.
//  4. If rule 2 did not apply, each product moves up the body as far as its
//     operands allow, and each wait down to the first use of its result, if
//     the budget allows that too. Two warpgroups that share a tile take turns.
//     Otherwise the last wait runs a trip late, if its product only
//     accumulates, from tiles that a producer fetches.
//  5. Other small loads are made a trip early, into registers.
//  6. A persistent program's store runs during the next program.
//
// View loads get no early stage here. They run ahead because `tile-split-roles`
// moves them to a producer.

#include "../Common/LaunchBounds.h"
#include "../Common/Remarks.h"
#include "../Common/Require.h"
#include "../Common/Resources.h"
#include "../Common/SharedBudget.h"
#include "../Common/Uses.h"
#include "Problem.h"

#include "tile/Analysis/Layout/SharedMemory.h"
#include "tile/Analysis/Memory/Access.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_SCHEDULELOOPS
#include "tile/Transforms/Passes.h.inc"

/// A loop with no product gains little from more slots than this.
constexpr int64_t kMostPlainSlots = 8;
/// The registers that a thread spends on the next iteration's loads.
constexpr int64_t kMostNextWords = 12;

namespace {

class Solver {
public:
  Solver(scf::ForOp loop, LiveWords &live, SharedBudget &budget,
         IndexAnalysis &analysis, bool remarks)
      : loop(loop), problem(loop), schedule(loop), live(live), budget(budget),
        analysis(analysis), remarks(remarks) {}
  void solve();

private:
  void fillRing(bool isForProducts);
  bool delaySecondProduct();
  bool delayAllOrNone(ArrayRef<MmaWaitOp> waits);
  bool delayWaits();
  void requireIteration();
  bool hoist(MmaOp product, Operation *before);
  void hoistProducts();
  bool endsFirst(MmaWaitOp a, MmaWaitOp b);
  void sinkWaits();
  void planTurns();
  void delayLastWait();
  void overlapProducts();
  void loadNext();
  void delayStore();
  void explainSchedule();

  bool hasViews() { return !loop.getOps<ViewLoadOp>().empty(); }
  bool hasProducts() { return contains(loop, llvm::IsaPred<MmaOp>); }
  bool isFromRing(Operation *op) {
    return isa<ShareOp>(op) &&
           schedule.stageOf(op->getOperand(0).getDefiningOp()) == Stage::Ring;
  }
  /// Registers up to the kernel's peak cost nothing.
  bool hasRoom(Operation *op, int64_t more) {
    return live.during[op] + more <= live.peak ||
           fitsRegisters(live.during[op] + more, getNumWarps(loop));
  }
  void refuse(Operation *load, const Twine &obstacle) {
    if (remarks)
      obstacles[load] = obstacle.str();
  }

  scf::ForOp loop;
  Problem problem;
  Schedule schedule;
  /// The solver keeps the words during each op up to date.
  LiveWords &live;
  SharedBudget &budget;
  IndexAnalysis &analysis;
  bool remarks;
  int64_t slotBytes = 0;
  llvm::MapVector<Operation *, std::string> obstacles;
};

} // namespace

/// Puts loads in Stage::Ring: the products' operands if `isForProducts`, and
/// otherwise the staged loads.
void Solver::fillRing(bool isForProducts) {
  SmallVector<ShareOp> chosen;
  for (ShareOp share : loop.getOps<ShareOp>()) {
    auto load = share.getSource().getDefiningOp<LoadOp>();
    bool isOperand = llvm::any_of(share->getUsers(), llvm::IsaPred<MmaOp>);
    if (!load || load->getParentOp() != loop || isOperand != isForProducts ||
        (!isOperand &&
         llvm::none_of(share->getUsers(), llvm::IsaPred<UnshareOp>)))
      continue;
    slotBytes += getSharedBytes(share);
    std::string obstacle = hasProducts() && getNumStages(loop) < 2
                               ? "there is one stage"
                               : problem.findObstacleAhead(load, Stage::Ring);
    if (obstacle.empty() && !isOperand && hasViews() &&
        !schedule.opsIn(Stage::Behind).empty())
      obstacle = "the barrier for that would keep products from overlapping";
    if (obstacle.empty())
      chosen.push_back(share);
    else
      refuse(load, obstacle);
  }
  bool fits = chosen.empty() || budget.grantRing(loop, chosen);
  for (ShareOp share : chosen)
    if (Operation *load = share.getSource().getDefiningOp(); fits)
      schedule.stages[load] = Stage::Ring;
    else
      refuse(load, "two stages do not fit in shared memory");
  if (schedule.opsIn(Stage::Ring).empty())
    return;
  schedule.slots =
      hasProducts() || loop->hasAttr(attr::kNumStages)
          ? std::max(getNumStages(loop), 2U)
          : std::clamp<int64_t>(getPlainRingBytes(getKernel(loop), live.peak) /
                                    slotBytes,
                                2, kMostPlainSlots);
}

/// Returns whether it made the second product late. The loop must have the
/// shape `a = f(first); sums = second(a, view, g(sums))`.
bool Solver::delaySecondProduct() {
  if (problem.waits.size() != 2)
    return false;
  MmaWaitOp firstWait = problem.waits[0], secondWait = problem.waits[1];
  auto first = firstWait.getAcc().getDefiningOp<MmaOp>(),
       second = secondWait.getAcc().getDefiningOp<MmaOp>();
  auto view = second ? second.getB().getDefiningOp<ViewLoadOp>() : nullptr;
  if (!first || !view || view->getParentOp() != loop ||
      !view.getResult().hasNUses(2) || !isTile(second.getA().getType()) ||
      !secondWait->hasOneUse() ||
      *secondWait->user_begin() != loop.getBody()->getTerminator() ||
      !problem.findObstacleBehind(view).empty())
    return false;

  // These wait for the second product: the users of its result, and its next
  // A, which takes the registers that it is reading.
  SetVector<Operation *> last;
  Operation *makesA = second.getA().getDefiningOp();
  for (const Edge &edge : problem.edges)
    if (edge.to != second && edge.to != secondWait &&
        (edge.from == secondWait || last.contains(edge.from) ||
         (edge.to == makesA && makesA->hasOneUse()))) {
      if (edge.distance == 0 || edge.from == secondWait)
        last.insert(edge.to);
    }
  if (!last.contains(makesA) || !llvm::all_of(last, isElementwise) ||
      llvm::any_of(schedule.order, [](Operation *op) {
        return op->getNumRegions() && !isa<ReduceOp>(op);
      }))
    return false;

  auto lengthOf = [&](Value value) {
    return *analysis.form(value, Overflow::Undefined);
  };
  Polynomial slack = lengthOf(loop.getUpperBound()) -
                     lengthOf(loop.getLowerBound()) -
                     lengthOf(loop.getStep()) * 2;
  if (analysis.range(slack).high <= 0 ||
      !fitsRegisters(estimateWords(first) + estimateWords(second) +
                         estimateWords(second.getA()),
                     getNumWarps(loop)))
    return false;

  for (Operation *op : {view.getOperation(), second.getOperation(),
                        secondWait.getOperation()}) {
    schedule.stages[op] = Stage::Behind;
    schedule.moveBefore(op, op == secondWait ? nullptr : firstWait);
  }
  for (Operation *op : last)
    schedule.moveBefore(op, nullptr);
  schedule.takesTurns = getNumWarps(loop) == 2 * kWarpgroupWarps;
  return true;
}

/// Returns whether it made `waits` trail.
bool Solver::delayAllOrNone(ArrayRef<MmaWaitOp> waits) {
  for (MmaWaitOp wait : waits)
    schedule.stages[wait] = Stage::Behind;
  if (llvm::all_of(waits, [&](MmaWaitOp wait) {
        return problem.mayTrail(wait, schedule);
      }))
    return true;
  for (MmaWaitOp wait : waits)
    schedule.stages.erase(wait);
  return false;
}

bool Solver::delayWaits() {
  // A copy through registers is better started before the wait than after it.
  auto isAsync = [&](Operation *load) {
    Access access = *Access::of(load);
    Vectors vectors = Vectors::find(access, analysis);
    return !cast<LoadOp>(load).getOther() && vectors.copiesWords(access) &&
           vectors.axis == getOnlyShare(load).getType().getInner();
  };
  SmallVector<Operation *> copies = schedule.opsIn(Stage::Ring);
  bool hasOtherProducts = contains(loop, [&](Operation *op) {
    return isa<MmaOp>(op) && (!isWgmma(op) || op->getParentOp() != loop);
  });
  if (problem.waits.empty() || hasOtherProducts ||
      !llvm::all_of(copies, isAsync) || !delayAllOrNone(problem.waits))
    return false;
  if (hasViews())
    requireIteration();
  return true;
}

/// Makes it a condition that the loop runs, so that its sums need no clearing.
/// A launch in which the loop is empty takes the plain entry, and loses nothing
/// by that if there is no product elsewhere.
void Solver::requireIteration() {
  func::FuncOp kernel = getKernel(loop);
  LaunchBounds bounds(&kernel.front().front());
  Value lower = loop.getLowerBound(), upper = loop.getUpperBound();
  if (!bounds.isFixed(lower) || !bounds.isFixed(upper) ||
      contains(kernel, [&](Operation *op) {
        return isa<MmaOp>(op) && !loop->isAncestor(op);
      }))
    return;
  lower = bounds.fixed(lower);
  upper = bounds.fixed(upper);
  TileBuilder &b = bounds.builder();
  requireAtLaunch(b, loop.getLoc(), b.compare(Predicate::slt, lower, upper),
                  "this loop to run at least once");
  loop->setAttr(attr::kNeverEmpty, b.getUnitAttr());
}

/// Whether a product may be in flight during `op`. ptxas serialises products
/// around a call, and it implements division by a variable as one.
static bool mayRunInFlight(Operation *op) {
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return matchPattern(op->getOperand(1), m_Constant());
  if (isa<ExternOp, AsmOp, MmaWaitOp, arith::DivFOp, arith::RemFOp,
          math::SqrtOp>(op))
    return false;
  return isElementwise(op) || isRearrangement(op) || isWgmma(op) ||
         isa<arith::ConstantOp, ArangeOp, SplatOp, LoadOp, ViewLoadOp,
             ViewStoreOp, UnshareOp>(op);
}

/// Issues `product` before an earlier op, if it needs nothing that is computed
/// in between, and its sums have room. It then runs during that arithmetic.
bool Solver::hoist(MmaOp product, Operation *before) {
  SmallVector<Operation *> passed(llvm::find(schedule.order, before),
                                  llvm::find(schedule.order, product));
  SetVector<Operation *> moved =
      getSlice(product.getResult(), [&](Operation *op) {
        return op == product || llvm::is_contained(passed, op);
      });
  int64_t sums = estimateWords(product);
  auto mayMove = [&](Operation *op) {
    return op == product || isa<ViewLoadOp>(op) || isFromRing(op) ||
           schedule.stageOf(op) == Stage::Ring ||
           (mayRunInFlight(op) && isMemoryEffectFree(op) && !isa<MmaOp>(op));
  };
  auto mayPass = [&](Operation *op) {
    return (isa<MmaWaitOp>(op) || isFromRing(op) || mayRunInFlight(op)) &&
           hasRoom(op, sums);
  };
  if (!llvm::all_of(moved, mayMove) || !llvm::all_of(passed, mayPass))
    return false;
  Operation *next = *std::next(llvm::find(schedule.order, product));
  for (Operation *op : passed)
    if (!moved.contains(op)) {
      schedule.moveBefore(op, next);
      live.during[op] += sums;
    }
  return true;
}

void Solver::hoistProducts() {
  for (auto [index, wait] : llvm::enumerate(problem.waits)) {
    auto product = wait.getAcc().getDefiningOp<MmaOp>();
    if (!product || product->getParentOp() != loop ||
        isTile(product.getA().getType()) ||
        !loop.isDefinedOutsideOfLoop(product.getAcc()) ||
        product->hasAttr(attr::kPartialDepth))
      continue;
    if (index == 0)
      hoist(product, schedule.order.front());
    for (MmaWaitOp earlier :
         llvm::reverse(ArrayRef(problem.waits).take_front(index)))
      if (!hoist(product, earlier))
        break;
  }
}

/// Whether the product of `a` is issued before that of `b`, and so ends first.
bool Solver::endsFirst(MmaWaitOp a, MmaWaitOp b) {
  return llvm::find(schedule.order, a.getAcc().getDefiningOp()) <
         llvm::find(schedule.order, b.getAcc().getDefiningOp());
}

/// An A in registers is kept for as long as its product is in flight.
static int64_t getKeptWords(MmaOp product) {
  return isTile(product.getA().getType()) ? estimateWords(product.getA()) : 0;
}

void Solver::sinkWaits() {
  for (MmaWaitOp wait : llvm::reverse(problem.waits)) {
    auto product = wait.getAcc().getDefiningOp<MmaOp>();
    if (!product)
      continue;
    int64_t kept = getKeptWords(product);
    auto *stop = std::next(llvm::find(schedule.order, wait));
    for (; stop != schedule.order.end(); ++stop) {
      Operation *op = *stop;
      auto other = dyn_cast<MmaWaitOp>(op);
      if (!(isa<ShareOp>(op) || mayRunInFlight(op) ||
            (other && endsFirst(other, wait))) ||
          llvm::is_contained(op->getOperands(), wait.getResult()) ||
          (kept && !hasRoom(op, kept)))
        break;
      live.during[op] += kept;
    }
    schedule.moveBefore(wait, stop == schedule.order.end() ? nullptr : *stop);
  }
}

/// Two warpgroups drift apart by themselves, until one's arithmetic falls
/// beside the other's products. But a tile that they share brings them back in
/// step.
void Solver::planTurns() {
  bool sharesTile = llvm::any_of(loop.getOps<ShareOp>(), [&](ShareOp share) {
    return !share.getSource().getDefiningOp<LoadOp>();
  });
  schedule.takesTurns = getNumWarps(loop) == 2 * kWarpgroupWarps &&
                        hasViews() && sharesTile && problem.waits.size() > 1 &&
                        !hasInnerLoop(loop) && !isLight(getKernel(loop)) &&
                        !contains(loop, [](Operation *op) {
                          return op->hasAttr(attr::kPartialDepth);
                        });
}

/// Whether sums that loops carry have passed through a branch before that.
static bool comesFromBranch(Value sums) {
  while (!sums.getDefiningOp<scf::IfOp>()) {
    SmallVector<OpOperand *, 2> incoming = getIncoming(sums);
    if (incoming.empty())
      return false;
    sums = incoming.front()->get();
  }
  return true;
}

/// Lets the next trip's first product queue up behind the last one of this
/// trip, so that the tensor cores do not run dry in between. Turns do that too,
/// and a ring that the warps fill themselves would have to be filled later.
void Solver::delayLastWait() {
  if (problem.waits.size() < 2 || schedule.takesTurns ||
      !schedule.opsIn(Stage::Ring).empty())
    return;
  auto last = dyn_cast<MmaWaitOp>(schedule.order.back());
  if (!last || !llvm::all_of(problem.waits, [&](MmaWaitOp wait) {
        return wait == last || endsFirst(wait, last);
      }))
    return;
  // ptxas would serialise all products if it ran short of registers, or had to
  // merge the sums of two branches.
  auto product = last.getAcc().getDefiningOp<MmaOp>();
  if (comesFromBranch(product.getAcc()))
    return;
  for (Operation *op : schedule.order) {
    if (isa<MmaWaitOp>(op))
      break;
    if (!mayRunInFlight(op) ||
        !fitsRegisters(live.during[op] + getKeptWords(product),
                       getNumWarps(loop)))
      return;
  }
  delayAllOrNone(last);
}

void Solver::overlapProducts() {
  SmallVector<Operation *> source = schedule.order;
  hoistProducts();
  sinkWaits();
  if (schedule.order != source && !budget.grantOrder(schedule.order))
    schedule.order = source;
  planTurns();
  delayLastWait();
}

void Solver::loadNext() {
  if (!mayPrefetch(loop) || hasInnerLoop(loop))
    return;
  int64_t room = kMostNextWords;
  for (LoadOp load : loop.getOps<LoadOp>()) {
    ShareOp share = getOnlyShare(load);
    if (schedule.stageOf(load) != Stage::Now || load->use_empty() ||
        (share && llvm::any_of(share->getUsers(), llvm::IsaPred<MmaOp>)))
      continue;
    // A product's layout has several threads hold each element of a vector.
    int64_t need =
        estimateWords(load) * (hasProducts() && isTile(load.getType()) ? 8 : 1);
    std::string obstacle =
        need > room ? "it has no room in shared memory or in registers"
                    : problem.findObstacleAhead(load, Stage::Next);
    if (obstacle.empty()) {
      schedule.stages[load] = Stage::Next;
      room -= need;
    } else if (!obstacles.contains(load)) {
      refuse(load, obstacle);
    }
  }
  // A loop that waits for some load anyway would only lose the registers.
  if (!hasProducts() && llvm::any_of(loop.getOps<LoadOp>(), [&](LoadOp load) {
        return schedule.stageOf(load) == Stage::Now && !load->use_empty();
      }))
    for (Operation *load : schedule.opsIn(Stage::Next)) {
      schedule.stages.erase(load);
      refuse(load, "the loop must wait for another load");
    }
}

void Solver::delayStore() {
  ViewStoreOp last;
  loop.walk([&](ViewStoreOp store) { last = store; });
  if (!last)
    return;
  std::string obstacle = problem.findObstacleBehind(last);
  if (obstacle.empty())
    schedule.stages[loop.getBody()->findAncestorOpInBlock(*last)] =
        Stage::Behind;
  if (remarks)
    explain(last,
            (obstacle.empty() ? "store: during the next program's products"
                              : "store: before the next program, since ") +
                obstacle);
}

void Solver::explainSchedule() {
  for (auto &[load, obstacle] : obstacles)
    if (schedule.stageOf(load) == Stage::Now)
      explain(load, "load: not run ahead, since " + obstacle);
  SmallVector<std::string> parts;
  auto count = [&](size_t loads, const Twine &how) {
    if (loads > 0)
      parts.push_back(
          (Twine(loads) + (loads > 1 ? " loads " : " load ") + how).str());
  };
  count(llvm::range_size(loop.getOps<ViewLoadOp>()), "by a producer warp");
  count(schedule.opsIn(Stage::Ring).size(),
        "through a ring of up to " + Twine(schedule.slots) + " slots");
  count(schedule.opsIn(Stage::Next).size(), "one iteration ahead in registers");
  if (llvm::any_of(problem.waits,
                   [&](MmaWaitOp wait) { return schedule.trails(wait); }))
    parts.push_back(schedule.opsIn(Stage::Behind).size() == problem.waits.size()
                        ? "products in flight across iterations"
                        : "the last product in flight into the next iteration");
  else if (llvm::any_of(schedule.opsIn(Stage::Behind), isWgmma))
    parts.push_back("the second product one iteration late");
  if (!loop->hasAttr(attr::kPersistent) &&
      !(parts.empty() && loop.getOps<LoadOp>().empty() && !hasProducts()))
    explain(loop, "loop: " + (parts.empty() ? "one iteration at a time"
                                            : llvm::join(parts, "; ")));
}

void Solver::solve() {
  fillRing(/*isForProducts=*/true);
  bool isOverlapped = delaySecondProduct() || delayWaits();
  fillRing(/*isForProducts=*/false);
  if (!isOverlapped)
    overlapProducts();
  loadNext();
  if (loop->hasAttr(attr::kPersistent))
    delayStore();
  if (remarks)
    explainSchedule();
  schedule.attach();
}

namespace {
struct ScheduleLoops : impl::ScheduleLoopsBase<ScheduleLoops> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<scf::ForOp> loops = getKernelLoops(getOperation());
    if (loops.empty())
      return;
    LiveWords live = estimateLiveWords(getOperation());
    SharedBudget budget(getOperation());
    IndexAnalysis analysis;
    for (scf::ForOp loop : loops)
      Solver(loop, live, budget, analysis, remarks).solve();
  }
};
} // namespace
} // namespace tile
