//===- Memory.h - What the families that access memory share ----*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_MEMORY_H
#define TILE_LIB_SIMULATOR_MEMORY_H

#include "../Machine/MemoryPort.h"
#include "Decoder.h"

namespace tile::sim {

/// Reads `.acquire`, `.gpu`, `.volatile` and their like.
Semantics takeSemantics(Decoder &d);

/// Strong accesses of global memory happen in the order of the clusters.
inline bool needsTurn(const Warp &warp, Semantics semantics, Space space) {
  return semantics.strong && space <= Space::Global && !warp.cluster.hasTurn;
}

/// Checks that `pointer` is an initialised mbarrier, or faults.
MBarrier *findMBarrier(Warp &warp, Pointer pointer);

/// Counts `arrivals` and `bytes` off the present phase, or faults.
bool signal(Warp &warp, MBarrier &barrier, int64_t arrivals, int64_t bytes);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_MEMORY_H
