//===- TensorMap.h - The simulator's form of a CUtensorMap ------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_TENSORMAP_H
#define TILE_LIB_SIMULATOR_TENSORMAP_H

#include <cstdint>
#include <optional>
#include <string>

namespace tile::sim {

/// Swizzling permutes the 16-byte chunks of each `span` bytes of shared memory,
/// by the address's bits from 7 up. A span of 0 changes nothing.
constexpr uint64_t swizzle(uint64_t address, unsigned span) {
  return span ? address ^ (address >> 3 & (span - 1) & ~15U) : address;
}

/// Axes beyond the rank have an extent of 1.
struct TensorMap {
  static constexpr unsigned maxRank = 5;
  static constexpr uint32_t expectedMark = 0x70616d74;

  uint32_t mark = expectedMark;
  uint32_t elementBytes = 0;
  uint32_t swizzleBytes = 0;
  uint32_t rank = 0;
  uint64_t base = 0;
  uint64_t extents[maxRank] = {1, 1, 1, 1, 1};
  /// Of the axes from the second on.
  uint64_t strides[maxRank - 1] = {};
  uint32_t box[maxRank] = {1, 1, 1, 1, 1};
  uint32_t padding = 0;
  uint64_t origin = 0;

  uint64_t rowBytes() const { return uint64_t(box[0]) * elementBytes; }
  uint64_t boxRows() const {
    return uint64_t(box[1]) * box[2] * box[3] * box[4];
  }

  /// The rule of the hardware that the map breaks, if any.
  std::optional<std::string> findFlaw() const;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_TENSORMAP_H
