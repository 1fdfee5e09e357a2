// Where a Program's names come from: its files, the library and live objects.

#ifndef TILE_LIB_FRONTEND_NAMES_SOURCES_H
#define TILE_LIB_FRONTEND_NAMES_SOURCES_H

#include "../Budget.h"
#include "Library.h"

namespace tile::frontend {

class Module;

class Sources {
public:
  explicit Sources(SourceOptions options) : options(std::move(options)) {}

  template <typename T, typename... Args>
  T &makeScope(Args &&...args) {
    auto scope = std::make_unique<T>(*this, std::forward<Args>(args)...);
    return static_cast<T &>(*scopes.emplace_back(std::move(scope)));
  }

  // Imports.cpp

  /// Parses the program's own file.
  Expected<Module &> addModule(StringRef text, StringRef path);
  /// What one Alias of an import statement in `file` binds.
  Expected<Value> import(const Node &statement, const Node &alias,
                         const SourceFile &file);
  /// What `from MODULE import *` binds to the name, if anything.
  std::optional<Value> importAll(StringRef name, const Node &statement,
                                 const SourceFile &file);
  /// The module in `stem.py`, `stem.tile` or the folder `stem`, if any.
  Module *moduleAt(StringRef stem);
  Expected<const SourceFile &> read(StringRef path);

  // LiveObjects.cpp

  Value adopt(const Symbol &symbol);
  Expected<Function> adopt(const FunctionSource &source);
  /// Drops the host's answers, which may have changed.
  void forgetLiveObjects() { liveScopes.clear(); }

  const SourceOptions options;
  Library library;
  std::vector<std::unique_ptr<SourceFile>> files;
  Budget budget;

private:
  /// The module that `importer` calls `name`, which may start with dots.
  std::optional<Value> findModule(StringRef name, const SourceFile &importer);
  Scope &adopt(const std::shared_ptr<Namespace> &object);

  std::vector<std::unique_ptr<Scope>> scopes;
  /// By absolute path without its ending; null where there is none.
  llvm::StringMap<Module *> modules;
  llvm::DenseMap<Namespace *, std::unique_ptr<Scope>> liveScopes;
};

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_NAMES_SOURCES_H
