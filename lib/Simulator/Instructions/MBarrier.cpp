//===- MBarrier.cpp - Barriers in shared memory ---------------------------===//
//
// An mbarrier's state is kept beside the block. Its eight bytes of shared
// memory hold a mark, so that races with its initialisation are found like any
// other, and so that overwriting it does not go unseen.
//
//===----------------------------------------------------------------------===//

#include "Memory.h"

using namespace llvm;

namespace tile::sim {

constexpr unsigned mbarrierBytes = 8;
constexpr uint64_t mbarrierMark = 0x7265'6972'7261'626d;
constexpr int64_t maxCount = (1 << 20) - 1;

MBarrier *findMBarrier(Warp &warp, Pointer pointer) {
  MemoryPort port(warp, {.strong = true});
  port.uncounted();
  Block *block = port.findBlock(pointer, mbarrierBytes);
  std::optional<Bytes> bytes =
      block ? port.read(pointer, mbarrierBytes) : std::nullopt;
  if (!bytes)
    return nullptr;
  auto found = block->mbarriers.find(pointer.address & sharedOffsetMask);
  if (found != block->mbarriers.end() &&
      bytes->load(0, mbarrierBytes).bits == mbarrierMark)
    return &found->second;
  warp.fail("the mbarrier is uninitialised or has been overwritten; an "
            "mbarrier.init, or a barrier after it, is missing");
  return nullptr;
}

bool signal(Warp &warp, MBarrier &barrier, int64_t arrivals, int64_t bytes) {
  barrier.pending -= arrivals;
  barrier.pendingBytes -= bytes;
  if (barrier.pending < 0 || std::abs(barrier.pendingBytes) > maxCount) {
    warp.fail(barrier.pending < 0
                  ? "the mbarrier gets more arrivals in one phase than it was "
                    "initialised for"
                  : "the mbarrier's count of pending bytes overflows");
    return false;
  }
  barrier.update();
  ++warp.cluster.flagChanges;
  return true;
}

namespace {

/// The sources are the address and one number.
struct MBarrierInstruction {
  enum Action : uint8_t {
    Init,
    Invalidate,
    Arrive,
    ArriveAndDrop,
    ExpectBytes,
    CompleteBytes,
    TestWait,
    TryWait
  };

  bool overwrite(Warp &warp, MemoryPort &port, Pointer pointer,
                 uint32_t count) const;
  bool arrive(Warp &warp, MBarrier &barrier, uint32_t number) const;
  bool wait(Warp &warp, const MBarrier &barrier, uint64_t state) const;
  Step execute(Warp &warp, const Instruction &instruction,
               LaneMask lanes) const;

  Action action;
  bool alsoExpects = false;
  bool byParity = false;
  Addressing addressing;
};

} // namespace

bool MBarrierInstruction::overwrite(Warp &warp, MemoryPort &port,
                                    Pointer pointer, uint32_t count) const {
  Line line;
  line.store(0, mbarrierBytes,
             action == Init ? Value{mbarrierMark} : Value{0, ~0ULL});
  Block *block = port.findBlock(pointer, mbarrierBytes);
  if (!block || !port.write(pointer, mbarrierBytes, line.view()))
    return false;
  if (action == Invalidate)
    return true;
  if (count == 0 || count > maxCount) {
    warp.fail("an mbarrier's count must be from 1 to 2^20 - 1, not " +
              Twine(count));
    return false;
  }
  // One that is initialised again stays the same agent, and its time goes on.
  auto [it, isNew] =
      block->mbarriers.try_emplace(pointer.address & sharedOffsetMask);
  Cluster &cluster = warp.cluster;
  Agent agent =
      isNew ? cluster.agent(AgentGroup::MBarriers, cluster.mbarrierCount++)
            : it->second.agent;
  it->second = {.agent = agent,
                .time = it->second.time + 1,
                .expected = count,
                .pending = count};
  return true;
}

bool MBarrierInstruction::arrive(Warp &warp, MBarrier &barrier,
                                 uint32_t number) const {
  if (action >= ExpectBytes)
    return signal(warp, barrier, 0,
                  action == ExpectBytes ? -int64_t(number) : number);
  int64_t arrivals = alsoExpects ? 1 : number;
  if (action == ArriveAndDrop)
    barrier.expected -= arrivals;
  barrier.arriving.join(warp.clock);
  return signal(warp, barrier, arrivals, alsoExpects ? -int64_t(number) : 0);
}

bool MBarrierInstruction::wait(Warp &warp, const MBarrier &barrier,
                               uint64_t state) const {
  if (byParity ? (barrier.phase ^ state) % 2 == 0 : barrier.phase == state)
    return false;
  warp.clock.join(barrier.completed);
  return true;
}

Step MBarrierInstruction::execute(Warp &warp, const Instruction &instruction,
                                  LaneMask lanes) const {
  if (warp.source(instruction, 1).undefinedIn(byParity ? 1 : 32) & lanes)
    return warp.failUndefined("is given to an mbarrier");
  if (action == Arrive || action == ArriveAndDrop)
    warp.tick();
  MemoryPort port(warp);
  port.uncounted();
  Step step = Step::Done;
  std::optional<std::pair<Pointer, uint64_t>> previous;
  uint64_t answer = 0;
  for (unsigned lane : EachLane{lanes}) {
    std::optional<Pointer> pointer =
        port.resolve(0, addressing, lane, mbarrierBytes);
    if (!pointer)
      return Step::Faulted;
    uint64_t number = warp.source(instruction, 1).bits[lane];
    if (action <= Invalidate) {
      if (!overwrite(warp, port, *pointer, number))
        return Step::Faulted;
      continue;
    }
    if (action < TestWait || previous != std::pair(*pointer, number)) {
      previous = {*pointer, number};
      MBarrier *barrier = findMBarrier(warp, *pointer);
      if (!barrier)
        return Step::Faulted;
      answer =
          action < TestWait ? barrier->phase : wait(warp, *barrier, number);
      if (action < TestWait && !arrive(warp, *barrier, number))
        return Step::Faulted;
    }
    if (Block *owner = port.findBlock(*pointer, mbarrierBytes);
        owner != &warp.block)
      owner->remoteArrivals[warp.id] = {warp.clock[warp.id], warp.pc};
    if (action >= TestWait && !answer)
      step = Step::Polled;
    if (!instruction.results.empty())
      warp.result(instruction, 0).set(lane, {answer});
  }
  return step;
}

static void decodeMBarrier(Decoder &d) {
  using Self = MBarrierInstruction;
  Self self{.action = Self::Action(d.require(
                {"init", "inval", "arrive", "arrive_drop", "expect_tx",
                 "complete_tx", "test_wait", "try_wait"}))};
  bool arrives =
      self.action == Self::Arrive || self.action == Self::ArriveAndDrop;
  self.alsoExpects = arrives && d.take("expect_tx");
  self.byParity = d.take("parity");
  if (self.alsoExpects ||
      (self.action >= Self::ExpectBytes && self.action != Self::TestWait))
    d.requireArchitecture(90);
  takeSemantics(d);
  d.take("noComplete");
  d.type();

  Slots results;
  if (arrives || self.action >= Self::TestWait)
    results = {d.result()};
  self.addressing = d.address(d.space());
  bool hasNumber = arrives ? d.operandsLeft() : self.action != Self::Invalidate;
  Slot number = hasNumber ? d.source(b64Type) : d.builder.constant(1);
  if (self.action == Self::TryWait && d.operandsLeft())
    d.source(b32Type); // How long the thread may be suspended.
  d.emit(Instruction::Visible, results, {self.addressing.base, number},
         std::bind_front(&Self::execute, self));
}

static constexpr Family families[] = {{"mbarrier", decodeMBarrier}};
const ArrayRef<Family> mbarrierFamilies = families;

} // namespace tile::sim
