// Conversions between float types. fp8 saturates to its largest finite number.

#include "Lowerings.h"

using namespace mlir;

namespace tile {

static Value convert(Thread &t, const Twine &text, Type type, Value value) {
  return t.ptx({.text = text.str(),
                .results = {type},
                .inputs = {value},
                .isPure = true})[0];
}

static Value byteToHalf(Thread &t, Value byte, bool isE5M2) {
  Value bits = t.resize(byte, t.getI16Type());
  if (isE5M2)
    return t.bitcast(t.mul(bits, 256), t.getF16Type());
  if (t.target.hasFp8()) {
    Value pair = convert(t, "cvt.rn.f16x2.e4m3x2 $0, $1;", t.i32(), bits);
    return t.bitcast(t.resize(pair, t.getI16Type()), t.getF16Type());
  }
  // With the fields in place, only the exponent's bias is wrong, by 8.
  Value magnitude = t.bitAnd(bits, 0x7F);
  Value moved =
      t.bitOr(t.mul(magnitude, 128), t.mul(t.bitAnd(bits, 0x80), 256));
  moved = t.select(t.compare(Compare::eq, magnitude, 0x7F),
                   t.integer(0x7FFF, bits.getType()), moved);
  return LLVM::FMulOp::create(t, t.bitcast(moved, t.getF16Type()),
                              t.number(256, t.getF16Type()));
}

Value widenFloat(Thread &t, Value value, Type from, Type to) {
  if (from.isFloat(8))
    value = byteToHalf(t, value, isa<Float8E5M2Type>(from));
  if (value.getType() == to)
    return value;
  if (to.isBF16())
    return LLVM::FPTruncOp::create(
        t, to, LLVM::FPExtOp::create(t, t.getF32Type(), value));
  return LLVM::FPExtOp::create(t, to, value);
}

bool widensWords(Thread &t, Operation *op) {
  Type from = getElementTypeOrSelf(op->getOperand(0)),
       to = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::SIToFPOp>(op))
    return from.isInteger(8) && (to.isF16() || to.isBF16());
  return isa<arith::ExtFOp>(op) && isa<Float8E4M3FNType>(from) && to.isF16() &&
         t.target.hasFp8();
}

/// Two signed bytes of `word`, without the slow converter. The last bits of
/// 1024 in f16, and of 128 in bf16, count ones. A byte is that number with its
/// low seven bits, less that number with its sign bit.
static Value bytesToHalves(Thread &t, Value word, bool isUpper, Type to) {
  Value apart = convert(
      t, Twine("prmt.b32 $0, $1, 0, ") + (isUpper ? "0x4342;" : "0x4140;"),
      t.i32(), word);
  auto withBits = [&](StringRef mask) {
    Value bits =
        convert(t,
                "lop3.b32 $0, $1, " + mask +
                    (to.isF16() ? ", 0x64006400" : ", 0x43004300") + ", 0xEA;",
                t.i32(), apart);
    return t.bitcast(bits, VectorType::get(2, to));
  };
  Value low = withBits("0x007F007F"), sign = withBits("0x00800080");
  return t.bitcast(LLVM::FSubOp::create(t, low, sign), t.i32());
}

Values widenWord(Thread &t, Operation *op, const Values &bytes) {
  Type to = getElementTypeOrSelf(op->getResult(0));
  Value word = t.pack(bytes)[0];
  Values pairs;
  for (bool isUpper : {false, true})
    pairs.push_back(isa<arith::SIToFPOp>(op)
                        ? bytesToHalves(t, word, isUpper, to)
                        : convert(t, "cvt.rn.f16x2.e4m3x2 $0, $1;", t.i32(),
                                  t.resize(t.shiftRight(word, isUpper ? 16 : 0),
                                           t.getI16Type())));
  return t.unpack(pairs, to, bytes.size());
}

static Value floatToByte(Thread &t, Value value, FloatType to,
                         bool towardZero) {
  if (t.target.hasFp8() && !towardZero) {
    StringRef format = isa<Float8E5M2Type>(to) ? "e5m2" : "e4m3";
    return t.resize(convert(t,
                            "cvt.rn.satfinite." + format + "x2.f32 $0, $1, $1;",
                            t.getI16Type(), value),
                    t.getI8Type());
  }
  const llvm::fltSemantics &format = to.getFloatSemantics();
  int leastExponent = APFloat::semanticsMinExponent(format);
  unsigned fractionBits = to.getFPMantissaWidth() - 1,
           dropped = 23 - fractionBits;
  Type f32 = value.getType();
  Value size = LLVM::MinNumOp::create(
      t, LLVM::FAbsOp::create(t, value),
      t.number(APFloat::getLargest(format).convertToDouble(), f32));
  Value bits = t.bitcast(size, t.i32());
  if (!towardZero)
    bits = t.add(t.add(bits, (1 << (dropped - 1)) - 1),
                 t.bitAnd(t.shiftRight(bits, dropped), 1));
  Value normal = t.add(t.shiftRight(bits, dropped),
                       -(int64_t{126 + leastExponent} << fractionBits));
  // A subnormal is a count of the smallest step.
  Value steps = LLVM::FMulOp::create(
      t, size,
      t.number(std::ldexp(1.0, static_cast<int>(fractionBits) - leastExponent),
               f32));
  Value subnormal = convert(
      t, towardZero ? "cvt.rzi.s32.f32 $0, $1;" : "cvt.rni.s32.f32 $0, $1;",
      t.i32(), steps);
  Value isSubnormal =
      LLVM::FCmpOp::create(t, LLVM::FCmpPredicate::olt, size,
                           t.number(std::ldexp(1.0, leastExponent), f32));
  Value sign = t.bitAnd(t.shiftRight(t.bitcast(value, t.i32()), 24), 0x80);
  Value isNaN = LLVM::FCmpOp::create(t, LLVM::FCmpPredicate::uno, value, value);
  return t.resize(
      t.select(isNaN, t.integer(0x7F),
               t.bitOr(t.select(isSubnormal, subnormal, normal), sign)),
      t.getI8Type());
}

/// An f32 that rounds further as the f64 would: cut off, and odd if inexact.
static Value roundToOdd(Thread &t, Value wide) {
  Value cut = convert(t, "cvt.rz.f32.f64 $0, $1;", t.getF32Type(), wide);
  Value isInexact =
      LLVM::FCmpOp::create(t, LLVM::FCmpPredicate::one,
                           LLVM::FPExtOp::create(t, wide.getType(), cut), wide);
  return t.bitcast(
      t.bitOr(t.bitcast(cut, t.i32()), t.resize(isInexact, t.i32())),
      cut.getType());
}

Value narrowFloat(Thread &t, Value value, Type to, bool towardZero) {
  if (!towardZero && !to.isFloat(8)) {
    // LLVM would narrow before it selects, and so could not narrow in pairs.
    if (value.getDefiningOp<LLVM::SelectOp>() && value.getType().isF32())
      value = LLVM::CallIntrinsicOp::create(
                  t, value.getType(), t.getStringAttr("llvm.arithmetic.fence"),
                  value)
                  .getResult(0);
    return LLVM::FPTruncOp::create(t, to, value);
  }
  if (to.isF32())
    return convert(t, "cvt.rz.f32.f64 $0, $1;", to, value);
  value = value.getType().isF64()
              ? roundToOdd(t, value)
              : widenFloat(t, value, value.getType(), t.getF32Type());
  if (to.isFloat(8))
    return floatToByte(t, value, cast<FloatType>(to), towardZero);
  return t.bitcast(
      convert(t,
              to.isF16() ? "cvt.rz.f16.f32 $0, $1;" : "cvt.rz.bf16.f32 $0, $1;",
              t.getI16Type(), value),
      to);
}

} // namespace tile
