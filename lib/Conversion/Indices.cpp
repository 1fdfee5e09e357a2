// Constants and indices, and the ops that only rename a thread's registers.

#include "Lowerings.h"

#include "tile/Dialect/Hints.h"

using namespace mlir;

namespace tile {

std::optional<unsigned> findInSource(Thread &t, Operation *op, unsigned reg) {
  Value source = op->getOperand(0), result = op->getResult(0);
  const Spread &from = t.spreadOf(source), &to = t.spreadOf(result);
  Coordinates at = to.layout.coordinates(reg), there = at;
  if (isa<ReshapeOp>(op)) {
    Layout bits{to.layout.rank, {}, {}};
    bits.cover(to.shape, axisOrder(bits.rank, 0));
    there =
        bits.reshaped(to.shape, from.shape).coordinates(bits.registerAt(at));
  } else if (auto transpose = dyn_cast<TransposeOp>(op)) {
    for (auto [axis, origin] : llvm::enumerate(transpose.getOrder()))
      there[origin] = at[axis];
  } else if (auto slice = dyn_cast<ExtractSliceOp>(op)) {
    there = getBitSliceOffsets(slice).value_or(at);
    for (auto [axis, stride] : llvm::enumerate(slice.getStrides()))
      there[axis] += at[axis] * stride;
  } else if (isa<BroadcastOp>(op)) {
    for (auto [coordinate, extent] : llvm::zip(there, from.shape))
      coordinate = extent == 1 ? 0 : coordinate;
  }
  return from.find(there);
}

static Value makeViewRegister(Thread &t, Operation *op, unsigned reg) {
  std::optional<unsigned> found = findInSource(t, op, reg);
  Value source = op->getOperand(0);
  Value none = t.zero(t.registerType(source.getType()));
  if (!found)
    return none;
  Value value = t.get(source, *found);
  if (!isa<PadOp>(op))
    return value;
  const Layout &layout = t.spreadOf(op->getResult(0)).layout;
  return t.select(
      t.isWithin(layout, layout.coordinates(reg), getShape(source.getType())),
      value, none);
}

/// The value, less the low bits that are promised to be zero.
static Value roundDown(Thread &t, MultipleOfOp promise) {
  Value value = t.get(promise.getSource());
  APInt kept = APInt::getAllOnes(value.getType().getIntOrFloatBitWidth());
  kept.clearLowBits(std::min<unsigned>(llvm::countr_zero(promise.getFactor()),
                                       kept.getBitWidth()));
  return t.bitAnd(value, kept.getSExtValue());
}

bool lowerIndexOrRearrangement(Thread &t, Operation *op) {
  if (auto junk = dyn_cast<JunkOp>(op)) {
    t.unflatten(junk.getResult(), t.flatJunk(junk));
    return true;
  }
  Thread::Maker make;
  if (isRearrangement(op))
    make = [&t, op](unsigned reg) { return makeViewRegister(t, op, reg); };
  // A load that runs ahead must not trip over a false promise before the assert
  // has reported it.
  else if (isa<MultipleOfOp>(op) && op->hasAttr(attr::kChecked))
    make = [&t, op](unsigned) { return roundDown(t, cast<MultipleOfOp>(op)); };
  else if (isa<SplatOp, MultipleOfOp, NonNegativeOp>(op))
    make = [&t, op](unsigned) { return t.get(op->getOperand(0)); };
  else if (auto range = dyn_cast<ArangeOp>(op))
    make = [&t, &layout = t.spreadOf(range).layout,
            start = range.getStartAttr().getInt()](unsigned reg) {
      return t.add(t.coordinate(layout, 0), start + layout.coordinates(reg)[0]);
    };
  else if (auto constant = dyn_cast<arith::ConstantOp>(op))
    make = [&t, value = constant.getValue()](unsigned) {
      auto tile = dyn_cast<DenseElementsAttr>(value);
      return t.constant(tile ? cast<TypedAttr>(*tile.value_begin<Attribute>())
                             : value);
    };
  else
    return false;
  t.setLazily(op->getResult(0), make);
  return true;
}

} // namespace tile
