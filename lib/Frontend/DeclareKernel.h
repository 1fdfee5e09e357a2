// What a kernel's decorators, annotations and defaults tell its caller.

#ifndef TILE_LIB_FRONTEND_DECLAREKERNEL_H
#define TILE_LIB_FRONTEND_DECLAREKERNEL_H

#include "Names/Sources.h"

namespace tile::frontend {

/// Does the work of Program::applyHeuristics.
Error applyHeuristics(Sources &sources, const Function &function,
                      std::map<std::string, Binding> &known);

Expected<KernelDeclaration> declareKernel(Sources &sources, StringRef name,
                                          const Function &function);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_DECLAREKERNEL_H
