// From tile-run's arguments to code and arrays on a device.

#ifndef TILE_LIB_TOOLS_LAUNCH_H
#define TILE_LIB_TOOLS_LAUNCH_H

#include "Device.h"
#include "KernelFile.h"

namespace tile {

/// A launch whose code is loaded and whose arrays are on the device.
struct Launch {
  std::unique_ptr<Kernel> kernel;
  std::vector<Argument> arguments;
  Grid grid = {};
  /// The entry that it takes, and what the compiler had to say.
  std::string entry, messages;
};

/// Without the text of a `grid`, takes the declared one. With `knowsCall`, the
/// code may assume all that holds for these arguments. Where the entries that
/// the options ask for do not suit the call, it compiles the plain one.
llvm::Expected<Launch> prepareLaunch(KernelFile &file, Arguments &arguments,
                                     std::optional<llvm::StringRef> grid,
                                     CompileOptions options, bool knowsCall,
                                     Device &device);

} // namespace tile

#endif // TILE_LIB_TOOLS_LAUNCH_H
