//===- GlobalMemory.h - The buffers of a launch -----------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_GLOBALMEMORY_H
#define TILE_LIB_SIMULATOR_GLOBALMEMORY_H

#include "../Kernel.h"
#include "Clock.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <deque>
#include <mutex>

namespace tile::sim {

struct GlobalAccess {
  enum Kind : uint8_t { Read, Write, AtomicRead, AtomicWrite };

  uint32_t cluster = 0;
  /// 0 where there has been no access.
  Time time = 0;
  uint32_t warp : 9 = 0;
  uint32_t pc : 21 = 0;
  /// The cluster wrote another value here before.
  uint32_t rewrites : 1 = 0;
  /// Another warp of the cluster wrote the same value.
  uint32_t echoes : 1 = 0;

  Stamp stamp() const { return {warp, time}; }
};

struct GlobalConflict {
  GlobalAccess::Kind kind;
  GlobalAccess other;
  uint64_t address;
};

/// Finds races between clusters, and can undo all writes. Threads may share it.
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

  /// Says whether an earlier access is ordered before the present one.
  using Follows = llvm::function_ref<bool(const GlobalAccess &)>;

  GlobalMemory(llvm::ArrayRef<Buffer> buffers,
               llvm::ArrayRef<uint8_t> moduleData);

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

  /// Checks and records an access, and for a write stores `data`. A conflict
  /// within one cluster is returned only for a read that may see a stale value.
  std::optional<GlobalConflict> access(const Allocation &allocation,
                                       uint64_t address, uint64_t size,
                                       GlobalAccess::Kind kind, GlobalAccess by,
                                       Follows follows,
                                       const uint8_t *data = nullptr);

  /// Undoes all writes and forgets all accesses.
  void restart();

private:
  static constexpr unsigned pageBytes = 4096;

  /// Two accesses of one kind; from two clusters, if two have made any.
  using Cell = std::array<GlobalAccess, 2>;

  struct History {
    /// The base-2 logarithm of the bytes that a cell covers.
    unsigned shift = 4;
    /// One for each kind of access; empty until there is one.
    std::vector<Cell> planes[4];
    /// The page before its first write.
    std::vector<uint8_t> original;

    void refine(unsigned to);
    std::optional<GlobalConflict> record(size_t cell, GlobalAccess::Kind kind,
                                         GlobalAccess by, Follows follows,
                                         bool changes);
  };

  struct Page {
    std::mutex mutex;
    std::unique_ptr<History> history;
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

  std::vector<uint8_t> moduleData;
  std::vector<Allocation> allocations;
  std::deque<Region> regions;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_GLOBALMEMORY_H
