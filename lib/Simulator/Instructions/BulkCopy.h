//===- BulkCopy.h - Copies by the tensor memory accelerator -----*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_BULKCOPY_H
#define TILE_LIB_SIMULATOR_BULKCOPY_H

#include "Memory.h"

namespace tile::sim {

/// Decodes what follows `cp.async.bulk` in a copy, a reduction or a prefetch.
void decodeBulkCopy(Decoder &d, bool reduces);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_BULKCOPY_H
