// Which program a block runs.

#include "Lowerings.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Dialect/Hints.h"

using namespace mlir;

namespace tile {

/// A band of 2^this programs is about what the GPU runs at once. A longer one
/// would crowd the cache with what its rows load.
constexpr int64_t kBandBits = 8;

template <typename X, typename Y, typename Z>
static Value readAxis(Thread &t, unsigned axis) {
  if (axis == 0)
    return X::create(t, t.i32());
  return axis == 1 ? Value(Y::create(t, t.i32())) : Z::create(t, t.i32());
}

static Value countPrograms(Thread &t, unsigned axis) {
  if (t.kernel->hasAttr(attr::kPersistent))
    return t.function.getArguments().take_back(3)[axis];
  return readAxis<NVVM::GridDimXOp, NVVM::GridDimYOp, NVVM::GridDimZOp>(t,
                                                                        axis);
}

static Value readBlockId(Thread &t, unsigned axis) {
  return readAxis<NVVM::BlockIdXOp, NVVM::BlockIdYOp, NVVM::BlockIdZOp>(t,
                                                                        axis);
}

/// The id along axis 0 or 1, if blocks go through each band of the grid's rows
/// column by column, from the end that `trend` says is longer. A band's height
/// is a power of two, since ptxas keeps no quotient in a uniform register. The
/// last band matters most, so the rows that are left over come first.
static Value getIdInBands(Thread &t, unsigned axis, int64_t trend) {
  auto countBits = [&](Value value) {
    return t.sub(t.integer(32),
                 LLVM::CountLeadingZerosOp::create(t, t.i32(), value, false));
  };
  Value width = countPrograms(t, 0), lastColumn = t.add(width, -1),
        rows = countPrograms(t, 1), row = readBlockId(t, 1);
  auto lowBits = [&](Value value, Value count) {
    return t.bitAnd(value,
                    t.add(LLVM::ShlOp::create(t, t.integer(1), count), -1));
  };
  Value fullBits = LLVM::SMinOp::create(
      t, t.add(countBits(rows), -1),
      LLVM::SMaxOp::create(
          t, t.sub(t.integer(kBandBits), countBits(lastColumn)), t.integer(0)));
  Value isLeftOver = t.compare(Compare::ult, row, lowBits(rows, fullBits)),
        bits = t.select(isLeftOver, t.integer(0), fullBits);
  Value within = lowBits(t.sub(row, rows), bits),
        place = t.add(t.mul(within, width), readBlockId(t, 0));
  if (axis == 1)
    return t.add(t.sub(row, within), lowBits(place, bits));
  Value column = LLVM::LShrOp::create(t, place, bits);
  return trend > 0 ? t.sub(lastColumn, column) : column;
}

static Value readProgramId(Thread &t, ProgramIdOp op) {
  if (int64_t trend = getIntAttr(t.kernel, attr::kLengthTrend);
      trend && op.getAxis() < 2)
    return getIdInBands(t, op.getAxis(), trend);
  Value id = readBlockId(t, op.getAxis());
  if (int64_t most = getIntAttr(op, attr::kMostPrograms))
    id.getDefiningOp()->setAttr(
        "range", LLVM::ConstantRangeAttr::get(t.getContext(), 32, 0, most));
  return id;
}

bool lowerProgramId(Thread &t, Operation *op) {
  if (auto block = dyn_cast<BlockOp>(op)) {
    t.set(block.getId(), {readBlockId(t, 0)});
    t.set(block.getCount(), {NVVM::GridDimXOp::create(t, t.i32())});
  } else if (auto id = dyn_cast<ProgramIdOp>(op)) {
    t.setLazily(id, [&t, id](unsigned) { return readProgramId(t, id); });
  } else if (auto count = dyn_cast<NumProgramsOp>(op)) {
    t.setLazily(count, [&t, axis = count.getAxis()](unsigned) {
      return countPrograms(t, axis);
    });
  } else {
    return false;
  }
  return true;
}

} // namespace tile
