// Arithmetic, one register at a time.

#include "Lowerings.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/Floats.h"

using namespace mlir;

namespace tile {

namespace {
/// One element's worth of an op.
struct Step {
  Thread &t;
  Operation *op;
  unsigned resultIndex;
  Type type;
  Values in;

  template <typename LLVMOp>
  auto as() const {
    return [this](auto) -> Value { return LLVMOp::create(t, type, in); };
  }
  bool isApproximate() const { return tile::isApproximate(op); }
  bool flushes() const { return !t.kernel->hasAttr(attr::kKeepSubnormals); }
  Value instruction(StringRef opcode, const Values &operands) const {
    return t.ptx(
        {.text = (opcode + (operands.size() == 1 ? " $0, $1;" : " $0, $1, $2;"))
                     .str(),
         .results = {type},
         .inputs = operands,
         .isPure = true})[0];
  }
  /// An f32 instruction that flushes subnormals, unless the kernel keeps them.
  Value flushing(StringRef name, StringRef types = ".f32") const {
    return instruction((name + (flushes() ? ".ftz" : "") + types).str(), in);
  }
  Value call(StringRef symbol, Type result, const Values &arguments) const;
  Value library(StringRef name) const;
  Value toInteger(Type source, bool isSigned) const;
  Value multiplyWide(bool isSigned) const;
  template <typename LLVMOp>
  Value shift() const;
  Value integer() const;
  Value floating() const;
};
} // namespace

Value Step::call(StringRef symbol, Type result, const Values &arguments) const {
  // One instruction, for which a kernel should not need libdevice.
  if (symbol == "__nv_sqrtf" && result.isF32() && arguments.size() == 1 &&
      arguments[0].getType().isF32())
    return flushing("sqrt.rn");
  // fmod is the operator `%`, which is exact.
  bool keeps = !flushes() || symbol == "__nv_fmodf";
  return t.call((symbol + (keeps ? kKeepsSubnormalsSuffix : "")).str(), result,
                arguments);
}

/// libdevice has f32 and f64 forms; narrower floats go through f32.
Value Step::library(StringRef name) const {
  Type working = type.isF64() ? type : t.getF32Type();
  Values arguments = llvm::map_to_vector(
      in, [&](Value value) { return widenFloat(t, value, type, working); });
  Value result = call(("__nv_" + name + (type.isF64() ? "" : "f")).str(),
                      working, arguments);
  return working == type ? result : narrowFloat(t, result, type, false);
}

/// The instruction saturates, where LLVM's own conversion gives poison.
Value Step::toInteger(Type source, bool isSigned) const {
  unsigned bits = std::max(type.getIntOrFloatBitWidth(), 8U);
  Type working = source.isF64() ? source : t.getF32Type();
  Value result = t.ptx({.text = llvm::formatv("cvt.rzi.{0}{1}.f{2} $0, $1;",
                                              isSigned ? 's' : 'u', bits,
                                              working.getIntOrFloatBitWidth()),
                        .results = {t.getIntegerType(std::max(bits, 16U))},
                        .inputs = {widenFloat(t, in[0], source, working)},
                        .isPure = true})[0];
  return t.resize(result, type);
}

Value Step::multiplyWide(bool isSigned) const {
  unsigned bits = type.getIntOrFloatBitWidth();
  Type wide = t.getIntegerType(2 * bits);
  auto extend = [&](Value value) -> Value {
    return isSigned ? Value(LLVM::SExtOp::create(t, wide, value))
                    : LLVM::ZExtOp::create(t, wide, value);
  };
  if (resultIndex == 0)
    return t.mul(in[0], in[1]);
  return LLVM::TruncOp::create(
      t, type,
      t.shiftRight(LLVM::MulOp::create(t, extend(in[0]), extend(in[1])), bits));
}

/// A count out of range shifts every bit out, where LLVM would give poison.
template <typename LLVMOp>
Value Step::shift() const {
  int64_t last = type.getIntOrFloatBitWidth() - 1;
  if (std::optional<int64_t> count = Emitter::asConstant(in[1]);
      count && *count >= 0 && *count <= last)
    return LLVMOp::create(t, type, in);
  if (std::is_same_v<LLVMOp, LLVM::AShrOp>)
    return LLVMOp::create(
        t, in[0], LLVM::UMinOp::create(t, in[1], t.integer(last, type)));
  Value isInRange = t.compare(Compare::ule, in[1], last);
  // LLVM makes one clamping shift of this, but PTX's counts have only 32 bits.
  Value count = type.isInteger(64) ? t.bitAnd(in[1], last) : in[1];
  return t.select(isInRange, LLVMOp::create(t, in[0], count), t.zero(type));
}

Value Step::integer() const {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::AddIOp) { return t.add(in[0], in[1]); })
      .Case([&](arith::SubIOp) { return t.sub(in[0], in[1]); })
      .Case([&](arith::MulIOp) { return t.mul(in[0], in[1]); })
      .Case([&](arith::AndIOp) { return t.bitAnd(in[0], in[1]); })
      .Case([&](arith::OrIOp) { return t.bitOr(in[0], in[1]); })
      .Case([&](arith::XOrIOp) { return t.bitXor(in[0], in[1]); })
      .Case([&](arith::ShLIOp) { return shift<LLVM::ShlOp>(); })
      .Case([&](arith::ShRSIOp) { return shift<LLVM::AShrOp>(); })
      .Case([&](arith::ShRUIOp) { return shift<LLVM::LShrOp>(); })
      .Case<arith::MinSIOp>(as<LLVM::SMinOp>())
      .Case<arith::MaxSIOp>(as<LLVM::SMaxOp>())
      .Case<arith::MinUIOp>(as<LLVM::UMinOp>())
      .Case<arith::MaxUIOp>(as<LLVM::UMaxOp>())
      .Case<math::CtPopOp>(as<LLVM::CtPopOp>())
      .Case([&](math::AbsIOp) {
        return LLVM::AbsOp::create(t, type, in[0], false);
      })
      .Case([&](math::CountLeadingZerosOp) {
        return LLVM::CountLeadingZerosOp::create(t, type, in[0], false);
      })
      .Case([&](math::CountTrailingZerosOp) {
        return LLVM::CountTrailingZerosOp::create(t, type, in[0], false);
      })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
            arith::CeilDivSIOp, arith::FloorDivSIOp>(
          [&](auto) { return divideIntegers(t, op, in[0], in[1]); })
      .Case([&](arith::MulSIExtendedOp) { return multiplyWide(true); })
      .Case([&](arith::MulUIExtendedOp) { return multiplyWide(false); })
      .Case([&](arith::ExtSIOp) { return t.resize(in[0], type, true); })
      .Case<arith::ExtUIOp, arith::TruncIOp>(
          [&](auto) { return t.resize(in[0], type); })
      .Case<arith::BitcastOp, PointerCastOp, WrappedOp>(
          [&](auto) { return t.bitcast(in[0], type); })
      .Case([&](arith::SelectOp) { return t.select(in[0], in[1], in[2]); })
      .Case([&](MaskOp) { return t.compare(Compare::slt, in[0], in[1]); })
      .Case([&](arith::CmpIOp
                    compare) { // The two dialects number predicates alike.
        return t.compare(static_cast<Compare>(compare.getPredicate()), in[0],
                         in[1]);
      })
      .Case([&](OffsetOp offset) {
        return t.add(in[0],
                     t.mul(t.resize(in[1], t.i64(), true),
                           getElementBytes(getPointeeType(offset.getType()))));
      })
      .Default(Value());
}

/// Whether `value` is an exponential that is only added to constants which
/// swallow a subnormal, as in a sigmoid. Flushing it saves three instructions.
static bool isSwallowedExp(Value value) {
  return value.getDefiningOp<math::ExpOp>() &&
         llvm::all_of(value.getUses(), [](OpOperand &use) {
           Operation *sum = use.getOwner();
           APFloat other(0.0F);
           return isa<arith::AddFOp, arith::SubFOp>(sum) &&
                  matchPattern(sum->getOperand(1 - use.getOperandNumber()),
                               m_ConstantFloat(&other)) &&
                  std::abs(other.convertToDouble()) >= 0x1p-100;
         });
}

Value Step::floating() const {
  Type source = getElementTypeOrSelf(op->getOperand(0)),
       target = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::ExtFOp>(op))
    return widenFloat(t, in[0], source, target);
  if (auto narrow = dyn_cast<arith::TruncFOp>(op))
    return narrowFloat(t, in[0], target,
                       narrow.getRoundingmode() ==
                           arith::RoundingMode::toward_zero);
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && target.isFloat(8)) {
    // Every integer that f32 rounds is far beyond the largest fp8.
    Step wide{t, op, resultIndex, t.getF32Type(), in};
    Value number = isa<arith::SIToFPOp>(op) ? wide.as<LLVM::SIToFPOp>()(op)
                                            : wide.as<LLVM::UIToFPOp>()(op);
    return narrowFloat(t, number, target, false);
  }
  if (source.isFloat(8) || target.isFloat(8))
    return {};
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::AddFOp) {
        // ptxas follows a range only through a sum that names no rounding. It
        // then knows that a sigmoid's divisor is not tiny.
        return type.isF32() && llvm::any_of(op->getOperands(), isSwallowedExp)
                   ? instruction("add.f32", in)
                   : as<LLVM::FAddOp>()(op);
      })
      .Case<arith::SubFOp>(as<LLVM::FSubOp>())
      .Case<arith::MulFOp>(as<LLVM::FMulOp>())
      .Case<arith::NegFOp>(as<LLVM::FNegOp>())
      .Case<arith::MinNumFOp>(as<LLVM::MinNumOp>())
      .Case<arith::MaxNumFOp>(as<LLVM::MaxNumOp>())
      .Case<arith::MinimumFOp>(as<LLVM::MinimumOp>())
      .Case<arith::MaximumFOp>(as<LLVM::MaximumOp>())
      .Case<arith::SIToFPOp>(as<LLVM::SIToFPOp>())
      .Case<arith::UIToFPOp>(as<LLVM::UIToFPOp>())
      .Case([&](arith::FPToSIOp) { return toInteger(source, true); })
      .Case([&](arith::FPToUIOp) { return toInteger(source, false); })
      .Case<math::FmaOp>(as<LLVM::FMAOp>())
      .Case<math::AbsFOp>(as<LLVM::FAbsOp>())
      .Case<math::CopySignOp>(as<LLVM::CopySignOp>())
      .Case([&](math::FloorOp) {
        return isApproximate() ? flushing("cvt.rmi", ".f32.f32")
                               : as<LLVM::FFloorOp>()(op);
      })
      .Case([&](math::CeilOp) {
        return isApproximate() ? flushing("cvt.rpi", ".f32.f32")
                               : as<LLVM::FCeilOp>()(op);
      })
      .Case<math::TruncOp>(as<LLVM::FTruncOp>())
      .Case<math::RoundEvenOp>(as<LLVM::RoundEvenOp>())
      .Case([&](arith::CmpFOp compare) {
        return LLVM::FCmpOp::create(
            t, static_cast<LLVM::FCmpPredicate>(compare.getPredicate()), in[0],
            in[1]);
      })
      .Case([&](arith::DivFOp) {
        return isApproximate() ? instruction("div.full.f32", in)
                               : as<LLVM::FDivOp>()(op);
      })
      .Case([&](math::SqrtOp) {
        return isApproximate() ? flushing("sqrt.approx")
                               : as<LLVM::SqrtOp>()(op);
      })
      .Case([&](math::RsqrtOp) {
        return type.isF32() ? flushing("rsqrt.approx") : library("rsqrt");
      })
      .Case([&](math::Exp2Op) {
        return type.isF32() ? flushing("ex2.approx") : library("exp2");
      })
      .Case([&](math::ExpOp) {
        if (!type.isF32())
          return library("exp");
        return instruction(
            isSwallowedExp(op->getResult(0)) ? "ex2.approx.ftz.f32"
                                             : "ex2.approx.f32",
            {LLVM::FMulOp::create(t, in[0],
                                  t.number(llvm::numbers::log2e, type))});
      })
      .Case([&](arith::RemFOp) { return library("fmod"); })
      .Case([&](math::PowFOp) { return library("pow"); })
      .Case<math::AcosOp, math::AcoshOp, math::AsinOp, math::AsinhOp,
            math::AtanOp, math::Atan2Op, math::AtanhOp, math::CbrtOp,
            math::CosOp, math::CoshOp, math::ErfOp, math::ErfcOp, math::ExpM1Op,
            math::LogOp, math::Log10Op, math::Log1pOp, math::Log2Op,
            math::RoundOp, math::SinOp, math::SinhOp, math::TanOp,
            math::TanhOp>(
          [&](auto) { return library(op->getName().stripDialect()); })
      .Case([&](ExternOp function) {
        return call(function.getSymbol(), type, in);
      })
      .Default(Value());
}

/// LLVM and ptxas would fold an op on constants with the host's functions. So
/// each is mixed with a zero that they cannot know, since no grid is empty.
static void hideConstants(Thread &t, Values &operands) {
  if (!llvm::all_of(operands, [](Value operand) {
        return operand.getDefiningOp<LLVM::ConstantOp>();
      }))
    return;
  Value zero =
      t.ptx({.text = "{\n.reg .b32 blocks;\nmov.u32 blocks, %nctaid.x;\n"
                     "shr.u32 $0, blocks, 31;\n}",
             .results = {t.i32()},
             .isPure = true})[0];
  for (Value &operand : operands) {
    Type type = operand.getType(),
         bits = t.getIntegerType(type.getIntOrFloatBitWidth());
    operand = t.bitcast(
        t.bitXor(t.bitcast(operand, bits), t.resize(zero, bits)), type);
  }
}

constexpr unsigned kWordBytes = 4;

static void lowerByWords(Thread &t, Operation *op) {
  t.setLazily(op->getResult(0), [&t, op, made = DenseMap<unsigned, Values>()](
                                    unsigned reg) mutable {
    unsigned first = reg - reg % kWordBytes;
    if (!made.contains(first)) {
      Values bytes;
      for (unsigned i = 0; i < kWordBytes; ++i)
        bytes.push_back(t.get(op->getOperand(0), first + i));
      made[first] = widenWord(t, op, bytes);
    }
    return made[first][reg - first];
  });
}

/// The bits of a register's number that do not change a comparison or a
/// quotient, as for a mask whose bound is a multiple of the vector's width.
static unsigned findIdleBits(Thread &t, Operation *op) {
  if (!isa<MaskOp, arith::CmpIOp, arith::DivSIOp, arith::DivUIOp>(op))
    return 0;
  unsigned idle = 0;
  Value result = op->getResult(0);
  for (auto [bit, basis] : llvm::enumerate(t.spreadOf(result).layout.registers))
    if (t.indices
            .run(*t.indices.form(result, Overflow::Wraps), basis.axis,
                 2 * basis.step())
            .isUniform())
      idle |= 1U << bit;
  return idle;
}

/// Chooses both 16-bit elements of a word at once, so that they need not be
/// taken apart, each into a register of its own.
static void lowerByPairs(Thread &t, arith::SelectOp op) {
  t.setLazily(
      op, [&t, op, made = DenseMap<unsigned, Values>()](unsigned reg) mutable {
        Values &pair = made[reg / 2];
        if (!pair.empty())
          return pair[reg % 2];
        auto wordOf = [&](Value tile) {
          return t.pack({t.get(tile, reg & ~1U), t.get(tile, reg | 1)})[0];
        };
        Value yes = wordOf(op.getTrueValue()), no = wordOf(op.getFalseValue()),
              low = t.get(op.getCondition(), reg & ~1U),
              high = t.get(op.getCondition(), reg | 1), word;
        if (low == high) {
          word = t.select(low, yes, no);
        } else {
          Value bytes =
              t.bitOr(t.select(low, t.integer(0x10), t.integer(0x54)),
                      t.select(high, t.integer(0x3200), t.integer(0x7600)));
          word = t.ptx({.text = "prmt.b32 $0, $1, $2, $3;",
                        .results = {t.i32()},
                        .inputs = {yes, no, bytes},
                        .isPure = true})[0];
        }
        pair = t.unpack(word, t.registerType(op.getType()), 2);
        return pair[reg % 2];
      });
}

/// Whether all the registers of `tile` are halves of words.
static bool isInPairs(Thread &t, Value tile) {
  if (!isTile(tile.getType()) || getElementBytes(tile.getType()) != 2)
    return false;
  const Spread &spread = t.spreadOf(tile);
  return 2 * static_cast<size_t>(llvm::count_if(
                 spread.live, [](unsigned reg) { return reg % 2; })) ==
         spread.live.size();
}

bool lowerElementwise(Thread &t, Operation *op) {
  if (!isElementwise(op) || op->getNumOperands() == 0)
    return false;
  if (widensWords(t, op) &&
      t.spreadOf(op->getResult(0)).live.size() >= kWordBytes)
    return lowerByWords(t, op), true;
  if (auto select = dyn_cast<arith::SelectOp>(op);
      select && isTile(select.getCondition().getType()) && isInPairs(t, select))
    return lowerByPairs(t, select), true;
  bool mayBeFields = isa<arith::SIToFPOp, arith::UIToFPOp>(op) &&
                     isInPairs(t, op->getResult(0));
  for (OpResult result : op->getResults()) {
    // After a broadcast, many registers have the same operands.
    using Operands = std::tuple<Value, Value, Value>;
    t.setLazily(result, [&t, op, result, mayBeFields,
                         idle = findIdleBits(t, op),
                         made = DenseMap<Operands, Value>()](
                            unsigned reg) mutable {
      Step step{t, op, result.getResultNumber(),
                t.registerType(result.getType()),
                llvm::map_to_vector(op->getOperands(), [&](Value operand) {
                  return t.get(operand, reg & ~idle);
                })};
      if (Value own = step.in[0];
          mayBeFields && !made.contains({own, own, own})) {
        Value tile = op->getOperand(0),
              pair[] = {t.get(tile, reg & ~1U), t.get(tile, reg | 1)};
        for (auto [from, to] : llvm::zip(pair, convertBitFields(t, op, pair)))
          made[{from, from, from}] = to;
      }
      Value unshared;
      Value &value = step.in.size() > 3
                         ? unshared
                         : made[{step.in.front(), step.in[step.in.size() / 2],
                                 step.in.back()}];
      if (!value)
        value = step.integer();
      if (!value && !foldsAsOnGpu(op))
        hideConstants(t, step.in);
      if (!value)
        value = step.floating();
      if (!value)
        t.fail(op, "is not supported on these types");
      return value ? value : t.zero(step.type);
    });
  }
  return true;
}

} // namespace tile
