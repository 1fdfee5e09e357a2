// Integer division, which has a result for every divisor.

#include "Lowerings.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tile {

static bool isSigned(Operation *op) {
  return !isa<arith::DivUIOp, arith::RemUIOp>(op) &&
         !getElementTypeOrSelf(op->getResult(0)).isInteger(1);
}

/// LLVM takes it that no division is by zero or overflows, and deletes a mask
/// that tests for either. So 1 stands in for a divisor of 0, or a signed -1.
static Value makeSafe(Thread &t, Operation *op, Value divisor) {
  Value one = t.integer(1, divisor.getType());
  if (std::optional<int64_t> fixed = Emitter::asConstant(divisor))
    return fixed == 0 || (isSigned(op) && fixed == -1) ? one : divisor;
  Value isUnsafe = isSigned(op) ? t.compare(Compare::ule, t.add(divisor, 1), 1)
                                : t.compare(Compare::eq, divisor, 0);
  return t.select(isUnsafe, one, divisor);
}

static Value negateIf(Thread &t, Value signs, Value value) {
  return t.select(t.compare(Compare::slt, signs, 0),
                  t.sub(t.zero(value.getType()), value), value);
}

static Value getMagnitude(Thread &t, Operation *op, Value value) {
  return isSigned(op) ? negateIf(t, value, value) : value;
}

void prepareDivisions(Thread &t, scf::ForOp loop) {
  loop.walk([&](Operation *op) {
    if (!isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(
            op) ||
        !op->getResult(0).getType().isInteger(32) || t.reciprocals.contains(op))
      return;
    Value divisor = op->getOperand(1);
    if (loop.isDefinedOutsideOfLoop(divisor) &&
        !matchPattern(divisor, m_Constant()) &&
        !isa<scf::ForOp>(op->getParentOp()))
      t.reciprocals[op] = LLVM::UDivOp::create(
          t, t.integer(-1),
          getMagnitude(t, op, makeSafe(t, op, t.get(divisor))));
  });
}

/// The product with the reciprocal is the quotient, or one less.
static Value divideByReciprocal(Thread &t, Operation *op, Value a, Value safe) {
  Value dividend = getMagnitude(t, op, a), divisor = getMagnitude(t, op, safe);
  Value estimate =
      t.resize(t.shiftRight(t.mul(t.resize(dividend, t.i64()),
                                  t.resize(t.reciprocals.at(op), t.i64())),
                            32),
               t.i32());
  Value isShort = t.compare(Compare::uge,
                            t.sub(dividend, t.mul(estimate, divisor)), divisor);
  Value quotient = t.add(estimate, t.resize(isShort, t.i32()));
  return isSigned(op) ? negateIf(t, t.bitXor(a, safe), quotient) : quotient;
}

/// For a divisor of 0 or -1 this is the product, which wraps.
static Value getQuotient(Thread &t, Operation *op, Value a, Value b) {
  if (a.getType().isInteger(1))
    return t.bitAnd(a, b);
  Value safe = makeSafe(t, op, b);
  Value result = t.reciprocals.contains(op) ? divideByReciprocal(t, op, a, safe)
                 : isSigned(op) ? Value(LLVM::SDivOp::create(t, a, safe))
                                : LLVM::UDivOp::create(t, a, safe);
  if (safe == b)
    return result;
  return t.mul(result, t.select(t.compare(Compare::eq, safe, 1), b,
                                t.integer(1, a.getType())));
}

/// `x % 0` is x, so that x is always `x // y * y + x % y`.
static Value getRemainder(Thread &t, Operation *op, Value a, Value b) {
  if (t.reciprocals.contains(op))
    return t.sub(a, t.mul(getQuotient(t, op, a, b), b));
  Value safe = makeSafe(t, op, b);
  Value result = isSigned(op) ? Value(LLVM::SRemOp::create(t, a, safe))
                              : LLVM::URemOp::create(t, a, safe);
  return safe == b ? result : t.select(t.compare(Compare::eq, b, 0), a, result);
}

Value divideIntegers(Thread &t, Operation *op, Value a, Value b) {
  if (isa<arith::RemSIOp, arith::RemUIOp>(op))
    return getRemainder(t, op, a, b);
  Value truncated = getQuotient(t, op, a, b);
  if (!isa<arith::CeilDivSIOp, arith::FloorDivSIOp>(op))
    return truncated;
  bool up = isa<arith::CeilDivSIOp>(op);
  Value rest = t.sub(a, t.mul(truncated, b));
  Value moves = t.both(
      t.both(t.compare(Compare::ne, rest, 0), t.compare(Compare::ne, b, 0)),
      t.compare(up ? Compare::sge : Compare::slt, t.bitXor(rest, b), 0));
  return t.select(moves, t.add(truncated, up ? 1 : -1), truncated);
}

} // namespace tile
