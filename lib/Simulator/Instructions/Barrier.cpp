//===- Barrier.cpp - Barriers of warps, blocks and clusters ---------------===//

#include "Memory.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tile::sim {

static Step syncWarp(Warp &warp, const Instruction &instruction,
                     LaneMask lanes) {
  if (!warp.gathered(warp.uniform(instruction, 0, lanes)))
    return Step::Blocked;
  warp.tick();
  return Step::Done;
}

namespace {

/// The sources are the barrier's number, its threads and the lanes' votes.
struct BlockBarrier {
  enum Action : uint8_t { Arrive, Sync, Count, All, Any };

  Step arrive(Warp &warp, const Instruction &instruction, LaneMask lanes) const;
  Step execute(Warp &warp, const Instruction &instruction,
               LaneMask lanes) const;

  Action action;
  bool hasThreadCount;
};

} // namespace

Step BlockBarrier::arrive(Warp &warp, const Instruction &instruction,
                          LaneMask lanes) const {
  uint32_t number = warp.uniform(instruction, 0, lanes),
           threads = warp.uniform(instruction, 1, lanes);
  if (number >= warp.block.barriers.size())
    return warp.fail("there is no barrier " + Twine(number) +
                     "; they go from 0 to 15");
  if (hasThreadCount && (threads == 0 || threads % warpSize))
    return warp.fail(
        "a barrier's thread count must be a positive multiple of 32, not " +
        Twine(threads));
  if (warp.source(instruction, 2).undefinedIn(1) & lanes)
    return warp.failUndefined("is voted at a barrier");

  NamedBarrier &barrier = warp.block.barriers[number];
  if (hasThreadCount) {
    if (barrier.expectedWarps.value_or(threads / warpSize) !=
        threads / warpSize)
      return warp.fail("barrier " + Twine(number) + " is used for " +
                       Twine(threads) + " and for " +
                       Twine(*barrier.expectedWarps * warpSize) +
                       " threads at once");
    barrier.expectedWarps = threads / warpSize;
  }
  warp.tick();
  barrier.clock.join(warp.clock);
  ++barrier.arrivedWarps;
  barrier.threads += std::popcount(lanes);
  barrier.votes +=
      std::popcount(warp.source(instruction, 2).trueLanes() & lanes);
  if (action != Arrive) {
    warp.barrierState = Warp::AtBarrier;
    barrier.waiting.push_back(&warp);
  }
  warp.block.update(barrier);
  return Step::Done;
}

Step BlockBarrier::execute(Warp &warp, const Instruction &instruction,
                           LaneMask lanes) const {
  if (!warp.gathered())
    return Step::Blocked;
  if (warp.barrierState == Warp::Running &&
      arrive(warp, instruction, lanes) == Step::Faulted)
    return Step::Faulted;
  if (warp.barrierState == Warp::AtBarrier)
    return Step::Blocked;
  warp.barrierState = Warp::Running;
  unsigned votes = warp.barrierVotes;
  for (unsigned lane : EachLane{action >= Count ? lanes : 0})
    warp.result(instruction, 0)
        .set(lane, {action == Count ? votes
                    : action == All ? votes == warp.barrierThreads
                                    : votes != 0});
  return Step::Done;
}

static Step arriveAtCluster(bool isRelaxed, Warp &warp, const Instruction &,
                            LaneMask) {
  if (!warp.gathered())
    return Step::Blocked;
  warp.tick();
  warp.cluster.barrierClocks[++warp.clusterArrivals % 2].join(
      isRelaxed ? warp.fencedClock : warp.clock);
  return Step::Done;
}

static Step waitForCluster(Warp &warp, const Instruction &, LaneMask) {
  if (any_of(warp.cluster.warps, [&](const Warp &other) {
        return !other.exited() && other.clusterArrivals < warp.clusterArrivals;
      }))
    return Step::Blocked;
  warp.clock.join(warp.cluster.barrierClocks[warp.clusterArrivals % 2]);
  return Step::Done;
}

static void decodeBarrier(Decoder &d) {
  d.take("aligned");
  if (d.take("warp")) {
    d.require({"sync"});
    d.emit(Instruction::Visible, {}, d.source(b32Type), syncWarp);
    return;
  }
  if (d.take("cluster")) {
    d.requireArchitecture(90);
    takeSemantics(d);
    if (d.require({"arrive", "wait"}))
      d.emit(Instruction::Visible, {}, {}, waitForCluster);
    else
      d.emit(Instruction::Visible, {}, {},
             std::bind_front(arriveAtCluster, d.has("relaxed")));
    return;
  }

  d.take("cta");
  unsigned action = d.require({"arrive", "sync", "red"});
  Slots results;
  if (action == BlockBarrier::Count) {
    action += d.require({"popc", "and", "or"});
    d.type();
    results = {d.result()};
  }
  Slot zero = d.builder.constant(0), number = d.source(b32Type);
  BlockBarrier barrier{BlockBarrier::Action(action),
                       d.operandsLeft() > results.size()};
  d.emit(Instruction::Visible, results,
         {number, barrier.hasThreadCount ? d.source(b32Type) : zero,
          results.empty() ? zero : d.source(predType)},
         std::bind_front(&BlockBarrier::execute, barrier));
}

/// A warp that asks for more registers waits until others have given them up.
static void decodeSetRegisterLimit(Decoder &d) {
  d.requireArchitecture(90);
  d.require({"sync"});
  d.require({"aligned"});
  bool increases = d.require({"dec", "inc"});
  d.type();
  uint64_t limit = d.immediate();
  if (limit < 24 || limit > 256 || limit % 8)
    d.fail("needs a multiple of 8 from 24 to 256");
  d.emit(Instruction::Visible, {}, {},
         [=](Warp &warp, const Instruction &, LaneMask) {
           if (!warp.registerBudget)
             return Step::Done;
           int more = int(limit) - int(*warp.registerBudget);
           if (increases ? more < 0 : more > 0)
             return warp.fail(Twine("setmaxnreg.") +
                              (increases ? "inc" : "dec") + " cannot go from " +
                              Twine(*warp.registerBudget) + " registers to " +
                              Twine(limit));
           if (more > warp.block.freeRegisters)
             return Step::Blocked;
           warp.block.freeRegisters -= more;
           warp.registerBudget = limit;
           return Step::Done;
         });
}

static constexpr Family families[] = {
    {"bar", decodeBarrier},
    {"barrier", decodeBarrier},
    {"setmaxnreg", decodeSetRegisterLimit},
};
const ArrayRef<Family> barrierFamilies = families;

} // namespace tile::sim
