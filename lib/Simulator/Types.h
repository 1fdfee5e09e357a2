//===- Types.h - PTX's types and state spaces -------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_TYPES_H
#define TILE_LIB_SIMULATOR_TYPES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

namespace tile::sim {

enum class Space : uint8_t {
  Generic,
  Global,
  Shared,
  Local,
  Const,
  Param,
  Reg
};

std::optional<Space> parseSpace(llvm::StringRef name);

/// A space other than global appears in the generic space as a window, far
/// above any host address.
constexpr unsigned windowShift = 56;
constexpr uint64_t windowOf(Space space) {
  return space <= Space::Global ? 0
                                : (0x70ULL + uint64_t(space)) << windowShift;
}
constexpr Space spaceOf(uint64_t generic) {
  for (Space space : {Space::Shared, Space::Local, Space::Const, Space::Param})
    if (generic >> 32 == windowOf(space) >> 32)
      return space;
  return Space::Global;
}

/// The address of a module's own `.global` variables.
constexpr uint64_t moduleDataAddress = 0x70ULL << windowShift;

/// Shared memory starts after the kilobyte that the system reserves.
constexpr uint32_t sharedStart = 1024;

enum class Rounding : uint8_t { NearestEven, Zero, Down, Up, NearestAway };

/// Rounds to a whole number.
double roundToInteger(double value, Rounding rounding);

/// A binary floating-point format.
struct FloatFormat {
  unsigned exponentBits;
  unsigned fractionBits;
  bool hasInfinity = true;

  constexpr unsigned bits() const { return 1 + exponentBits + fractionBits; }
  constexpr uint64_t signBit() const { return 1ULL << (bits() - 1); }

  constexpr int bias() const { return (1 << (exponentBits - 1)) - 1; }
  /// The encoding that follows the largest finite number's.
  constexpr uint64_t firstNonFinite() const {
    return signBit() - (hasInfinity ? 1ULL << fractionBits : 1);
  }

  /// Ignores the bits above the format's own.
  double decode(uint64_t encoded) const;
  /// `saturate` gives the largest finite number in place of an infinity.
  uint64_t encode(double value, Rounding rounding, bool saturate = false) const;
  /// Rounds to the nearest number.
  uint64_t encode(double value) const;

  /// Replaces a subnormal number with a zero of its sign.
  constexpr uint64_t flush(uint64_t encoded) const {
    uint64_t exponent = signBit() - (1ULL << fractionBits);
    return encoded & exponent ? encoded : encoded & signBit();
  }
};

inline constexpr FloatFormat e4m3{4, 3, false}, e5m2{5, 2}, f16{5, 10},
    bf16{8, 7}, tf32{8, 10}, f32{8, 23}, f64{11, 52};

inline double FloatFormat::decode(uint64_t encoded) const {
  if (this == &f32)
    return std::bit_cast<float>(uint32_t(encoded));
  if (this == &f64)
    return std::bit_cast<double>(encoded);
  uint64_t magnitude = encoded & (signBit() - 1), sign = encoded >> (bits() - 1)
                                                                        << 63;
  if (magnitude >= firstNonFinite())
    return hasInfinity && magnitude == firstNonFinite()
               ? (sign ? -INFINITY : INFINITY)
               : NAN;
  // Read as a double, the same fields differ only in the exponent's bias.
  auto rebias = std::bit_cast<double>(uint64_t(2 * f64.bias() - bias())
                                      << f64.fractionBits);
  return std::bit_cast<double>(sign |
                               magnitude << (f64.fractionBits - fractionBits)) *
         rebias;
}

inline uint64_t FloatFormat::encode(double value) const {
  if (this == &f32 && !std::isnan(value))
    return std::bit_cast<uint32_t>(float(value));
  return encode(value, Rounding::NearestEven);
}

/// A register holds a tf32 number in the upper bits of an f32.
constexpr unsigned tf32Padding = f32.bits() - tf32.bits();

struct Type {
  enum Kind : uint8_t { Bits, Unsigned, Signed, Float };

  Kind kind = Bits;
  /// The width of one element; 1 for a predicate.
  uint8_t bits = 32;
  /// 2 for a packed pair such as `.f16x2`.
  uint8_t count = 1;
  const FloatFormat *format = nullptr;

  unsigned totalBits() const { return bits * count; }
  unsigned bytes() const { return (totalBits() + 7) / 8; }
  bool isSigned() const { return kind == Signed; }
  bool isFloat() const { return kind == Float; }

  /// Registers hold anything above a value's own bits, so readers cut it off.
  uint64_t truncate(uint64_t value) const {
    return value & (~0ULL >> (64 - bits));
  }
  /// Extends an element to 64 bits as its signedness says.
  uint64_t extend(uint64_t value) const {
    uint64_t sign = uint64_t(isSigned()) << (bits - 1);
    return (truncate(value) ^ sign) - sign;
  }
  /// Maps integers to numbers that compare the same way when unsigned.
  uint64_t rank(uint64_t value) const {
    return truncate(value) ^ (uint64_t(isSigned()) << (bits - 1));
  }
  /// The range of an integer type.
  uint64_t max() const { return ~0ULL >> (64 - bits) >> unsigned(isSigned()); }
  int64_t min() const { return isSigned() ? int64_t(~max()) : 0; }
};

inline constexpr Type predType{Type::Bits, 1}, b32Type{Type::Bits, 32},
    b64Type{Type::Bits, 64}, s32Type{Type::Signed, 32};

std::optional<Type> parseType(llvm::StringRef name);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_TYPES_H
