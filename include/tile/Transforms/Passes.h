#ifndef TILE_TRANSFORMS_PASSES_H
#define TILE_TRANSFORMS_PASSES_H

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"
#include "tile/Dialect/MachineOps.h"
#include "tile/Target/Target.h"

namespace tile {

#define GEN_PASS_DECL
#include "tile/Transforms/Passes.h.inc"

/// Reports a tile that has no layout, or one that does not fit its kernel.
mlir::LogicalResult requireLayouts(mlir::func::FuncOp kernel);

} // namespace tile

#endif // TILE_TRANSFORMS_PASSES_H
