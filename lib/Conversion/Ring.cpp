// The slots of a ring, and the waits for them.

#include "Ring.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Analysis/Layout/SharedMemory.h"

using namespace mlir;

namespace tile {

Value Ring::place(Field field) {
  Value fields = t.get(op);
  return LLVM::GEPOp::create(t, fields.getType(), t.i32(), fields,
                             LLVM::GEPArg(field));
}

Value Ring::get(Field field) {
  return LLVM::LoadOp::create(t, t.i32(), place(field));
}

void Ring::set(Field field, Value value) {
  LLVM::StoreOp::create(t, value, place(field));
}

Value Ring::buffer(Value slot, unsigned index) {
  Value start = t.add(t.sharedAddress(op), getBufferOffset(op, index));
  return t.add(start, t.mul(slot, getSlotBytes(getBufferType(op, index))));
}

Value Ring::barrier(Value slot, State state) {
  return t.add(
      t.add(t.sharedAddress(op, attr::kBarrierOffset), int64_t{8} * state),
      t.mul(slot, kSlotBarrierBytes));
}

static std::pair<Ring::Field, Ring::Field> getSlotAndLap(Ring::State awaited) {
  using enum Ring::Field;
  return awaited == Ring::Empty ? std::pair(FillSlot, FillLap)
                                : std::pair(ReadSlot, ReadLap);
}

void Ring::waitUntil(State state) {
  auto [slot, lap] = getSlotAndLap(state);
  // A new mbarrier counts as having completed the phase before its first.
  t.ptx({.text = "{\n.reg .pred "
                 "done;\nagain:\nmbarrier.try_wait.parity.shared::cta.b64 "
                 "done, [$0], $1;\n"
                 "@!done bra again;\n}",
         .inputs = {barrier(get(slot), state),
                    t.bitXor(get(lap), state == Empty)}});
}

void Ring::movePast(State state) {
  auto [slot, lap] = getSlotAndLap(state);
  Value next = op.getSlots() > 1 ? t.add(get(slot), 1) : t.integer(1),
        wraps = t.compare(Compare::eq, next, op.getSlots());
  set(slot, t.select(wraps, t.integer(0), next));
  set(lap, t.bitXor(get(lap), t.resize(wraps, t.i32())));
}

/// All that does not change with the slot can be computed before the loop.
Value getDescriptorAddress(Thread &t, Value tile, Value offset) {
  auto inUnits = [&](Value address) {
    return t.shiftRight(t.bitAnd(t.add(address, offset), 0x3FFFF), 4);
  };
  auto wait = tile.getDefiningOp<RingWaitOp>();
  if (!wait)
    return inUnits(t.get(tile));
  Value first =
      Ring(t, wait.getRing())
          .buffer(t.integer(0), cast<OpResult>(tile).getResultNumber());
  return t.add(inUnits(first),
               t.mul(t.getSlot(tile),
                     getSlotBytes(cast<SharedType>(tile.getType())) / 16));
}

static void lower(Thread &t, RingOp op) {
  t.set(op, {t.atEntry([&] {
          return LLVM::AllocaOp::create(
              t, LLVM::LLVMPointerType::get(t.getContext()), t.i32(),
              t.integer(Ring::kNumFields));
        })});
  Ring ring(t, op);
  for (uint8_t field = 0; field < Ring::kNumFields; ++field)
    ring.set(static_cast<Ring::Field>(field), t.integer(0));
  if (!op.getRoles())
    return;
  t.when(t.compare(Compare::eq, t.threadId(), 0), [&] {
    for (unsigned slot = 0; slot < op.getSlots(); ++slot)
      for (auto [state, arrivals] :
           {std::pair(Ring::Full, 1U), {Ring::Empty, t.warps << t.isPaired}})
        t.ptx({.text = llvm::formatv("mbarrier.init.shared::cta.b64 [$0], {0};",
                                     arrivals),
               .inputs = {ring.barrier(t.integer(slot), state)}});
  });
}

static void lower(Thread &t, RingLeadOp op) {
  t.set(op, {t.integer(op.getRingOp().getSlots() - 1)});
}

static void lower(Thread &t, RingAcquireOp op) {
  Ring ring(t, op.getRing());
  if (!ring.op.getRoles())
    return t.barrier();
  ring.waitUntil(Ring::Empty);
  t.ptx({.text = llvm::formatv(
             "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], {0};",
             op.getBytes()),
         .inputs = {ring.barrier(ring.get(Ring::FillSlot), Ring::Full)}});
}

static void lower(Thread &t, RingCommitOp op) {
  Ring ring(t, op.getRing());
  if (!ring.op.getRoles())
    NVVM::CpAsyncCommitGroupOp::create(t);
  ring.movePast(Ring::Empty);
}

static void lower(Thread &t, RingWaitOp op) {
  Ring ring(t, op.getRing());
  Value slot = ring.get(Ring::ReadSlot);
  if (ring.op.getRoles()) {
    ring.waitUntil(Ring::Full);
  } else {
    // The barrier also frees the slot read last, which is the next to be
    // filled.
    NVVM::CpAsyncWaitGroupOp::create(t, std::max(ring.op.getSlots(), 2U) - 2);
    if (llvm::any_of(op.getTiles(), feedsWgmma))
      fenceAsyncReads(t);
    t.barrier();
  }
  for (auto [index, tile] : llvm::enumerate(op.getTiles()))
    t.set(tile, {ring.buffer(slot, index), slot});
  ring.set(Ring::OlderSlot, ring.get(Ring::NewestSlot));
  ring.set(Ring::HoldsOlder, ring.get(Ring::HoldsNewest));
  ring.set(Ring::NewestSlot, slot);
  ring.set(Ring::HoldsNewest, t.integer(1));
  ring.movePast(Ring::Full);
}

/// Each lane must fence its own loads, and then the lanes must meet.
static void lower(Thread &t, ReadsDoneOp) {
  fenceAsyncReads(t);
  NVVM::SyncWarpOp::create(t, t.integer(-1));
}

static void lower(Thread &t, RingReleaseOp op) {
  Ring ring(t, op.getRing());
  if (!ring.op.getRoles()) {
    NVVM::CpAsyncWaitGroupOp::create(t, 0);
    return t.barrier();
  }
  auto [slot, holds] = op.getKeep()
                           ? std::pair(Ring::OlderSlot, Ring::HoldsOlder)
                           : std::pair(Ring::NewestSlot, Ring::HoldsNewest);
  Value empty = ring.barrier(ring.get(slot), Ring::Empty),
        isHeld = t.compare(Compare::ne, ring.get(holds), 0);
  // A lane of each warp tells each block that may write the slot.
  Value lane = t.bitAnd(t.threadId(), kWarpSize - 1);
  Value tells = t.both(isHeld, t.compare(Compare::ule, lane, t.isPaired));
  if (t.isPaired)
    empty = t.ptx({.text = "mapa.shared::cluster.u32 $0, $1, $2;",
                   .results = {t.i32()},
                   .inputs = {empty, t.bitAnd(lane, 1)},
                   .isPure = true})[0];
  t.ptx({.text = llvm::formatv("mbarrier.arrive.shared::{0}.b64 _, [$0];",
                               t.isPaired ? "cluster" : "cta"),
         .inputs = {empty},
         .predicate = tells});
  ring.set(holds, t.integer(0));
}

bool lowerRing(Thread &t, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<RingOp, RingLeadOp, RingAcquireOp, RingCommitOp, RingWaitOp,
            ReadsDoneOp, RingReleaseOp>(
          [&](auto step) { return lower(t, step), true; })
      .Default(false);
}

} // namespace tile
