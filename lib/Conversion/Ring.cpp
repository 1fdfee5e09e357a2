// Rings, and the copies that their readers make themselves.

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

/// The bytes to read of a vector, of which `mask` keeps a prefix. Conditions on
/// the whole vector apply last, so that a tile's rows share the other work.
static Value getPrefixBytes(Thread &t, const Access &access,
                            ArrayRef<unsigned> registers) {
  Values ofEach = llvm::map_to_vector(registers, [&](unsigned reg) {
    return t.isWithin(t.spreadOf(access.ptr), reg);
  });
  Value ofAll;
  SetVector<Value> parts;
  if (access.mask)
    parts.insert(access.mask);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (auto both = parts[i].getDefiningOp<arith::AndIOp>()) {
      parts.insert_range(both->getOperands());
      continue;
    }
    Values own = llvm::map_to_vector(
        registers, [&](unsigned reg) { return t.get(parts[i], reg); });
    if (llvm::all_equal(own))
      ofAll = t.both(ofAll, own[0]);
    else
      for (auto [condition, part] : llvm::zip(ofEach, own))
        condition = t.both(condition, part);
  }
  Value size = t.integer(0);
  for (auto [i, condition] : llvm::enumerate(ofEach))
    size = t.select(
        condition,
        t.integer(static_cast<int64_t>(i + 1) * access.elementBytes()), size);
  return t.select(ofAll, size, t.integer(0));
}

/// By cp.async where that can give the same bytes, and else through registers.
static void lower(Thread &t, RingCopyOp op) {
  Ring ring(t, op.getRing());
  Access access{op, op.getPtr(), op.getMask()};
  const Spread &spread = t.spreadOf(op.getPtr());
  SharedLayout memory = getSharedLayout(getBufferType(ring.op, op.getBuffer()));
  SharedTile tile(t, memory,
                  ring.buffer(ring.get(Ring::FillSlot), op.getBuffer()), spread,
                  t.registerType(getPointeeType(op.getPtr().getType())));
  unsigned width = getAsyncWidth(op), bytes = width * memory.bytes;
  if (width == 0) {
    // The loads bound such a loop, so turning the tile to store it in vectors
    // gains nothing.
    Values loaded = loadRegisters(t, access, op.getOther(), "ld.global");
    return tile.write([&](unsigned reg) { return loaded[reg]; });
  }

  bool isUniform = Vectors::attachedTo(access).maskRun >= width &&
                   spread.shape[memory.inner] % width == 0;
  for (unsigned reg : spread.live) {
    Coordinates at = spread.layout.coordinates(reg);
    if (at[memory.inner] % width != 0)
      continue;
    Address from = getAddress(t, op.getPtr(), reg), to = tile.addressOf(at);
    Value mayWrite = tile.mayWrite(at);
    SmallVector<unsigned> registers;
    for (unsigned i = 0; i < width; ++i, ++at[memory.inner])
      registers.push_back(spread.layout.registerAt(at));
    Value size = isUniform ? t.select(isAccessed(t, access, reg),
                                      t.integer(bytes), t.integer(0))
                           : getPrefixBytes(t, access, registers);
    t.ptx({.text = llvm::formatv(
               "cp.async.{0}.shared.global {1}, {2}, {3}, $2;",
               bytes == 16 ? "cg" : "ca", to.text(0), from.text(1), bytes),
           .inputs = {to.base, from.base, size},
           .predicate = mayWrite});
  }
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
      .Case<RingOp, RingLeadOp, RingAcquireOp, RingCopyOp, RingCommitOp,
            RingWaitOp, ReadsDoneOp, RingReleaseOp>(
          [&](auto step) { return lower(t, step), true; })
      .Default(false);
}

} // namespace tile
