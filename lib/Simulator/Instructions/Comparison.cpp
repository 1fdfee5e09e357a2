//===- Comparison.cpp - Comparisons and selection -------------------------===//

#include "Float.h"

namespace tile::sim {

namespace {

/// A comparison is the set of outcomes for which it holds.
enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

} // namespace

static unsigned takeOutcomes(Decoder &d) {
  if (auto choice = d.takeAny({"lo", "ls", "hi", "hs"}))
    return (*choice & 2 ? Greater : Less) | (*choice & 1 ? Equal : 0);
  // These are in the order of their sets of outcomes, from 1 up.
  return 1 + d.require({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu",
                        "equ", "leu", "gtu", "neu", "geu"});
}

template <typename T>
static unsigned outcomeOf(T a, T b) {
  return a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered;
}

/// Compares the elements that start at bit `shift`.
static Instruction::Compute comparison(Type type, unsigned outcomes, bool flush,
                                       unsigned shift) {
  if (!type.isFloat())
    return overLanes([=](u64 a, u64 b) {
      return (outcomeOf(type.rank(a), type.rank(b)) & outcomes) != 0;
    });
  return overLanes([=](u64 a, u64 b) {
    return (outcomeOf(readFloat(type, a >> shift, flush),
                      readFloat(type, b >> shift, flush)) &
            outcomes) != 0;
  });
}

/// Reads the sources of `setp` or `set` and writes `results`: one for each
/// element of a pair, or else the outcome and its complement.
static void emitComparison(Decoder &d, Type type,
                           llvm::ArrayRef<Slot> results) {
  unsigned outcomes = takeOutcomes(d);
  bool flush = d.take("ftz");
  enum { And, Or, Xor };
  std::optional<unsigned> combiner = d.takeAny({"and", "or", "xor"});
  Slots sources = {d.source(type), d.source(type)};
  Slot other = combiner ? d.source(predType) : 0;

  // A result may also be the predicate that the next one is combined with.
  if (combiner && results.size() == 2)
    other = d.temporary(predType, other, [](u64 a) { return a; });
  for (unsigned i = 0; i < results.size(); ++i) {
    bool complements = i == 1 && type.count == 1;
    Slot outcome = combiner ? d.builder.newRegister() : results[i];
    d.emitCompute(outcome, predType, sources,
                  comparison(type, complements ? ~outcomes : outcomes, flush,
                             complements ? 0 : 16 * i));
    if (combiner)
      d.lanewise(results[i], predType, {outcome, other},
                 [how = *combiner](u64 a, u64 b) {
                   return how == And ? a & b : how == Or ? a | b : a ^ b;
                 });
  }
}

static void decodeSetPredicate(Decoder &d) {
  Type type = d.type();
  emitComparison(d, type, d.resultPair());
}

static void decodeSet(Decoder &d) {
  Type to = d.type(), from = d.type();
  Slot out = d.result();
  Slots outcomes(from.count);
  for (Slot &outcome : outcomes)
    outcome = d.builder.newRegister();
  emitComparison(d, from, outcomes);
  u64 truth = to.isFloat()      ? to.format->encode(1)
              : from.count == 2 ? 0xffff
                                : ~u64(0);
  d.lanewise(out, to, {outcomes.front(), outcomes.back()},
             [=](u64 low, u64 high) {
               return (low & 1 ? truth : 0) |
                      (from.count == 2 && high & 1 ? truth << 16 : 0);
             });
}

static void emitSelect(Decoder &d, Type type, Slot out,
                       llvm::ArrayRef<Slot> sources) {
  d.lanewise(out, type, sources, [](u64 a, u64 b, u64 pick) {
     return b ^ ((a ^ b) & -(pick & 1));
   }).describe(type, Instruction::Selects);
}

static void decodeSelect(Decoder &d) {
  Type type = d.type();
  Slot out = d.result();
  emitSelect(d, type, out,
             {d.source(type), d.source(type), d.source(predType)});
}

static void decodeSelectBySign(Decoder &d) {
  Type type = d.type(), signType = d.type();
  Slot out = d.result(), a = d.source(type), b = d.source(type),
       pick = d.builder.newRegister();
  d.emitCompute(pick, predType, {d.source(signType), d.builder.constant(0)},
                comparison(signType, Greater | Equal, d.take("ftz"), 0));
  emitSelect(d, type, out, {a, b, pick});
}

static void decodeTestClass(Decoder &d) {
  enum { Finite, Infinite, Number, NotANumber, Normal };
  unsigned test = d.require(
      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  Type type = d.type();
  if (!type.isFloat())
    d.unsupported();
  d.lanewise(type, [=](u64 a) {
    double value = readFloat(type, a);
    bool subnormal =
        std::isfinite(value) && value != readFloat(type, a, /*flush=*/true);
    switch (test) {
    case Finite:
      return std::isfinite(value);
    case Infinite:
      return std::isinf(value);
    case Number:
    case NotANumber:
      return std::isnan(value) == (test == NotANumber);
    case Normal:
      return std::isfinite(value) && !subnormal;
    default:
      return subnormal;
    }
  });
}

static constexpr Family families[] = {
    {"setp", decodeSetPredicate}, {"set", decodeSet},
    {"selp", decodeSelect},       {"slct", decodeSelectBySign},
    {"testp", decodeTestClass},
};
const llvm::ArrayRef<Family> comparisonFamilies = families;

} // namespace tile::sim
