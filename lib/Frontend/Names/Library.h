// The language's own names: the builtin table, the functions that are written
// in the language itself, and the Python modules that stand for them.

#ifndef TILE_LIB_FRONTEND_NAMES_LIBRARY_H
#define TILE_LIB_FRONTEND_NAMES_LIBRARY_H

#include "Scope.h"

#include "llvm/ADT/StringMap.h"

namespace tile::frontend {

/// As a Scope it has every name. One that starts with `_` is the library's
/// own; `_triton_NAME` is what Triton's modules mean by NAME.
class Library : public Scope {
public:
  Library();

  std::optional<Value> lookup(StringRef name, uint32_t before = atEnd) override;
  /// The names that kernels may use.
  std::vector<StringRef> names() override;

  std::optional<Value> lookupPublic(StringRef name);
  /// What `tl.NAME` and `tile.NAME(...)` mean.
  std::optional<Value> lookupInTriton(StringRef name);

  /// The builtin as a function without a body.
  const Function &signatureOf(const Builtin &builtin);

  bool needsKernel(const Builtin &builtin) const {
    return !workOutsideKernels.contains(&builtin);
  }

  // PythonModules.cpp

  /// Whether the dotted name lies in a module that the library stands for.
  static bool owns(StringRef path);
  std::optional<Value> resolve(StringRef path);
  /// "; did you mean 'x'?" for a dotted name that does not resolve.
  std::string suggestFor(StringRef path);
  /// The function that a command line names as `tl.exp` or `libdevice.tanh`.
  std::optional<Value> resolveFunction(StringRef text);

private:
  /// False if there is none left.
  bool parseNextFile();
  Function declare(const SourceFile &file, const Node &definition);

  llvm::StringMap<Value> values;
  llvm::DenseSet<const Builtin *> workOutsideKernels;
  std::map<const Builtin *, Function> signatures;
  std::vector<std::unique_ptr<SourceFile>> files;
  size_t filesParsed = 0;
};

/// As suggest, but the name may also be meant as one of libdevice's.
std::string suggestOrLibdevice(StringRef misspelt, ArrayRef<StringRef> names);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_NAMES_LIBRARY_H
