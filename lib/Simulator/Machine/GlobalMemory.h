//===- GlobalMemory.h - The buffers of a launch -----------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_GLOBALMEMORY_H
#define TILE_LIB_SIMULATOR_GLOBALMEMORY_H

#include "../Kernel.h"
#include "GlobalHistory.h"

#include <atomic>
#include <deque>
#include <mutex>

namespace tile::sim {

/// Keeps the history of each page, and can undo all writes. Threads may share
/// it.
class GlobalMemory {
  struct Region;

public:
  struct Allocation : Buffer {
    uint64_t address;
    Region *region;

    bool contains(uint64_t first, uint64_t size) const {
      return first - address < bytes && size <= bytes - (first - address);
    }
    uint8_t *host(uint64_t at) const {
      return static_cast<uint8_t *>(data) + (at - address);
    }
    /// The shape, or the number of elements if that does not fit the buffer.
    std::vector<int64_t> extents() const;
    /// For example `x[3, 17]`; the address may lie outside.
    std::string describe(uint64_t at) const;
  };

  GlobalMemory(llvm::ArrayRef<Buffer> buffers,
               llvm::ArrayRef<uint8_t> moduleData, bool ordersClusters);

  /// The allocation that holds the bytes and that the pointer may reach.
  const Allocation *find(uint64_t address, uint64_t size, Origin origin) const;
  /// The allocation that a stray pointer was most likely meant for.
  const Allocation *intended(uint64_t address, Origin origin) const;
  /// The origin of a pointer that comes from the host.
  Origin originOf(uint64_t address) const;
  llvm::ArrayRef<Allocation> all() const { return allocations; }

  /// Most buffers are only read or only written, so reads leave no history at
  /// first. Returns false if the allocation turns out to need one; the launch
  /// must then `restart`.
  bool admit(const Allocation &allocation, GlobalAccess::Kind kind);

  /// Checks and records an access, and for a write stores `data`. Only a fatal
  /// conflict cuts it short.
  std::optional<GlobalConflict> access(const Allocation &allocation,
                                       uint64_t address, uint64_t size,
                                       const GlobalAccessor &by,
                                       const uint8_t *data);

  /// Undoes all writes and forgets all accesses.
  void restart();

private:
  static constexpr unsigned pageBytes = PageHistory::bytes;

  struct Page {
    std::mutex mutex;
    std::unique_ptr<PageHistory> history;
    /// The page before its first write.
    std::vector<uint8_t> original;
  };

  /// Allocations that overlap share a region.
  struct Region {
    uint64_t address = 0, end = 0;
    uint8_t *host = nullptr;
    std::atomic<bool> read = false, written = false;
    bool tracksReads = false;
    std::vector<Page> pages;

    llvm::MutableArrayRef<uint8_t> bytesOfPage(size_t page);
  };

  const bool ordersClusters;
  std::vector<uint8_t> moduleData;
  std::vector<Allocation> allocations;
  std::deque<Region> regions;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_GLOBALMEMORY_H
