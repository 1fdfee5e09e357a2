#ifndef TILE_LIB_FRONTEND_LOWERKERNEL_H
#define TILE_LIB_FRONTEND_LOWERKERNEL_H

#include "Names/Sources.h"

namespace tile::frontend {

/// Does the work of Program::lower.
Expected<LoweredKernel> lowerKernel(Sources &sources, const Function &function,
                                    const KernelDeclaration &declaration,
                                    ArrayRef<Binding> bindings,
                                    const LoweringOptions &options,
                                    mlir::ModuleOp module);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_LOWERKERNEL_H
