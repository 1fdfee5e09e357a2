//===- Float.h - What the floating-point families share ---------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_FLOAT_H
#define TILE_LIB_SIMULATOR_FLOAT_H

#include "Decoder.h"

#include <cmath>

namespace tile::sim {

/// `.rn`, `.rz`, `.rm`, `.rp` or `.rna`.
inline std::optional<Rounding> takeRounding(Decoder &d) {
  if (auto choice = d.takeAny({"rn", "rz", "rm", "rp", "rna"}))
    return Rounding(*choice);
  return std::nullopt;
}

/// Runs `compute` with the host's arithmetic rounding as `rounding` says.
Instruction::Compute withRounding(Rounding rounding,
                                  Instruction::Compute compute);

/// Reads an element of a float type, flushing a subnormal one if asked.
inline double readFloat(Type type, uint64_t bits, bool flush = false) {
  return type.format->decode(flush ? type.format->flush(bits) : bits);
}

/// What `.sat` and `.relu` do to a result.
template <typename T>
T clampResult(T value, bool saturate, bool relu) {
  if (saturate)
    return value > 0 ? std::min<T>(value, 1) : 0;
  return relu && value <= 0 ? 0 : value;
}

/// A NaN loses to a number, and -0 is less than +0.
template <typename T>
T minOrMax(T a, T b, bool isMax) {
  if (std::isnan(a) || std::isnan(b))
    return std::isnan(a) ? b : a;
  bool less = a == b ? std::signbit(a) : a < b;
  return less == isMax ? b : a;
}

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_FLOAT_H
