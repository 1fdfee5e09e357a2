#include "SharedBudget.h"

#include "Fetches.h"
#include "Uses.h"

#include "tile/Analysis/Layout/Exchange.h"
#include "tile/Analysis/Layout/SharedMemory.h"
#include "tile/Dialect/MmaLayouts.h"

using namespace mlir;

namespace tile {

static int64_t aligned(int64_t bytes) {
  return static_cast<int64_t>(llvm::alignTo<kTileAlignment>(bytes));
}

static int64_t getRingBytes(Value tile, int64_t slots) {
  return aligned(slots * getSlotBytes(cast<SharedType>(tile.getType())));
}

/// Products may stay in flight across iterations, which takes a second slot.
static int64_t getLeastSlots(const Fetch &fetch) {
  auto loop = dyn_cast<scf::ForOp>(fetch.firstUse->getParentOp());
  return loop && !loop->hasAttr(attr::kPersistent) && getNumStages(loop) > 1 &&
                 !loop.getOps<MmaWaitOp>().empty()
             ? 2
             : 1;
}

/// A ring has the most slots, and the most tiles, that any of its fetches
/// needs.
static int64_t getProducerBytes(ArrayRef<Fetch> fetches) {
  SmallVector<int64_t> slots(fetches.size()), rings(fetches.size());
  for (const Fetch &fetch : fetches)
    slots[fetch.ring] = std::max(slots[fetch.ring], getLeastSlots(fetch));
  for (const Fetch &fetch : fetches) {
    int64_t bytes = slots[fetch.ring] * kSlotBarrierBytes;
    for (Value tile : fetch.tiles)
      bytes += getRingBytes(tile, slots[fetch.ring]);
    rings[fetch.ring] = std::max(rings[fetch.ring], bytes);
  }
  return llvm::sum_of(rings);
}

/// A staged load that gets no ring goes straight to registers again.
static bool needsRoom(ShareOp share) {
  return llvm::any_of(share->getUsers(), [&](Operation *user) {
    return !isa<UnshareOp>(user) ||
           user->getResult(0).getType() != share.getSource().getType();
  });
}

SharedBudget::SharedBudget(func::FuncOp kernel, ArrayRef<ShareOp> planned)
    : warps(getNumWarps(kernel)),
      room(getTarget(kernel).getSharedBytes() -
           getProducerBytes(findFetches(kernel, planned))) {
  Timeline timeline(kernel);
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    int64_t bytes = 0;
    if (auto store = dyn_cast<ViewStoreOp>(op)) {
      int64_t span = getSpan(store);
      room -= getStoreBytes(span);
      storeSpans.insert(span);
    } else if (auto share = dyn_cast<ShareOp>(op);
               share && needsRoom(share) && !llvm::is_contained(planned, share))
      bytes = getSharedBytes(op);
    else if (auto histogram = dyn_cast<HistogramOp>(op))
      bytes = 4 * std::max<int64_t>(
                      int64_t{1} << bitsFor(histogram.getType().getDimSize(0)),
                      getNumThreads(kernel));
    if (bytes || isa<scf::ForOp, ShareOp>(op))
      buffers[op] = {timeline.lifeOf(op), aligned(bytes)};
  });
}

int64_t SharedBudget::getStoreBytes(int64_t span) const {
  return storeSpans.contains(span) ? 0 : aligned(span * kWarpRows * warps);
}

/// Puts each buffer above all that are in use. The allocator also fills gaps,
/// and so needs no more.
bool SharedBudget::fits(int64_t extraBytes) const {
  int64_t peak = 0;
  // The last step and the end of each buffer that may still be in use.
  SmallVector<std::pair<unsigned, int64_t>> stack;
  for (const Buffer &buffer : llvm::make_second_range(buffers)) {
    while (!stack.empty() && stack.back().first < buffer.life.first)
      stack.pop_back();
    int64_t end = (stack.empty() ? 0 : stack.back().second) + buffer.bytes;
    if (buffer.bytes)
      stack.emplace_back(buffer.life.last, end);
    peak = std::max(peak, end);
  }
  return peak + kLeastScratchBytes + extraBytes <= room;
}

bool SharedBudget::grantRing(scf::ForOp loop, ArrayRef<ShareOp> shares) {
  SmallVector<std::pair<Operation *, int64_t>> before{
      {loop, buffers[loop].bytes}};
  for (ShareOp share : shares) {
    buffers[loop].bytes += getRingBytes(share, 2);
    before.emplace_back(share, std::exchange(buffers[share].bytes, 0));
  }
  if (fits())
    return true;
  for (auto [op, bytes] : before)
    buffers[op].bytes = bytes;
  return false;
}

bool SharedBudget::grantOrder(ArrayRef<Operation *> order) {
  orders.emplace_back(order);
  auto sources = llvm::map_to_vector(orders, reorder);
  SharedBudget changed(getKernel(order.front()));
  llvm::for_each(sources, reorder);
  for (auto &[op, buffer] : changed.buffers)
    buffer.bytes = buffers[op].bytes;
  if (!changed.fits()) {
    orders.pop_back();
    return false;
  }
  buffers = std::move(changed.buffers);
  room = changed.room;
  return true;
}

} // namespace tile
