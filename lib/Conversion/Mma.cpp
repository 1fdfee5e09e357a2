// Products by multiply-adds and by mma.sync. Operands are read a step of the
// sum at a time, so that few are in registers at once.

#include "Mma.h"

using namespace mlir;

namespace tile {

StringRef getPtxTypeName(Type type) {
  Type element = isa<SharedType>(type)
                     ? cast<SharedType>(type).getTile().getElementType()
                     : getElementTypeOrSelf(type);
  if (element.isFloat(8))
    return isa<Float8E5M2Type>(element) ? "e5m2" : "e4m3";
  return element.isInteger() ? "s8"
         : element.isF32()   ? "tf32"
         : element.isF16()   ? "f16"
                             : "bf16";
}

MmaOperand::MmaOperand(Thread &t, MmaOp mma, Side side) : t(t), side(side) {
  value = side == Side::A ? mma.getA() : mma.getB();
  auto shared = dyn_cast<SharedType>(value.getType());
  Type element =
      getElementTypeOrSelf(shared ? shared.getTile() : value.getType());
  bytes = getElementBytes(element);
  const Layout &product = mma.getLayout().getValue();
  layout = mma.getUnit() == DotUnit::FMA
               ? getFmaOperandLayout(product, side, mma.getDepth())
               : getFragmentLayout(product, side, mma.getDepth(), bytes);
  if (!shared)
    return;
  Coordinates shape =
      getOperandShape(mma.getType().getShape(), side, mma.getDepth());
  auto order = llvm::to_vector(llvm::seq(static_cast<int32_t>(shape.size())));
  if (side == Side::A ? mma.getTransposeA() : mma.getTransposeB()) {
    std::swap(order.back(), order.end()[-2]);
    std::swap(shape.back(), shape.end()[-2]);
  }
  memory.emplace(t, getSharedLayout(shared), t.get(value),
                 Spread(layout.transposed(order), shape),
                 t.registerType(element));
}

Value MmaOperand::element(Coordinates product, int64_t k, unsigned next) {
  product.end()[side == Side::A ? -1 : -2] = k;
  unsigned reg = layout.registerAt(product) + next;
  return memory ? memory->read(reg) : t.get(value, reg);
}

Values MmaOperand::fragment(Shape product, int64_t k) {
  unsigned count = (side == Side::A ? 16 : 8) / bytes;
  return t.pack(llvm::map_to_vector(llvm::seq(count), [&](unsigned next) {
    return element(Coordinates(product), k, next);
  }));
}

bool lowerMma(Thread &t, Operation *op) {
  auto mma = dyn_cast<MmaOp>(op);
  if (!mma || mma.getUnit() == DotUnit::WGMMA)
    return false;
  const Spread &spread = t.spreadOf(mma);
  MmaOperand a(t, mma, Side::A), b(t, mma, Side::B);
  Values acc = t.getAll(mma.getAcc());
  if (mma.getUnit() == DotUnit::FMA) {
    for (int64_t k = 0; k < mma.getDepth(); ++k)
      for (unsigned reg : spread.live) {
        Coordinates at = spread.layout.coordinates(reg);
        Value left = a.element(at, k);
        acc[reg] = LLVM::FMAOp::create(t, left, b.element(at, k), acc[reg]);
      }
    t.set(mma, acc);
    return true;
  }

  Type sum = t.registerType(mma.getType());
  int64_t step = kMmaDepthBytes / a.bytes;
  std::string text = llvm::formatv(
      "mma.sync.aligned.m16n8k{0}.row.col.{1}.{2}.{3}.{1} {4}, {5}, {6}, {4};",
      step, sum.isInteger() ? "s32" : "f32",
      getPtxTypeName(mma.getA().getType()),
      getPtxTypeName(mma.getB().getType()), operandList(0, 4),
      operandList(4, 4), operandList(8, 2));
  llvm::replace(acc, Value(), t.zero(sum));
  // The first two register bits number one instruction's four sums.
  for (int64_t k = 0; k < mma.getDepth(); k += step)
    for (unsigned reg : llvm::make_filter_range(
             spread.live, [](unsigned reg) { return reg % 4 == 0; })) {
      Coordinates at = spread.layout.coordinates(reg);
      Values inputs = a.fragment(at, k);
      inputs.append(b.fragment(at, k));
      llvm::copy(t.ptx({text, {}, inputs, Values(ArrayRef(acc).slice(reg, 4))}),
                 acc.begin() + reg);
    }
  t.set(mma, acc);
  return true;
}

} // namespace tile
