// Writes a tool's results, and never half of them.

#ifndef TILE_LIB_TOOLS_OUTPUT_H
#define TILE_LIB_TOOLS_OUTPUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace tile {

struct Output {
  /// `-` is standard output.
  std::string path;
  std::function<void(llvm::raw_ostream &)> write;
};

/// Writes every file whole, or leaves all of them as they were.
llvm::Error writeOutputs(llvm::ArrayRef<Output> outputs);

/// Fails if anything written to standard output was lost.
llvm::Error flushStandardOutput();

} // namespace tile

#endif // TILE_LIB_TOOLS_OUTPUT_H
