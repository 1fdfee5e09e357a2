// Everything that one Program has read, and where names come from.

#ifndef TILE_LIB_FRONTEND_NAMES_SESSION_H
#define TILE_LIB_FRONTEND_NAMES_SESSION_H

#include "Library.h"

namespace tile::frontend {

class Module;

class Session {
public:
  explicit Session(SourceOptions options);
  ~Session();

  template <typename T, typename... Args>
  T &makeScope(Args &&...args) {
    auto scope = std::make_unique<T>(*this, std::forward<Args>(args)...);
    return static_cast<T &>(*scopes.emplace_back(std::move(scope)));
  }

  void allowSteps(int64_t count) {
    steps = 0;
    stepLimit = count;
  }

  // Imports.cpp

  /// Parses the program's own file.
  Expected<Module &> addModule(StringRef text, StringRef path);
  /// The module that `importer` calls `name`, which may start with dots.
  std::optional<Value> import(StringRef name, const SourceFile &importer);
  /// The module in `stem.py`, `stem.tile` or the folder `stem`, if any.
  Module *findModule(StringRef stem);
  Expected<const SourceFile &> read(StringRef path);

  // LiveObjects.cpp

  Value adopt(const Symbol &symbol);
  Expected<Function> adopt(const FunctionSource &source);
  /// Drops the host's answers, which may have changed.
  void forgetLiveObjects() { liveScopes.clear(); }

  const SourceOptions options;
  Library library;
  std::vector<std::unique_ptr<SourceFile>> files;
  /// Work done, against the limits.
  int64_t steps = 0;
  /// None while the kernels are being listed.
  std::optional<int64_t> stepLimit;
  unsigned depth = 0, calls = 0;

private:
  Scope &adopt(const std::shared_ptr<Namespace> &object);

  std::vector<std::unique_ptr<Scope>> scopes;
  /// By absolute path without its ending; null where there is none.
  llvm::StringMap<Module *> modules;
  llvm::DenseMap<Namespace *, std::unique_ptr<Scope>> liveScopes;
};

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_NAMES_SESSION_H
