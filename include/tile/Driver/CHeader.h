// Kernels as a header for C and C++ programs that have only the CUDA driver.

#ifndef TILE_DRIVER_CHEADER_H
#define TILE_DRIVER_CHEADER_H

#include "tile/Driver/Compile.h"

namespace tile {

/// Embeds the PTX and writes launchers, whose names start with `prefix`, for
/// each kernel. `compilations` are of one source, in rising order of
/// architecture.
llvm::Expected<std::string>
writeCHeader(llvm::ArrayRef<Compilation> compilations, llvm::StringRef prefix);

} // namespace tile

#endif // TILE_DRIVER_CHEADER_H
