// The shared memory that ops take.

#ifndef TILE_ANALYSIS_SHAREDMEMORY_H
#define TILE_ANALYSIS_SHAREDMEMORY_H

#include "tile/Dialect/MachineOps.h"
#include "tile/Dialect/SharedLayout.h"

namespace tile {

SharedLayout getSharedLayout(SharedType type);
/// Where `buffer` begins in a slot; for the number of buffers, the slot's size.
int64_t getBufferOffset(RingOp ring, unsigned buffer);
/// The shared memory that `op` allocates, for its result or as scratch.
int64_t getSharedBytes(mlir::Operation *op);

} // namespace tile

#endif // TILE_ANALYSIS_SHAREDMEMORY_H
