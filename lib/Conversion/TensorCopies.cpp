// Copies of boxes by the copy engine.

#include "Ring.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Dialect/MmaLayouts.h"

using namespace mlir;

namespace tile {

/// The map and the coordinates of a box, then `rest`.
static Values getInputs(Thread &t, Value map, ValueRange corner, Value column,
                        Value row, ValueRange rest) {
  Values inputs{t.get(map), t.add(t.get(corner[0]), column),
                t.add(t.get(corner[1]), row)};
  for (Value coordinate : corner.drop_front(2))
    inputs.push_back(t.get(coordinate));
  llvm::append_range(inputs, rest);
  return inputs;
}

/// The map itself is a parameter. Fetching it now overlaps the rest of the
/// set-up.
static void lower(Thread &t, TensorMapOp map) {
  t.ptx({.text = "prefetch.tensormap [$0];",
         .inputs = {t.get(map)},
         .predicate =
             t.both(t.compare(Compare::eq, t.warpId(), t.warps), t.elect())});
}

static void lower(Thread &t, RingFetchOp op) {
  Ring ring(t, op.getRing());
  SharedLayout memory = getSharedLayout(getBufferType(ring.op, op.getBuffer()));
  Value slot = ring.get(Ring::FillSlot),
        start = ring.buffer(slot, op.getBuffer());
  Value full = ring.barrier(slot, Ring::Full), paired = t.get(op.getPaired());
  size_t rank = op.getCoordinates().size();
  int64_t boxRows = op.getMap().getDefiningOp<TensorMapOp>().getBox()[1];
  int64_t perPanel = op.getRows() / boxRows,
          boxes = perPanel * (memory.numPanels() - op.getSparePanels());

  // On sm_120, ptxas turns a copy that may reach another block into a call.
  StringRef scope = t.target.hasMulticast() ? "cluster" : "cta";
  auto fetch = [&](int64_t box, bool toBoth, Value predicate) {
    int64_t panel = box / perPanel, row = box % perPanel * boxRows;
    Value to =
        t.add(start, panel * memory.stride(memory.inner) + row * memory.span);
    t.ptx({.text = llvm::formatv("cp.async.bulk.tensor.{0}d.shared::{6}."
                                 "global.mbarrier::complete_tx::bytes{1} "
                                 "[${2}], [$0, {3}], [${4}]{5};",
                                 rank, toBoth ? ".multicast::cluster" : "",
                                 rank + 1, operandList(1, rank), rank + 2,
                                 toBoth ? ", 3" : "", scope),
           .inputs = getInputs(t, op.getMap(), op.getCoordinates(),
                               t.integer(panel * memory.panelColumns()),
                               t.integer(row), {to, full}),
           .predicate = predicate});
  };
  for (int64_t box = 0; box < boxes; ++box) {
    fetch(box, false, t.bitXor(paired, 1));
    if (Thread::asConstant(paired) != 0)
      fetch(box, true,
            t.both(paired,
                   t.compare(Compare::eq,
                             t.bitAnd(NVVM::BlockIdXOp::create(t, t.i32()), 1),
                             box % 2)));
  }
}

/// The first register of each box that `op` has a warp write.
static SmallVector<unsigned> getBoxes(ViewStoreOp op, const Spread &spread) {
  int64_t columns = op.getMap().getDefiningOp<TensorMapOp>().getBox()[0];
  auto boxes = llvm::filter_to_vector(spread.live, [&](unsigned reg) {
    Coordinates corner = spread.layout.coordinates(reg);
    return corner[0] % kWarpRows == 0 && corner[1] % columns == 0;
  });
  auto startOf = [&](unsigned part) {
    return boxes.begin() + llvm::divideCeil(part * boxes.size(), kStoreParts);
  };
  std::optional<unsigned> part = op.getPart();
  return {startOf(part.value_or(0)), startOf(part ? *part + 1 : kStoreParts)};
}

/// Each warp stages and sends its own rows, so no warp waits for another.
static void lower(Thread &t, ViewStoreOp op) {
  const Spread &spread = t.spreadOf(op.getValue());
  auto map = op.getMap().getDefiningOp<TensorMapOp>();
  int64_t boxColumns = map.getBox()[0],
          columns = getWarpgroupColumns(spread.layout, spread.shape);
  Coordinates box{kWarpRows, boxColumns};
  auto memory = SharedLayout::standard(
      box, getElementBytes(op.getValue().getType()), 1, getSpan(map));
  Layout ofWarp = spread.layout.clipped(box);
  ofWarp.threads.resize(kLaneBits);
  auto warpStart = [&](int axis) {
    return t.weigh(t.warpId(),
                   llvm::map_to_vector(spread.layout.warps(), [&](Basis basis) {
                     return basis.axis == axis ? basis.step() : 0;
                   }));
  };

  // A barrier orders earlier accesses among threads, but not with the copy
  // engine.
  if (op->hasAttr(attr::kAfterReads))
    NVVM::FenceProxyOp::create(t, NVVM::ProxyKind::async_global, nullptr);
  Value sender = t.elect(),
        own = t.add(t.sharedAddress(op),
                    t.mul(t.warpId(), op.getSlots() * memory.size()));
  size_t rank = op.getCoordinates().size();
  int64_t sent = 0;
  for (unsigned first : getBoxes(op, spread)) {
    Coordinates corner = spread.layout.coordinates(first);
    if (sent == 0 || sent >= op.getSlots()) {
      NVVM::CpAsyncBulkWaitGroupOp::create(t, sent ? op.getSlots() - 1 : 0,
                                           /*read=*/t.getUnitAttr());
      NVVM::SyncWarpOp::create(t, t.integer(-1));
    }
    Value slot = t.add(own, sent++ % op.getSlots() * memory.size());
    Spread part(ofWarp, {kWarpRows, std::min(boxColumns, columns - corner[1])});
    SharedTile(t, memory, slot, part, t.registerType(op.getValue().getType()))
        .write([&](unsigned reg) {
          return t.get(op.getValue(), first | spread.layout.registerAt(
                                                  ofWarp.coordinates(reg)));
        });
    fenceAsyncReads(t);
    NVVM::SyncWarpOp::create(t, t.integer(-1));
    Value row = t.add(warpStart(0), corner[0]);
    bool mayBeBeyond =
        corner[0] + spread.layout.threadMask(0) >= spread.shape[0];
    t.ptx(
        {.text = llvm::formatv(
             "cp{3}.async.bulk.tensor.{0}d.global.shared::cta{4}."
             "bulk_group [$0, {1}], [${2}];",
             rank, operandList(1, rank), rank + 1,
             op.getAdds() ? ".reduce" : "", op.getAdds() ? ".add" : ""),
         .inputs = getInputs(t, map, op.getCoordinates(),
                             t.add(warpStart(1), corner[1]), row, slot),
         .predicate = t.both(
             sender, mayBeBeyond ? t.compare(Compare::slt, row, spread.shape[0])
                                 : Value())});
    NVVM::CpAsyncBulkCommitGroupOp::create(t);
  }
}

bool lowerTensorCopy(Thread &t, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<TensorMapOp, RingFetchOp, ViewStoreOp>(
          [&](auto copy) { return lower(t, copy), true; })
      .Default(false);
}

} // namespace tile
