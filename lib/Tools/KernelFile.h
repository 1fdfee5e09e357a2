// The kernel that tile-run is given, whether as source or as IR.

#ifndef TILE_LIB_TOOLS_KERNELFILE_H
#define TILE_LIB_TOOLS_KERNELFILE_H

#include "tile/Driver/Compile.h"

namespace tile {

class KernelFile {
public:
  /// Takes the kernel that the options name, or else the file's default one.
  llvm::Error read(llvm::StringRef path, const CompileOptions &options);
  llvm::Expected<Compilation> compile(CompileOptions options);

  KernelDeclaration declaration;
  /// Nothing if the file is IR.
  std::optional<Program> program;

private:
  llvm::Error declareFromIR(CompileOptions options);

  std::unique_ptr<llvm::MemoryBuffer> input;
};

} // namespace tile

#endif // TILE_LIB_TOOLS_KERNELFILE_H
