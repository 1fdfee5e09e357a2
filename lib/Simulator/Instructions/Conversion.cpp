//===- Conversion.cpp - Conversions between types -------------------------===//

#include "Float.h"

#include <algorithm>

namespace tile::sim {

static u64 clampInteger(Type to, Type from, u64 value) {
  value = from.extend(value);
  if (from.isSigned() && int64_t(value) < 0)
    return std::max(int64_t(value), to.min());
  return std::min(value, to.max());
}

static void decodeIntegerToInteger(Decoder &d, Type to, Type from) {
  Slot out = d.result(), source = d.source(from);
  if (d.take("sat"))
    d.lanewise(out, to, source,
               [=](u64 a) { return clampInteger(to, from, a); });
  else
    d.lanewise(out, to, source,
               [=](u64 a) { return to.extend(from.extend(a)); })
        .describe(to, from.bits == 64 ? Instruction::OffsetsFirst
                                      : Instruction::Mixes);
}

/// `cvt.pack.sat` clamps two integers, and shifts a third above them.
static void decodePack(Decoder &d) {
  d.require({"sat"});
  Type to = d.type(), from = d.type();
  Slot out = d.result(), high = d.source(from), low = d.source(from);
  Slot rest = to.bits == 8 ? d.source(d.type()) : d.builder.constant(0);
  if (to.bits > 16)
    d.unsupported();
  d.lanewise(out, b32Type, {high, low, rest}, [=](u64 a, u64 b, u64 c) {
    return (c << to.bits | to.truncate(clampInteger(to, from, a))) << to.bits |
           to.truncate(clampInteger(to, from, b));
  });
}

static std::optional<Rounding> takeIntegerRounding(Decoder &d) {
  if (auto choice = d.takeAny({"rni", "rzi", "rmi", "rpi"}))
    return Rounding(*choice);
  return std::nullopt;
}

static void decodeFloatToInteger(Decoder &d, Type to, Type from) {
  std::optional<Rounding> rounding = takeIntegerRounding(d);
  if (!rounding)
    return d.unsupported();
  d.take("sat");
  bool flush = d.take("ftz");
  u64 forNaN =
      from.bits == 64 || to.bits == 64 ? to.extend(u64(1) << (to.bits - 1)) : 0;
  Slot out = d.result();
  d.lanewise(out, to, d.source(from), [=, rounding = *rounding](u64 a) -> u64 {
    double value = roundToInteger(readFloat(from, a, flush), rounding);
    if (std::isnan(value))
      return forNaN;
    if (value >= double(to.max()))
      return to.max();
    return value < 0 ? int64_t(std::max(value, double(to.min()))) : u64(value);
  });
}

/// Keeps in the last bit whether any bit was lost, so that rounding the result
/// to a narrower format is the same as rounding the integer.
static double toDoubleSticky(Type from, u64 value) {
  bool negative = from.isSigned() && int64_t(value) < 0;
  u64 magnitude = negative ? -value : value;
  constexpr u64 lost = (1 << 11) - 1;
  if (magnitude >> 53 && magnitude & lost)
    magnitude = (magnitude & ~lost) | (lost + 1);
  return negative ? -double(magnitude) : double(magnitude);
}

static void decodeIntegerToFloat(Decoder &d, Type to, Type from) {
  Rounding rounding = takeRounding(d).value_or(Rounding::NearestEven);
  d.take("ftz");
  bool saturate = d.take("sat");
  Slot out = d.result(), source = d.source(from);
  if (to.bits < 64) {
    d.lanewise(out, to, source, [=](u64 a) {
      return to.format->encode(
          clampResult(toDoubleSticky(from, from.extend(a)), saturate, false),
          rounding);
    });
    return;
  }
  d.emitCompute(
      out, to, source,
      withRounding(rounding, overLanes([=](u64 a) {
                     a = from.extend(a);
                     return f64.encode(clampResult(
                         from.isSigned() ? double(int64_t(a)) : double(a),
                         saturate, false));
                   })));
}

static void decodeFloatToFloat(Decoder &d, Type to, Type from) {
  std::optional<Rounding> toInteger = takeIntegerRounding(d);
  Rounding rounding = takeRounding(d).value_or(Rounding::NearestEven);
  bool flush = d.take("ftz"), saturate = d.take("sat"), relu = d.take("relu"),
       finite = d.take("satfinite");
  if (to.bits == 8 || from.bits == 8)
    d.requireArchitecture(89);
  auto convert = [=](u64 a) {
    double value = readFloat(from, a, flush && from.format == &f32);
    if (toInteger)
      value = roundToInteger(value, *toInteger);
    u64 bits =
        to.format->encode(clampResult(value, saturate, relu), rounding, finite);
    if (to.format == &tf32)
      return bits << tf32Padding;
    return flush && to.format == &f32 ? f32.flush(bits) : bits;
  };

  Slot out = d.result(), first = d.source(from);
  if (to.count == 1)
    d.lanewise(out, to, first, convert);
  else if (from.count == 2)
    d.lanewise(out, to, first, [=](u64 a) {
      return convert(a >> from.bits) << to.bits | convert(a);
    });
  else
    d.lanewise(out, to, {first, d.source(from)}, [=](u64 high, u64 low) {
      return convert(high) << to.bits | convert(low);
    });
}

static void decodeConvert(Decoder &d) {
  if (d.take("pack"))
    return decodePack(d);
  Type to = d.type(), from = d.type();
  bool bothFloat = to.isFloat() && from.isFloat();
  if (from.count > to.count || (to.count == 2 && !bothFloat) ||
      from.format == &tf32)
    return d.unsupported();
  if (from.isFloat())
    return to.isFloat() ? decodeFloatToFloat(d, to, from)
                        : decodeFloatToInteger(d, to, from);
  to.isFloat() ? decodeIntegerToFloat(d, to, from)
               : decodeIntegerToInteger(d, to, from);
}

static constexpr Family families[] = {{"cvt", decodeConvert}};
const llvm::ArrayRef<Family> conversionFamilies = families;

} // namespace tile::sim
