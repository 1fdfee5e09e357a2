//===- Integer.cpp - Integer arithmetic -----------------------------------===//

#include "Decoder.h"

#include <algorithm>

namespace tile::sim {

static Type integerType(Decoder &d, bool mayBePacked = false) {
  Type type = d.type();
  if (type.isFloat() || type.bits < 8 || (type.count > 1 && !mayBePacked))
    d.unsupported();
  return type;
}

static u64 saturate32(u64 value) {
  return std::clamp<int64_t>(int64_t(value), INT32_MIN, INT32_MAX);
}

static u64 highProduct(Type type, u64 a, u64 b) {
  auto widen = [&](u64 value) {
    return type.isSigned() ? __uint128_t(int64_t(type.extend(value)))
                           : type.extend(value);
  };
  return widen(a) * widen(b) >> type.bits;
}

/// Applies a function to both halves of `.s16x2` and `.u16x2` operands.
template <typename Function>
static void emitPairwise(Decoder &d, Type type, Function function) {
  d.lanewise(type, [=](u64 a, u64 b) {
    return type.truncate(function(a, b)) | function(a >> 16, b >> 16) << 16;
  });
}

/// Emits `a + b` or `a - b` with the carry flag coming in, going out, or both.
static void emitWithCarry(Decoder &d, Type type, Slot out, Slot a, Slot b,
                          bool subtracts) {
  bool carriesIn = d.opcode().ends_with("c");
  Slot carryIn = carriesIn ? d.builder.carry() : d.builder.constant(0);
  auto exact = [=](u64 a, u64 b, u64 carry) {
    __uint128_t left = type.truncate(a),
                right = __uint128_t(type.truncate(b)) + (carry & 1);
    return subtracts ? left - right : left + right;
  };
  Slot sum = d.temporary(type, {a, b, carryIn}, [=](u64 a, u64 b, u64 c) {
    return u64(exact(a, b, c));
  });
  if (d.take("cc"))
    d.lanewise(d.builder.carry(), predType, {a, b, carryIn},
               [=](u64 a, u64 b, u64 c) {
                 return u64(exact(a, b, c) >> type.bits) & 1;
               });
  d.lanewise(out, type, sum, [](u64 a) { return a; });
}

static bool usesCarry(Decoder &d) {
  return d.has("cc") || d.opcode().ends_with("c");
}

static void decodeAddOrSubtract(Decoder &d) {
  bool subtracts = d.opcode().starts_with("sub");
  Type type = integerType(d, /*mayBePacked=*/!subtracts);
  if (usesCarry(d)) {
    Slot out = d.result(), a = d.source(type), b = d.source(type);
    emitWithCarry(d, type, out, a, b, subtracts);
  } else if (d.take("sat")) {
    d.lanewise(type, [=](u64 a, u64 b) {
      return saturate32(type.extend(a) +
                        (subtracts ? -type.extend(b) : type.extend(b)));
    });
  } else if (type.count == 2) {
    emitPairwise(d, type, [](u64 a, u64 b) { return a + b; });
  } else if (subtracts) {
    d.lanewise(type, [](u64 a, u64 b) { return a - b; })
        .describe(type, Instruction::OffsetsFirst,
                  [](int64_t a, int64_t b, int64_t) { return a - b; });
  } else {
    d.lanewise(type, [](u64 a, u64 b) {
       return a + b;
     }).describe(type, Instruction::Adds, [](int64_t a, int64_t b, int64_t) {
      return a + b;
    });
  }
}

/// `mul` is `mad` with nothing to add.
static void decodeMultiply(Decoder &d) {
  enum { Low, High, Wide };
  Type type = integerType(d), resultType = type;
  unsigned part = d.require({"lo", "hi", "wide"});
  if (part == Wide)
    resultType.bits = std::min(2 * type.bits, 64);
  Slot out = d.result(), a = d.source(type), b = d.source(type);
  Slot c = d.opcode().starts_with("mad") ? d.source(resultType)
                                         : d.builder.constant(0);

  if (d.opcode().ends_with("24")) {
    type.bits = 24;
    d.lanewise(out, resultType, {a, b, c}, [=](u64 a, u64 b, u64 c) {
      return (type.extend(a) * type.extend(b) >> (part == High ? 16 : 0)) + c;
    });
  } else if (usesCarry(d)) {
    Slot product = d.temporary(type, {a, b}, [=](u64 a, u64 b) {
      return part == High ? highProduct(type, a, b) : a * b;
    });
    emitWithCarry(d, type, out, product, c, /*subtracts=*/false);
  } else if (part == High) {
    d.lanewise(out, type, {a, b, c}, [=](u64 a, u64 b, u64 c) {
      return highProduct(type, a, b) + c;
    });
  } else if (part == Wide) {
    d.lanewise(out, resultType, {a, b, c}, [=](u64 a, u64 b, u64 c) {
       return type.extend(a) * type.extend(b) + c;
     }).describe(resultType, Instruction::OffsetsLast);
  } else {
    d.lanewise(out, type, {a, b, c},
               [](u64 a, u64 b, u64 c) { return a * b + c; })
        .describe(type, Instruction::OffsetsLast,
                  [](int64_t a, int64_t b, int64_t c) { return a * b + c; });
  }
}

/// A GPU does not trap on division by zero or on overflow.
static void decodeDivide(Decoder &d) {
  Type type = integerType(d);
  d.lanewise(type, [=, wantsRemainder = d.opcode() == "rem"](u64 a, u64 b) {
    a = type.extend(a);
    b = type.extend(b);
    if (b == 0)
      return ~u64(0);
    u64 quotient = !type.isSigned() ? a / b
                   : b == ~u64(0)   ? -a
                                    : u64(int64_t(a) / int64_t(b));
    return wantsRemainder ? a - quotient * b : quotient;
  });
}

static void decodeMinOrMax(Decoder &d) {
  Type type = integerType(d, /*mayBePacked=*/true);
  auto pick = [=, isMax = d.opcode() == "max", relu = d.take("relu")](u64 a,
                                                                      u64 b) {
    u64 picked = (type.rank(a) < type.rank(b)) == isMax ? b : a;
    return relu && int64_t(type.extend(picked)) < 0 ? 0 : picked;
  };
  if (type.count == 2)
    emitPairwise(d, type, pick);
  else
    d.lanewise(type, pick);
}

static void decodeAbsolute(Decoder &d) {
  Type type = integerType(d);
  d.lanewise(type, [=](u64 a) { return int64_t(type.extend(a)) < 0 ? -a : a; });
}

static void decodeNegate(Decoder &d) {
  d.lanewise(integerType(d), [](u64 a) { return -a; });
}

static void decodeSumOfDifference(Decoder &d) {
  Type type = integerType(d);
  d.lanewise(type, [=](u64 a, u64 b, u64 c) {
    return c + (type.rank(a) < type.rank(b) ? b - a : a - b);
  });
}

static void decodeDotProduct(Decoder &d) {
  Type left = integerType(d), right = integerType(d);
  unsigned terms = d.opcode() == "dp4a" ? 4 : 2;
  unsigned skipped = terms == 2 ? 16 * d.require({"lo", "hi"}) : 0;
  left.bits = 32 / terms;
  right.bits = 8;
  d.lanewise(b32Type, [=](u64 a, u64 b, u64 sum) {
    for (unsigned i = 0; i < terms; ++i)
      sum += left.extend(a >> i * left.bits) *
             right.extend(b >> (skipped + 8 * i));
    return sum;
  });
}

static constexpr Family families[] = {
    {"add", decodeAddOrSubtract}, {"addc", decodeAddOrSubtract},
    {"sub", decodeAddOrSubtract}, {"subc", decodeAddOrSubtract},
    {"mul", decodeMultiply},      {"mul24", decodeMultiply},
    {"mad", decodeMultiply},      {"mad24", decodeMultiply},
    {"madc", decodeMultiply},     {"div", decodeDivide},
    {"rem", decodeDivide},        {"min", decodeMinOrMax},
    {"max", decodeMinOrMax},      {"abs", decodeAbsolute},
    {"neg", decodeNegate},        {"sad", decodeSumOfDifference},
    {"dp2a", decodeDotProduct},   {"dp4a", decodeDotProduct},
};
const llvm::ArrayRef<Family> integerFamilies = families;

} // namespace tile::sim
