//===- Types.cpp - PTX's types and state spaces ---------------------------===//

#include "Types.h"

#include "llvm/ADT/StringSwitch.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace llvm;

namespace tile::sim {

std::optional<Space> parseSpace(StringRef name) {
  return StringSwitch<std::optional<Space>>(name)
      .Case("global", Space::Global)
      .Cases({"shared", "shared::cta", "shared::cluster"}, Space::Shared)
      .Case("local", Space::Local)
      .Case("const", Space::Const)
      .Cases({"param", "param::entry", "param::func"}, Space::Param)
      .Case("reg", Space::Reg)
      .Default(std::nullopt);
}

std::optional<Type> parseType(StringRef name) {
  if (name == "pred")
    return predType;
  uint8_t count = name.consume_back("x2") ? 2 : 1;
  const FloatFormat *format = StringSwitch<const FloatFormat *>(name)
                                  .Case("f32", &f32)
                                  .Case("f16", &f16)
                                  .Case("bf16", &bf16)
                                  .Case("f64", &f64)
                                  .Case("tf32", &tf32)
                                  .Case("e4m3", &e4m3)
                                  .Case("e5m2", &e5m2)
                                  .Default(nullptr);
  Type type{Type::Float, 0, count, format};
  if (format) {
    type.bits = format == &tf32 ? 32 : format->bits();
  } else {
    size_t kind =
        name.empty() ? StringRef::npos : StringRef("bus").find(name[0]);
    if (kind == StringRef::npos ||
        name.drop_front().getAsInteger(10, type.bits))
      return std::nullopt;
    type.kind = Type::Kind(kind);
  }
  if (type.bits < 8 || !isPowerOf2_32(type.bits) ||
      type.bits > (count == 2 ? 16 : 64))
    return std::nullopt;
  return type;
}

double roundToInteger(double value, Rounding rounding) {
  switch (rounding) {
  case Rounding::NearestEven:
    return std::rint(value);
  case Rounding::Zero:
    return std::trunc(value);
  case Rounding::Down:
    return std::floor(value);
  case Rounding::Up:
    return std::ceil(value);
  case Rounding::NearestAway:
    break;
  }
  return std::round(value);
}

uint64_t FloatFormat::encode(double value, Rounding rounding,
                             bool saturate) const {
  auto wide = std::bit_cast<uint64_t>(value);
  if (this == &f64)
    return wide;
  if (std::isnan(value))
    return signBit() - 1;
  bool negative = std::signbit(value);
  uint64_t sign = negative ? signBit() : 0, limit = firstNonFinite();
  if (std::isinf(value))
    return sign | (limit - saturate);

  // Count units in the last place. A carry out of them steps the exponent.
  int smallest = 1 - bias();
  int exponent =
      std::max(int(wide >> f64.fractionBits & 0x7ff) - f64.bias(), smallest);
  double scale = std::ldexp(1.0, int(fractionBits) - exponent);
  auto units = uint64_t(std::abs(roundToInteger(value * scale, rounding)));
  uint64_t magnitude = (uint64_t(exponent - smallest) << fractionBits) + units;
  bool inward = rounding == Rounding::Zero ||
                rounding == (negative ? Rounding::Up : Rounding::Down);
  return sign | std::min(magnitude, limit - (saturate || inward));
}

} // namespace tile::sim
