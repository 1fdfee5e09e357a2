// The pass gives each buffer a life on the kernel's Timeline, and then:
//
//  1. `place` lays the buffers out by first fit, in the order of their starts.
//  2. `planRoleRegisters` decides whether the producer hands its registers to
//     the consumers. If they are a single warpgroup, it gives up slots where
//     that lets a second block share the multiprocessor.
//  3. While the total is too large, the pass removes the slot that matters
//     least, and places the buffers again.
//  4. When no slot is spare, it halves the scratch of the exchanges that do not
//     fit, which then take more rounds.

#include "../Common/Remarks.h"
#include "../Common/Resources.h"
#include "../Common/Timeline.h"
#include "../Common/Uses.h"

#include "tile/Analysis/Layout/Exchange.h"
#include "tile/Analysis/Layout/SharedMemory.h"
#include "tile/Support/Occupancy.h"
#include "tile/Transforms/Passes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_ALLOCATESHARED
#include "tile/Transforms/Passes.h.inc"

namespace {

struct Buffer {
  Operation *op;
  StringRef attribute;
  Life life;
  int64_t bytes = 0;
  int64_t offset = 0;
};

} // namespace

/// Sets each buffer's offset by first fit, and returns the total bytes. The
/// buffers come in the order of their starts, with the mbarriers last.
static int64_t place(MutableArrayRef<Buffer> buffers) {
  int64_t total = 0;
  SmallVector<const Buffer *> live;
  for (Buffer &buffer : buffers) {
    if (buffer.attribute == attr::kBarrierOffset) {
      buffer.bytes = kSlotBarrierBytes * cast<RingOp>(buffer.op).getSlots();
      buffer.offset = static_cast<int64_t>(llvm::alignTo<8>(total));
      total = buffer.offset + buffer.bytes;
      continue;
    }
    buffer.bytes = getSharedBytes(buffer.op);
    uint64_t alignment =
        isa<ShareOp, RingOp, ViewStoreOp>(buffer.op) ? kTileAlignment : 128;
    llvm::erase_if(live, [&](const Buffer *other) {
      return other->life.last < buffer.life.first;
    });
    buffer.offset = 0;
    const auto *after = live.begin();
    for (;
         after != live.end() && buffer.offset + buffer.bytes > (*after)->offset;
         ++after)
      buffer.offset = static_cast<int64_t>(
          llvm::alignTo((*after)->offset + (*after)->bytes, alignment));
    live.insert(live.begin() + (after - live.begin()), &buffer);
    total = std::max(total, buffer.offset + buffer.bytes);
  }
  return total;
}

static bool isAsyncCopy(Operation *op) {
  auto copy = dyn_cast<RingCopyOp>(op);
  return copy ? getAsyncWidth(copy) > 0 : isa<RingFetchOp>(op);
}

/// Where no copy is asynchronous, further slots hide no latency, and only take
/// their room from the L1 cache.
static void dropIdleSlots(func::FuncOp kernel, bool remarks) {
  if (contains(kernel, isAsyncCopy))
    return;
  kernel.walk([&](RingOp ring) {
    if (ring.getSlots() <= ring.getLeastSlots())
      return;
    ring.setSlots(ring.getLeastSlots());
    if (remarks)
      explain(ring, "only " + Twine(ring.getSlots()) +
                        " stages, since the loads pass through registers");
  });
}

/// Of a ring or a view store.
static int64_t getSlots(Operation *op) {
  return op->getAttrOfType<IntegerAttr>("slots").getInt();
}

static void setSlots(Operation *op, int64_t slots) {
  op->setAttr("slots",
              Builder(op).getI32IntegerAttr(static_cast<int32_t>(slots)));
}

/// The op with the slot that matters least, or null if none is spare.
static Operation *findSpareSlot(ArrayRef<Buffer> buffers) {
  Operation *victim = nullptr;
  unsigned most = 0;
  for (const Buffer &buffer : buffers) {
    auto ring = dyn_cast<RingOp>(buffer.op);
    auto store = dyn_cast<ViewStoreOp>(buffer.op);
    // The highest `excess` loses a slot: first a store with more than two, then
    // the longest ring with more than two, then a store's second slot, and last
    // a ring's second.
    unsigned excess = 0;
    if (ring && ring.getSlots() > ring.getLeastSlots())
      excess = 2 * ring.getSlots();
    else if (store && store.getSlots() > 1)
      excess = store.getSlots() > 2 ? UINT_MAX : 5;
    if (excess && excess >= most)
      std::tie(victim, most) = std::pair(buffer.op, excess);
  }
  return victim;
}

/// Halves the elements in one round of each exchange that ends beyond `limit`,
/// provided that its smallest size would fit. Returns whether any shrank.
static bool shrinkScratch(ArrayRef<Buffer> buffers, int64_t limit) {
  for (const Buffer &buffer : buffers)
    if (buffer.attribute == attr::kBarrierOffset)
      limit -= buffer.bytes;
  bool shrank = false;
  for (const Buffer &buffer : buffers)
    if (buffer.offset + buffer.bytes > limit &&
        buffer.offset + kLeastScratchBytes <= limit)
      if (std::optional<Exchange> exchange = getExchange(buffer.op))
        if (int64_t half = llvm::product_of(exchange->round()) / 2) {
          setIntAttr(buffer.op, attr::kRound, half);
          shrank = true;
        }
  return shrank;
}

/// A lone warpgroup leaves the tensor cores idle during its arithmetic, unless
/// a second block runs beside it. Gives whether one can.
static bool makeRoomForSecondBlock(func::FuncOp kernel,
                                   MutableArrayRef<Buffer> buffers) {
  auto holdsTwo = [&] {
    return getOccupancy(getTarget(kernel), getNumThreads(kernel),
                        place(buffers), 0)
               .blocks > 1;
  };
  // A loop that only accumulates has no such arithmetic, and prefers slots.
  SmallVector<Operation *> shortened;
  if (!contains(kernel, allWaitsTrail))
    while (!holdsTwo()) {
      Operation *victim = findSpareSlot(buffers);
      if (!victim || (isa<RingOp>(victim) && getSlots(victim) <= 2))
        break;
      shortened.push_back(victim);
      setSlots(victim, getSlots(victim) - 1);
    }
  if (holdsTwo())
    return true;
  for (Operation *op : shortened)
    setSlots(op, getSlots(op) + 1);
  return false;
}

/// Decides whether a whole warpgroup produces, and hands its registers to the
/// consumers. One consumer needs that only to fit beside a second block.
static void planRoleRegisters(func::FuncOp kernel,
                              MutableArrayRef<Buffer> buffers, unsigned limit) {
  // With the producer's 24, they are half of the register file.
  constexpr unsigned kLoneRegisters = 232;
  if (kernel.getOps<RolesOp>().empty())
    return;
  unsigned warps = getNumWarps(kernel);
  if (warps == kWarpgroupWarps &&
      (estimateProductWords(kernel) > kMostLoneWords ||
       !makeRoomForSecondBlock(kernel, buffers)))
    return;
  unsigned registers =
      warps == kWarpgroupWarps ? kLoneRegisters : getConsumerRegisters(warps);
  if (tradesRegisters(kernel) && (!limit || registers <= limit))
    setIntAttr(kernel, attr::kConsumerRegisters, registers);
}

static void reportOverflow(func::FuncOp kernel, ArrayRef<Buffer> buffers,
                           int64_t total) {
  const Buffer &top =
      *llvm::max_element(buffers, [](const Buffer &a, const Buffer &b) {
        return std::pair(a.attribute == attr::kOffset, a.offset + a.bytes) <
               std::pair(b.attribute == attr::kOffset, b.offset + b.bytes);
      });
  InFlightDiagnostic error =
      emitError(top.op->getLoc())
      << "out of shared memory: " << kernel.getSymName() << " needs " << total
      << " bytes with the fewest stages, and " << getTarget(kernel).getName()
      << " has " << getTarget(kernel).getSharedBytes() << "; use smaller tiles";
  for (const Buffer &buffer : buffers) {
    if (buffer.attribute != attr::kOffset ||
        buffer.life.first > top.life.first || buffer.life.last < top.life.first)
      continue;
    Diagnostic &note = error.attachNote(buffer.op->getLoc())
                       << buffer.bytes << " bytes for ";
    auto describe = [&](Type type) {
      llvm::interleave(getShape(type), note, "x");
      note << " " << llvm::formatv("{0}", getElementTypeOrSelf(type)).str();
    };
    if (auto ring = dyn_cast<RingOp>(buffer.op)) {
      note << ring.getSlots() << " stages of ";
      llvm::interleave(
          llvm::seq<unsigned>(ring.getBuffers().size()),
          [&](unsigned i) { describe(getBufferType(ring, i).getTile()); },
          [&] { note << " and "; });
    } else {
      note << "a tile of ";
      describe(buffer.op->getOperands().back().getType());
    }
  }
}

namespace {
struct AllocateShared : impl::AllocateSharedBase<AllocateShared> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    dropIdleSlots(kernel, remarks);
    Timeline timeline(kernel);
    SmallVector<Buffer> buffers;
    DenseMap<unsigned, ViewStoreOp> firstStores;
    kernel.walk([&](Operation *op) {
      auto store = dyn_cast<ViewStoreOp>(op);
      if (store) {
        ViewStoreOp first =
            firstStores.try_emplace(getSpan(store), store).first->second;
        first.setSlots(std::max(first.getSlots(), store.getSlots()));
        if (first != store)
          return;
      }
      if (getSharedBytes(op) > 0)
        buffers.push_back({op, attr::kOffset, timeline.lifeOf(op)});
    });
    llvm::sort(buffers, [&](const Buffer &a, const Buffer &b) {
      return std::pair(a.life.first, timeline.stepsOf(a.op).first) <
             std::pair(b.life.first, timeline.stepsOf(b.op).first);
    });
    for (RingOp ring : kernel.getOps<RingOp>())
      if (ring.getRoles())
        buffers.push_back({ring, attr::kBarrierOffset, {}});

    planRoleRegisters(kernel, buffers, maxRegisters);
    int64_t total = 0;
    SetVector<Operation *> shortened;
    while ((total = place(buffers)) > getTarget(kernel).getSharedBytes())
      if (Operation *victim = findSpareSlot(buffers)) {
        setSlots(victim, getSlots(victim) - 1);
        shortened.insert(victim);
      } else if (!shrinkScratch(buffers, getTarget(kernel).getSharedBytes())) {
        reportOverflow(kernel, buffers, total);
        return signalPassFailure();
      }
    for (Operation *op : shortened)
      if (auto ring = dyn_cast<RingOp>(op);
          ring && remarks && ring.getSlots() < getNumStages(ring))
        explain(op, "only " + Twine(ring.getSlots()) +
                        " stages fit in shared memory");
    for (RingOp ring : kernel.getOps<RingOp>())
      if (remarks && ring.getRoles() && ring.getSlots() > 1)
        explain(ring, "the producer fills a ring of " + Twine(ring.getSlots()) +
                          " slots");
    for (const Buffer &buffer : buffers)
      setIntAttr(buffer.op, buffer.attribute, buffer.offset);
    // Stores with boxes of one size share a buffer. That is safe because a warp
    // uses the same boxes in each of them, and waits for those before it writes
    // again.
    kernel.walk([&](ViewStoreOp store) {
      ViewStoreOp first = firstStores.at(getSpan(store));
      store.setSlots(first.getSlots());
      store->setAttr(attr::kOffset, first->getAttr(attr::kOffset));
    });
    setIntAttr(kernel, attr::kSharedBytes, total);
  }
};
} // namespace
} // namespace tile
