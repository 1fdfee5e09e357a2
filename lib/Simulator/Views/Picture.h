//===- Picture.h - Draw who accessed a buffer -------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_PICTURE_H
#define TILE_LIB_SIMULATOR_PICTURE_H

#include "../Machine/GlobalMemory.h"

#include "llvm/Support/raw_ostream.h"

namespace tile::sim {

/// Shows a buffer as a matrix: its last axis across, and the others down.
class Picture {
public:
  explicit Picture(const GlobalMemory::Allocation &buffer);

  /// Threads may call this at once, in any order, and more than once.
  void record(uint64_t address, uint64_t size, uint32_t block, bool isWrite);

  using Namer = llvm::function_ref<std::string(uint64_t block)>;
  /// Returns an SVG document.
  std::string draw(Namer nameBlock) const;

private:
  struct Element {
    enum Use : uint8_t { Absent, Untouched, Read, Written };

    /// Writers hide readers.
    Use use = Absent;
    /// Whether `block` is only the first of several.
    bool several = false;
    uint32_t block = 0;

    bool operator==(const Element &) const = default;
  };

  void drawElements(llvm::raw_ostream &os, unsigned side,
                    Namer nameBlock) const;

  const GlobalMemory::Allocation &buffer;
  uint64_t rows, columns;
  /// A large buffer is cut down to its top left corner.
  unsigned shownRows, shownColumns;
  std::mutex mutex;
  std::vector<Element> elements;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_PICTURE_H
