// Two warpgroups take turns to issue products, so that one's arithmetic falls
// beside the other's products. A turn is a run of products with no wait
// between.

#ifndef TILE_CONVERSION_TURNS_H
#define TILE_CONVERSION_TURNS_H

#include "Thread.h"

namespace tile {

/// Lowers a consumer, starting and ending its warpgroups' turns if they take
/// any.
void lowerWithTurns(Thread &t, mlir::Block &consumer);

/// Runs `issue`, which writes a wgmma, within the warpgroup's turn if it needs
/// one.
void issueInTurn(Thread &t, MmaOp mma, llvm::function_ref<void()> issue);

} // namespace tile

#endif // TILE_CONVERSION_TURNS_H
