// What a compiler may assume of the arguments of a call.

#ifndef TILE_RUNTIME_FACTS_H
#define TILE_RUNTIME_FACTS_H

#include "tile/Runtime/Argument.h"

namespace tile {

/// What holds for one argument. The default promises nothing.
struct Facts {
  static constexpr uint8_t kMaxMultiple = 16;

  /// A power of two that divides it; in bytes, for a pointer.
  uint8_t multipleOf = 1;
  bool isOne = false;
  /// Its top bit is clear.
  bool isNonNegative = false;

  /// All that holds for `argument`. Calls with equal facts can share code.
  static constexpr Facts of(Argument argument, DType type, bool isPointer) {
    uint64_t capped = argument | kMaxMultiple;
    auto lowestBit = static_cast<uint8_t>(capped & -capped);
    if (isPointer)
      return {lowestBit};
    const DTypeInfo &number = info(type);
    if (number.kind == DTypeInfo::Float || number.kind == DTypeInfo::Bool)
      return {};
    int64_t value = signExtend(argument, number.bytes);
    return {lowestBit, value == 1, value >= 0};
  }

  /// The facts as a part of a cache's key.
  constexpr uint8_t key() const {
    return multipleOf | isOne << 5 | isNonNegative << 6;
  }
};

} // namespace tile

#endif // TILE_RUNTIME_FACTS_H
