// The copies by which a ring's readers fill it themselves: by cp.async where
// that can give the same bytes, and else through registers.

#include "Ring.h"
#include "VectorAccess.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace tile {

/// With fewer vectors, a vote and a branch cost more than they save.
constexpr size_t kFewestForBranch = 4;

/// The masks whose conjunction is `mask`. Each usually varies along one axis,
/// so many vectors have its registers in common.
static SmallVector<Value> getFactors(Value mask) {
  SetVector<Value> parts;
  if (mask)
    parts.insert(mask);
  for (size_t i = 0; i < parts.size(); ++i)
    if (auto both = parts[i].getDefiningOp<arith::AndIOp>())
      parts.insert_range(both->getOperands());
  return llvm::filter_to_vector(
      parts, [](Value part) { return !part.getDefiningOp<arith::AndIOp>(); });
}

/// The bytes to read of a vector, of which the mask keeps a prefix. Conditions
/// on the whole vector apply last, so that a tile's rows share the other work.
static Value getPrefixBytes(Thread &t, const Access &access,
                            const VectorRegisters &vector) {
  Values ofEach = llvm::map_to_vector(vector, [&](unsigned reg) {
    return t.isWithin(t.spreadOf(access.ptr), reg);
  });
  Value ofAll;
  for (Value factor : getFactors(access.mask)) {
    Values own = llvm::map_to_vector(
        vector, [&](unsigned reg) { return t.get(factor, reg); });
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

/// Whether this warp reads all of `vectors` to their ends. Each factor is
/// tested by itself, so that those which the loop does not change can leave it.
static Value areWhole(Thread &t, const Access &access,
                      ArrayRef<VectorRegisters> vectors) {
  Value whole;
  for (const VectorRegisters &vector : vectors)
    whole = t.both(whole, t.isWithin(t.spreadOf(access.ptr), vector.back()));
  for (Value factor : getFactors(access.mask)) {
    SetVector<Value> conditions;
    for (const VectorRegisters &vector : vectors)
      conditions.insert(t.get(factor, vector.back()));
    Value all;
    for (Value condition : conditions)
      all = t.both(all, condition);
    whole = t.both(whole, all);
  }
  return NVVM::VoteSyncOp::create(t, t.getI1Type(), t.integer(-1), whole,
                                  NVVM::VoteSyncKind::all);
}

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

  SmallVector<VectorRegisters> vectors =
      groupIntoVectors(spread, memory.inner, width);
  auto copyAll = [&](function_ref<Value(const VectorRegisters &)> countBytes) {
    for (const VectorRegisters &vector : vectors) {
      Coordinates at = spread.layout.coordinates(vector[0]);
      Address from = getAddress(t, op.getPtr(), vector[0]),
              to = tile.addressOf(at);
      Value mayWrite = tile.mayWrite(at);
      t.ptx({.text = llvm::formatv(
                 "cp.async.{0}.shared.global {1}, {2}, {3}, $2;",
                 bytes == 16 ? "cg" : "ca", to.text(0), from.text(1), bytes),
             .inputs = {to.base, from.base, countBytes(vector)},
             .predicate = mayWrite});
    }
  };
  if (Vectors::attachedTo(access).maskRun >= width &&
      spread.shape[memory.inner] % width == 0)
    return copyAll([&](const VectorRegisters &vector) {
      return t.select(isAccessed(t, access, vector[0]), t.integer(bytes),
                      t.integer(0));
    });

  // A vector that may be cut short costs eight more instructions, so only the
  // warps at the mask's edge should pay for it.
  auto copyPrefixes = [&] {
    copyAll([&](const VectorRegisters &vector) {
      return getPrefixBytes(t, access, vector);
    });
  };
  if (!access.mask || vectors.size() < kFewestForBranch)
    return copyPrefixes();
  Value whole = areWhole(t, access, vectors);
  t.when(whole, [&] {
    copyAll([&](const VectorRegisters &) { return t.integer(bytes); });
  });
  t.when(t.bitXor(whole, 1), copyPrefixes);
}

bool lowerRingCopy(Thread &t, Operation *op) {
  auto copy = dyn_cast<RingCopyOp>(op);
  return copy && (lower(t, copy), true);
}

} // namespace tile
