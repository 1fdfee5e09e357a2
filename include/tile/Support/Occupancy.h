// How many blocks a multiprocessor holds at once.

#ifndef TILE_SUPPORT_OCCUPANCY_H
#define TILE_SUPPORT_OCCUPANCY_H

#include "tile/Support/TargetInfo.h"

#include <vector>

namespace tile {

struct Occupancy {
  unsigned blocks = 0;
  /// Each resource that has no room for one more.
  std::vector<llvm::StringRef> limits;
};

/// `registers` counts one thread's. If it is zero, they set no limit.
Occupancy getOccupancy(TargetInfo target, unsigned threads,
                       unsigned sharedBytes, unsigned registers);

/// The registers that each thread can have if a block of `threads` is to fit.
unsigned getMostRegisters(unsigned threads);

} // namespace tile

#endif // TILE_SUPPORT_OCCUPANCY_H
