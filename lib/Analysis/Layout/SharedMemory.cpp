#include "tile/Analysis/Layout/SharedMemory.h"

#include "tile/Analysis/Layout/Exchange.h"
#include "tile/Analysis/Memory/Access.h"

using namespace mlir;

namespace tile {

SharedLayout getSharedLayout(SharedType type) {
  return SharedLayout::standard(type.getTile().getShape(),
                                getElementBytes(type.getTile()),
                                type.getInner(), type.getSpan());
}

static int64_t getBoxRows(ViewLoadOp load) {
  return load.getMap().getDefiningOp<TensorMapOp>().getBox()[1];
}

int64_t getNumPanels(ViewLoadOp load) {
  return getSharedLayout(load.getType()).numPanels() - load.getSparePanels();
}

int64_t getNumBoxes(ViewLoadOp load) {
  return getNumPanels(load) * (load.getRows() / getBoxRows(load));
}

bool canMulticast(ViewLoadOp load) {
  // Half a box must be whole groups of the eight rows that a swizzle permutes.
  return getNumBoxes(load) % 2 == 0 || getBoxRows(load) % 16 == 0;
}

unsigned getAsyncWidth(RingCopyOp copy) {
  Access access{copy, copy.getPtr(), copy.getMask()};
  Vectors facts = Vectors::attachedTo(access);
  unsigned width = 1;
  if (facts.axis ==
      getBufferType(copy.getRingOp(), copy.getBuffer()).getInner())
    width = std::min(facts.isPrefix ? facts.width : facts.maskRun,
                     getLayout(access.ptr).run(facts.axis));
  return width * access.elementBytes() < 4 || copy.getOther() ? 0 : width;
}

int64_t getSlotBytes(SharedType type) {
  SharedLayout layout = getSharedLayout(type);
  return static_cast<int64_t>(llvm::alignTo(
      layout.size(), layout.shape.size() == 1 ? 128 : kTileAlignment));
}

int64_t getBufferOffset(RingOp ring, unsigned buffer) {
  int64_t offset = 0;
  for (unsigned i = 0; i < buffer; ++i)
    offset += llvm::alignTo<kTileAlignment>(
        ring.getSlots() * getSlotBytes(getBufferType(ring, i)));
  return offset;
}

int64_t getSharedBytes(Operation *op) {
  if (auto share = dyn_cast<ShareOp>(op))
    return getSharedLayout(share.getType()).size();
  if (auto ring = dyn_cast<RingOp>(op))
    return getBufferOffset(ring, ring.getBuffers().size());
  if (auto store = dyn_cast<ViewStoreOp>(op))
    return int64_t{store.getSlots()} * getNumWarps(op) * kWarpRows *
           getSpan(store);
  if (auto histogram = dyn_cast<HistogramOp>(op))
    return 4 * getLayout(histogram).reach(histogram.getType().getShape(), 0);
  std::optional<Exchange> exchange = getExchange(op);
  if (!exchange || exchange->path() != Exchange::Shared)
    return 0;
  int64_t bytes = 0;
  for (Type type : op->getResultTypes())
    bytes += llvm::alignTo<16>(exchange->scratch(getElementBytes(type)).size());
  return bytes;
}

} // namespace tile
