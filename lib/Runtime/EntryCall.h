// A call whose entry is chosen, as the GPU and the simulator both take it.

#ifndef TILE_LIB_RUNTIME_ENTRYCALL_H
#define TILE_LIB_RUNTIME_ENTRYCALL_H

#include "HostSteps.h"

namespace tile {

struct EntryCall {
  const EntryDescription &entry;
  llvm::ArrayRef<Argument> arguments;
  /// Not empty, and within a GPU's limits.
  const Grid &grid;
  const HostValues &values;

  sim::Dim3 getPrograms() const {
    return {static_cast<uint32_t>(grid[0]), static_cast<uint32_t>(grid[1]),
            static_cast<uint32_t>(grid[2])};
  }

  /// The blocks to launch where there is room for `resident` of them at once.
  sim::Dim3 getBlocks(int64_t resident) const {
    if (!entry.persistent)
      return getPrograms();
    // The fewest blocks that need no more rounds: each round then works on the
    // same number of neighbouring programs, which share what they load.
    int64_t cluster = entry.cluster;
    int64_t work = llvm::divideCeilSigned(grid[0] * grid[1] * grid[2], cluster);
    int64_t rounds =
        llvm::divideCeilSigned(work, std::max<int64_t>(resident / cluster, 1));
    return {
        static_cast<uint32_t>(llvm::divideCeilSigned(work, rounds) * cluster),
        1, 1};
  }
};

} // namespace tile

#endif // TILE_LIB_RUNTIME_ENTRYCALL_H
