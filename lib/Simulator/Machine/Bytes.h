//===- Bytes.h - Memory contents that may be uninitialised ------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_BYTES_H
#define TILE_LIB_SIMULATOR_BYTES_H

#include "../Kernel.h"

#include <cstring>

namespace tile::sim {

static_assert(std::endian::native == std::endian::little,
              "buffers are shared with the simulated GPU as they are");

/// Calls `action` with 1, 2, 4 or 8 as a constant, so that copies are inlined.
template <typename Action>
auto withConstantSize(unsigned size, Action action) {
  return size == 4   ? action(4)
         : size == 2 ? action(2)
         : size == 8 ? action(8)
                     : action(1);
}

/// A view of bytes, and for each of the bits in it that are uninitialised.
struct Bytes {
  const uint8_t *data;
  const uint8_t *undefined;

  /// `size` is that of a register: 1, 2, 4 or 8.
  Value load(unsigned offset, unsigned size) const {
    return withConstantSize(size, [&](size_t bytes) {
      Value value;
      std::memcpy(&value.bits, data + offset, bytes);
      std::memcpy(&value.undefined, undefined + offset, bytes);
      return value;
    });
  }

  void copyTo(uint8_t *toData, uint8_t *toUndefined, size_t size) const {
    std::memcpy(toData, data, size);
    std::memcpy(toUndefined, undefined, size);
  }
};

/// The most that one thread moves at once. It starts as zeros.
struct Line {
  static constexpr unsigned size = 16;

  uint8_t data[size] = {};
  uint8_t undefined[size] = {};

  Bytes view() const { return {data, undefined}; }

  void store(unsigned offset, unsigned length, Value value) {
    withConstantSize(length, [&](size_t bytes) {
      std::memcpy(data + offset, &value.bits, bytes);
      std::memcpy(undefined + offset, &value.undefined, bytes);
    });
  }
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_BYTES_H
