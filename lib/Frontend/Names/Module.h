#ifndef TILE_LIB_FRONTEND_NAMES_MODULE_H
#define TILE_LIB_FRONTEND_NAMES_MODULE_H

#include "FileScope.h"

namespace tile::frontend {

/// A file or a package, which is read when the first name is looked up.
class Module : public Scope {
public:
  /// A package has a `folder`, and need not have a file.
  Module(Sources &sources, std::string path, std::string folder)
      : sources(sources), path(std::move(path)), folder(std::move(folder)) {}

  std::optional<Value> lookup(StringRef name, uint32_t before) override;
  std::vector<StringRef> names() override;

  FileScope *contents = nullptr;

private:
  Sources &sources;
  std::string path, folder;
  /// Why the file could not be read.
  std::optional<Value> failure;
};

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_NAMES_MODULE_H
