// Brings in the libdevice functions that a module calls.

#ifndef TILE_TARGET_LIBDEVICE_H
#define TILE_TARGET_LIBDEVICE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace tile {

/// Leaves them internal and marked for inlining. Reads nothing if none is
/// called.
llvm::Error linkLibdevice(llvm::Module &module, unsigned arch,
                          llvm::function_ref<std::string()> findLibdevice);

} // namespace tile

#endif // TILE_TARGET_LIBDEVICE_H
