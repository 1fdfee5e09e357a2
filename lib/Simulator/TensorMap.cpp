//===- TensorMap.cpp - The simulator's form of a CUtensorMap --------------===//

#include "TensorMap.h"
#include "tile/Simulator/Simulator.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <bit>

using namespace llvm;

namespace tile::sim {

std::optional<std::string> TensorMap::findFlaw() const {
  if (mark != expectedMark || rank < 1 || rank > maxRank)
    return "it was not made by encodeTensorMap";
  if (!is_contained({1U, 2U, 4U, 8U}, elementBytes))
    return "an element has 1, 2, 4 or 8 bytes, not " + utostr(elementBytes);
  if (!base || base % 16)
    return "the base must be a non-zero multiple of 16";
  for (uint64_t extent : extents)
    if (extent < 1 || extent > 1ULL << 32)
      return "an extent must be from 1 to 2^32, not " + utostr(extent);
  for (uint64_t stride : strides)
    if (stride % 16 || stride >> 40)
      return "a stride must be a multiple of 16 bytes below 2^40, not " +
             utostr(stride);
  for (uint32_t side : box)
    if (side < 1 || side > 256)
      return "a side of the box must be from 1 to 256, not " + utostr(side);
  if (rowBytes() % 16)
    return "a row of the box must be a multiple of 16 bytes, not " +
           utostr(rowBytes());
  if (!is_contained({0U, 32U, 64U, 128U}, swizzleBytes))
    return "the swizzle must span 0, 32, 64 or 128 bytes, not " +
           utostr(swizzleBytes);
  if (swizzleBytes && rowBytes() != swizzleBytes)
    return "a row of the box must have the swizzle's " + utostr(swizzleBytes) +
           " bytes, not " + utostr(rowBytes());
  if (rowBytes() * boxRows() > 228 << 10)
    return "the box is larger than shared memory";
  return std::nullopt;
}

Expected<TensorMapBytes> encodeTensorMap(const TensorMapSpec &spec) {
  size_t rank = spec.extents.size();
  if (rank < 1 || rank > TensorMap::maxRank || spec.box.size() != rank ||
      spec.strides.size() != rank - 1)
    return createStringError("invalid tensor map: it needs 1 to 5 extents, as "
                             "many sides of the box, and one stride less");
  TensorMap map{.elementBytes = spec.elementBytes,
                .swizzleBytes = spec.swizzleBytes,
                .rank = uint32_t(rank),
                .base = reinterpret_cast<uintptr_t>(spec.base),
                .origin = reinterpret_cast<uintptr_t>(spec.origin ? spec.origin
                                                                  : spec.base)};
  copy(spec.extents, map.extents);
  copy(spec.strides, map.strides);
  copy(spec.box, map.box);
  if (std::optional<std::string> flaw = map.findFlaw())
    return createStringError("invalid tensor map: " + *flaw);
  return std::bit_cast<TensorMapBytes>(map);
}

} // namespace tile::sim
