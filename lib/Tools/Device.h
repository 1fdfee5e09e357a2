// Where tile-run puts a call's arrays and launches it: a GPU or the simulator.

#ifndef TILE_LIB_TOOLS_DEVICE_H
#define TILE_LIB_TOOLS_DEVICE_H

#include "Arguments.h"

namespace tile {

class Device {
public:
  virtual ~Device() = default;

  /// Makes the device's copy of each buffer anew, and gives their addresses.
  virtual llvm::Expected<std::vector<uint64_t>>
  upload(llvm::ArrayRef<Buffer> buffers) = 0;
  /// Copies back the buffer that was uploaded as number `index`.
  virtual llvm::Error download(size_t index, const Buffer &buffer) = 0;

  virtual llvm::Expected<std::unique_ptr<Kernel>>
  load(const Compilation &compilation) = 0;

  /// Runs to the end a launch for which the kernel has an entry.
  virtual llvm::Expected<sim::Result> run(const Kernel &kernel,
                                          llvm::ArrayRef<Argument> arguments,
                                          const Grid &grid) = 0;

  /// What a launch costs, in the device's own measure.
  virtual llvm::Expected<double> measure(const Kernel &kernel,
                                         llvm::ArrayRef<Argument> arguments,
                                         const Grid &grid) = 0;
  virtual std::string describe(double cost) const = 0;
};

/// The first GPU.
llvm::Expected<std::unique_ptr<Device>> makeGpu(unsigned arch);
std::unique_ptr<Device> makeSimulator(sim::Options options, unsigned maxBlocks);

/// One line on standard error that each call replaces, and that empty text
/// removes. It shows only on a terminal.
void showProgress(const llvm::Twine &text);

} // namespace tile

#endif // TILE_LIB_TOOLS_DEVICE_H
