// The search that `tile-run --tune` makes.

#ifndef TILE_LIB_TOOLS_TUNE_H
#define TILE_LIB_TOOLS_TUNE_H

#include "Device.h"

namespace tile {

/// Puts each combination of `NAME=V1,V2...` into `arguments` and `options`, and
/// measures it. Prints the costs, and leaves the cheapest in place.
llvm::Error tune(llvm::ArrayRef<std::string> tunes, Arguments &arguments,
                 CompileOptions &options, const Device &device,
                 llvm::function_ref<llvm::Expected<double>()> measure);

} // namespace tile

#endif // TILE_LIB_TOOLS_TUNE_H
