//===- Diamond.h - Branches that only compute -------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_DIAMOND_H
#define TILE_LIB_SIMULATOR_DIAMOND_H

#include "../Kernel.h"

namespace tile::sim {

/// The code between a branch and the first instruction that all its paths
/// reach, where that code has no effect but on the thread's own registers.
struct Diamond {
  uint32_t join;
  std::vector<Slot> written;
};

std::optional<Diamond> findDiamond(const Kernel &kernel, uint32_t branch);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_DIAMOND_H
