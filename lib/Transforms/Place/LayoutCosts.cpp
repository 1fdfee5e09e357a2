#include "LayoutCosts.h"

#include "AddressSteps.h"
#include "tile/Analysis/Layout/Assembly.h"
#include "tile/Analysis/Layout/Exchange.h"
#include "tile/Analysis/Layout/SharedMemory.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tile {

/// One pass through shared memory takes as long as a multiprocessor needs to
/// issue four instructions. An exchange needs a barrier on each side of its
/// writes.
constexpr Cost kPass = 4, kShuffle = kPass + 1, kBarriers = 80;
/// Global memory: an instruction with its address and mask, and then the cache
/// lines that it touches or the sectors that it sends to L2, whichever is
/// slower.
constexpr Cost kAccess = 8, kLine = kPass, kStoredSector = 2, kLatency = 512;
constexpr Cost kAtomic = 24, kUpdatedSector = 8;
constexpr Cost kSpecialFunction = 8, kLibraryCall = 32;
constexpr Cost kImpossible = Cost{1} << 24;

constexpr int64_t kSectorBytes = 32;
/// More scratch than this takes room from rings and from other blocks.
constexpr int64_t kFreeScratchBytes = 32768, kScratchBytesPerCost = 32;
constexpr int64_t kLikelyTrips = 16, kMaxTrips = 256, kMaxFrequency = 1 << 18;

Cost getElementCost(Operation *op) {
  if (isRearrangement(op) ||
      isa<arith::ConstantOp, ArangeOp, JunkOp, SplatOp, OffsetOp, WrappedOp,
          PointerCastOp, arith::AddIOp, arith::SubIOp, arith::MulIOp,
          arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, MmaWaitOp>(op))
    return 0;
  if (isa<math::ExpOp, math::Exp2Op, math::SqrtOp, math::RsqrtOp,
          arith::DivFOp>(op))
    return kSpecialFunction;
  if (isa<ExternOp, math::PowFOp, math::LogOp, math::Log2Op, math::SinOp,
          math::CosOp, math::TanhOp, math::ErfOp>(op))
    return kLibraryCall;
  Cost body = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.front().without_terminator())
      body += getElementCost(&inner);
  return std::max<Cost>(body, 1);
}

int64_t LayoutCosts::getFrequency(Block *block) {
  Operation *op = block->getParentOp();
  if (isa<func::FuncOp>(op))
    return 1;
  if (int64_t known = frequencies.lookup(block))
    return known;
  uint64_t trips = isa<scf::ForOp, scf::WhileOp>(op) ? kLikelyTrips : 1;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    if (std::optional<APInt> count = loop.getStaticTripCount())
      trips = std::max<uint64_t>(count->getLimitedValue(kMaxTrips), 1);
  int64_t frequency =
      static_cast<int64_t>(trips) * getFrequency(op->getBlock());
  return frequencies[block] = std::min(frequency, kMaxFrequency);
}

static int countAlong(ArrayRef<Basis> bases, unsigned axis) {
  return static_cast<int>(llvm::count_if(bases, [&](Basis basis) {
    return basis.axis == static_cast<int>(axis);
  }));
}

static Cost getSharedCost(const SharedLayout &memory, const Layout &layout,
                          int64_t registers) {
  SharedLayout::Traffic traffic = memory.trafficOf(layout);
  return llvm::divideCeilSigned(registers * memory.bytes,
                                int64_t{traffic.threadBytes}) *
         (1 + traffic.passes * kPass);
}

/// Within a thread, then by shuffles, then across warps.
static Cost getReduceCost(ReduceOp op, const Layout &layout,
                          int64_t registers) {
  unsigned axis = op.getAxis();
  Cost combine = getElementCost(op),
       step = combine + kShuffle * op.getNumResults();
  int64_t lines =
      std::max<int64_t>(registers >> countAlong(layout.registers, axis), 1);
  int laneBits = countAlong(layout.lanes(), axis),
      warpBits = countAlong(layout.warps(), axis);
  // With a simple combiner, lanes that share several lines can finish half of
  // them each.
  int64_t shuffles = lines * laneBits;
  if (combine == 1)
    shuffles = std::min(shuffles, 2 * lines + laneBits);
  return registers * combine + shuffles * step +
         (warpBits ? kBarriers + std::min(lines * step << warpBits,
                                          kBarriers + 2 * lines * step)
                   : 0);
}

/// Each bit of the axis joins stretches in pairs, and updates their elements.
static Cost getScanCost(ScanOp op, const Layout &layout, int64_t registers) {
  int axis = static_cast<int>(op.getAxis());
  int bits = bitsFor(getShape(op->getResult(0).getType())[axis]);
  int firstWarpBit = getFirstWarpBit(layout, axis).value_or(bits);
  Cost combine = getElementCost(op),
       step = combine + (kShuffle + 2) * op.getNumResults(), cost = 0;
  int64_t stretches = registers;
  for (int bit = 0; bit < std::min(bits, firstWarpBit); ++bit)
    if (llvm::is_contained(layout.registers, Basis{axis, bit})) {
      stretches = llvm::divideCeilSigned(stretches, int64_t{2});
      cost += registers * combine / 2;
    } else {
      cost += registers * combine + stretches * step;
    }
  if (firstWarpBit < bits)
    cost += kBarriers + registers * combine +
            (stretches * step << countAlong(layout.threads, axis) >>
             llvm::popcount<uint64_t>(layout.threadMask(axis) %
                                      (int64_t{1} << firstWarpBit)));
  return cost;
}

int64_t LayoutCosts::countRegisters(Type type, LayoutAttr layout) {
  int64_t &count = registers[{type, layout}];
  if (!count)
    count = std::ssize(layout.getValue().liveRegisters(getShape(type)));
  return count;
}

int64_t LayoutCosts::getStepBytes(const Access &access, Basis basis) {
  auto [known, isNew] = steps.try_emplace({access.op, basis.axis, basis.bit});
  if (isNew && !basis.isZero())
    known->second = guessStepBytes(access, basis, analysis);
  return known->second;
}

Cost LayoutCosts::ofAccess(const Access &access, LayoutAttr attribute) {
  const Layout &layout = attribute.getValue();
  Vectors vectors = Vectors::attachedTo(access);
  int64_t width = std::min(vectors.width, layout.run(vectors.axis));
  // The lines or sectors that a warp touches. Each bit of the lane number that
  // moves the address by at least `bytes` doubles them.
  auto countPieces = [&](int64_t bytes) {
    return int64_t{1} << llvm::count_if(layout.lanes(), [&](Basis basis) {
             return getStepBytes(access, basis) >= bytes;
           });
  };
  int64_t count = countRegisters(access.ptr.getType(), attribute);
  // L2 is slow to put lines together from many stores of less than a word.
  bool isPiecemeal = width * access.elementBytes() < 4 && count >= 4;
  // Replicated elements are mostly found in the L1 cache.
  Cost issue = layout.copyMask() ? kAccess / 2 : kAccess, sector = 0;
  if (isa<AtomicOp>(access.op))
    std::tie(issue, sector) = std::pair(kAtomic, kUpdatedSector);
  else if (isa<StoreOp>(access.op))
    std::tie(issue, sector) =
        std::pair(isPiecemeal ? 2 * kAccess : kAccess, kStoredSector);
  Cost each = issue + std::max(countPieces(kLineBytes) * kLine,
                               countPieces(kSectorBytes) * sector);
  // A copy of less than a word passes through registers.
  bool blocks = isa<RingCopyOp>(access.op) && width * access.elementBytes() < 4;
  return (blocks ? kLatency : 0) + each * llvm::divideCeilSigned(count, width);
}

Cost LayoutCosts::ofOneRun(Operation *op, LayoutAttr attribute) {
  if (std::optional<Access> access = Access::of(op))
    return ofAccess(*access, attribute);
  const Layout &layout = attribute.getValue();
  Value tile = isa<ReduceOp, HistogramOp>(op) ||
                       llvm::none_of(op->getResultTypes(), isTile)
                   ? *llvm::find_if(op->getOperands(), isTileValue)
                   : op->getResult(0);
  int64_t count = countRegisters(tile.getType(), attribute);
  auto throughShared = [&](SharedType type) {
    return getSharedCost(getSharedLayout(type), layout, count);
  };
  return TypeSwitch<Operation *, Cost>(op)
      .Case([&](ReduceOp op) { return getReduceCost(op, layout, count); })
      .Case([&](ScanOp op) { return getScanCost(op, layout, count); })
      .Case([&](ShareOp op) { return throughShared(op.getType()); })
      .Case(
          [&](UnshareOp op) { return throughShared(op.getSource().getType()); })
      .Case<TakeOp, HistogramOp>([&](auto) { return count * kAccess; })
      .Default([&](Operation *op) { return count * getElementCost(op); });
}

Cost LayoutCosts::ofWork(Operation *op, LayoutAttr layout) {
  return ofOneRun(op, layout) * getFrequency(op->getBlock());
}

Cost LayoutCosts::ofWaiting(Block *block) {
  return kLatency * getFrequency(block);
}

Cost LayoutCosts::ofConversion(Type type, Block *block, LayoutAttr from,
                               LayoutAttr to) {
  if (from == to)
    return 0;
  auto [known, isNew] = conversions.try_emplace({type, from, to, block}, 0);
  Cost &cost = known->second;
  if (!isNew)
    return cost;
  Exchange how{from.getValue(), to.getValue(), Coordinates(getShape(type))};
  if (how.path() == Exchange::Shuffle)
    cost = countRegisters(type, to) * kShuffle;
  if (how.path() == Exchange::Shared) {
    SharedLayout memory = how.scratch(getElementBytes(type));
    cost = getSharedCost(memory, how.from, countRegisters(type, from)) +
           getSharedCost(memory, how.to, countRegisters(type, to)) +
           kBarriers * llvm::divideCeilSigned(llvm::product_of(how.shape),
                                              llvm::product_of(how.round())) +
           std::max<int64_t>(memory.size() - kFreeScratchBytes, 0) /
               kScratchBytesPerCost;
    // No barrier can stand where threads part.
    if (isDivergent(block->getParentOp()))
      cost = kImpossible;
  }
  return cost *= getFrequency(block);
}

} // namespace tile
