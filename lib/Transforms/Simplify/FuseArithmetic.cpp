// One walk tries both operands of each sum, the left one first. A
// multiplication becomes an fma, with one input negated if the sum subtracts. A
// dot that starts from zero moves down to the sum, and takes the other operand
// as its `acc`. Before that, two constant factors become one where a
// program cannot tell.

#include "../Common/TileBuilder.h"
#include "../Common/Uses.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_FUSEARITHMETIC
#include "tile/Transforms/Passes.h.inc"

/// The sum with operand `side` fused in, if that is a product used only here.
static Value fuse(Operation *sum, unsigned side, bool mayRoundOnce) {
  Operation *product = sum->getOperand(side).getDefiningOp();
  if (!product || !product->hasOneUse() ||
      product->getBlock() != sum->getBlock())
    return {};
  TileBuilder b(sum);
  Value addend = sum->getOperand(1 - side);
  bool subtracts = isa<arith::SubFOp>(sum);
  if (auto dot = dyn_cast<DotOp>(product)) {
    if (subtracts || !(matchPattern(dot.getAcc(), m_Zero()) ||
                       matchPattern(dot.getAcc(), m_AnyZeroFloat())))
      return {};
    // A limit beyond the dot's own depth would let the addend into the short
    // accumulator.
    if (std::optional<uint32_t> limit = dot.getImpreciseDepth())
      dot.setImpreciseDepth(
          std::min<int64_t>(*limit, dot.getA().getType().getShape().back()));
    dot->moveBefore(sum);
    dot.getAccMutable().assign(addend);
    return dot;
  }
  if (!isa<arith::MulFOp>(product) || !mayRoundOnce)
    return {};
  Value factor = product->getOperand(1);
  if (subtracts) {
    Value &negated = side == 0 ? addend : factor;
    negated = b.createOrFold<arith::NegFOp>(negated);
  }
  return math::FmaOp::create(b, product->getOperand(0), factor, addend);
}

/// The use of `x * a` in `product`, which is `x * a * b`, or the same with
/// minus infinity for the elements that are masked in between.
static OpOperand &findInnerProduct(arith::MulFOp product) {
  auto masked = product.getLhs().getDefiningOp<arith::SelectOp>();
  return masked && masked->hasOneUse() &&
                 matchPattern(masked.getFalseValue(), m_NegInfFloat())
             ? masked.getTrueValueMutable()
             : product.getLhsMutable();
}

/// Whether nothing sees `value` but an exp2, perhaps after a subtraction.
static bool isOnlyExponent(Value value) {
  if (!value.hasOneUse())
    return false;
  Operation *user = *value.user_begin();
  return isa<arith::SubFOp>(user)
             ? isOnlyExponent(user->getResult(0))
             : isa<math::Exp2Op>(user) && getElementTypeOrSelf(value).isF32();
}

/// Makes `x * a * b` one multiplication. That rounds `a * b` in place of
/// `x * a`, and so is as accurate, but a program may count on the very result.
/// It cannot for an exponent, since exp2 is approximate. Nor can it tell if `a`
/// is a power of two below 1, unless `x * a` is subnormal and `b` is large.
static void mergeFactors(arith::MulFOp outer) {
  OpOperand &use = findInnerProduct(outer);
  auto inner = use.get().getDefiningOp<arith::MulFOp>();
  APFloat a(0.0), b(0.0);
  if (!inner || !inner->hasOneUse() ||
      !matchPattern(inner.getRhs(), m_ConstantFloat(&a)) ||
      !matchPattern(outer.getRhs(), m_ConstantFloat(&b)) || !a.isNormal() ||
      a.isNegative() || !(a * b).isNormal())
    return;
  bool isExact =
      a.getExactLog2() != INT_MIN && a.getExactLog2() < 0 && ilogb(b) <= 0;
  if (!isExact && !isOnlyExponent(outer))
    return;
  TileBuilder builder(outer);
  Value both = arith::ConstantOp::create(
      builder, builder.getFloatAttr(getElementTypeOrSelf(outer), a * b));
  use.set(inner.getLhs());
  outer.getRhsMutable().assign(builder.spread(both, getShape(outer.getType())));
}

namespace {
struct FuseArithmetic : impl::FuseArithmeticBase<FuseArithmetic> {
  void runOnOperation() override {
    bool mayRoundOnce = !getOperation()->hasAttr(attr::kNoFma);
    if (mayRoundOnce)
      getOperation().walk(mergeFactors);
    getOperation().walk([&](Operation *op) {
      if (!isa<arith::AddFOp, arith::SubFOp, arith::AddIOp>(op))
        return;
      for (unsigned side : {0, 1})
        if (Value fused = fuse(op, side, mayRoundOnce)) {
          op->getResult(0).replaceAllUsesWith(fused);
          return op->erase();
        }
    });
    eraseDeadOps(getOperation());
  }
};
} // namespace
} // namespace tile
