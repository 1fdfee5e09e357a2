#ifndef TILE_LIB_FRONTEND_KERNEL_H
#define TILE_LIB_FRONTEND_KERNEL_H

#include "Names/Session.h"

namespace tile::frontend {

/// Does the work of Program::lower.
Expected<LoweredKernel> lowerKernel(Session &session, const Function &function,
                                    const KernelDeclaration &declaration,
                                    ArrayRef<Binding> bindings,
                                    const LoweringOptions &options,
                                    mlir::ModuleOp module);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_KERNEL_H
