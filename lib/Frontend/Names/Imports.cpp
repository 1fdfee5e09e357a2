// Finds and reads the files that imports name.

#include "../Limits.h"
#include "Module.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace tile::frontend {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static std::string absolute(StringRef relative) {
  llvm::SmallString<256> result(relative);
  if (fs::make_absolute(result))
    return relative.str();
  path::remove_dots(result, /*remove_dot_dot=*/true);
  return result.str().str();
}

Expected<Module &> Sources::addModule(StringRef text, StringRef filePath) {
  const SourceFile &file =
      *files.emplace_back(TRY(SourceFile::parse(text.str(), filePath.str())));
  std::string stem = absolute(filePath), folder;
  stem.resize(stem.size() - path::extension(stem).size());
  if (path::filename(stem) == "__init__")
    stem = folder = path::parent_path(stem).str();
  Module &module = makeScope<Module>(filePath.str(), folder);
  module.contents = &makeScope<FileScope>(file, *file.root);
  modules[stem] = &module;
  return module;
}

Expected<const SourceFile &> Sources::read(StringRef filePath) {
  auto buffer = llvm::MemoryBuffer::getFile(filePath);
  if (!buffer)
    return fail("cannot read '{}': {}", filePath, buffer.getError().message());
  StringRef text = (*buffer)->getBuffer().take_front(limits::fileBytes + 1);
  return *files.emplace_back(
      TRY(SourceFile::parse(text.str(), filePath.str())));
}

Module *Sources::moduleAt(StringRef stem) {
  auto [entry, isNew] = modules.try_emplace(stem);
  if (!isNew)
    return entry->second;
  std::string folder = stem.str();
  for (StringRef ending : {"/__init__.py", ".tile", ".py"})
    if (std::string file = folder + ending.str(); fs::is_regular_file(file))
      return entry->second =
                 &makeScope<Module>(file, ending[0] == '/' ? folder : "");
  if (fs::is_directory(folder))
    entry->second = &makeScope<Module>("", folder);
  return entry->second;
}

std::optional<Value> Sources::findModule(StringRef name,
                                         const SourceFile &importer) {
  if (Library::owns(name))
    return library.resolve(name);
  std::string importerPath = absolute(importer.path);
  StringRef folder = path::parent_path(importerPath);
  SmallVector<std::string> roots;
  if (name.consume_front(".")) {
    while (name.consume_front("."))
      folder = path::parent_path(folder);
    roots.push_back(folder.str());
  } else {
    // In a package, the folder above it comes first, as it does for Python.
    StringRef top = folder;
    while (path::has_parent_path(top) && fs::exists(top + "/__init__.py"))
      top = path::parent_path(top);
    roots = {top.str(), folder.str()};
    for (StringRef given : options.includeDirs)
      roots.push_back(absolute(given));
    // A package need not have an __init__.py.
    for (; !folder.empty(); folder = path::parent_path(folder))
      if (path::filename(folder) == name.split('.').first)
        roots.push_back(path::parent_path(folder).str());
  }
  std::string relative = name.empty() ? "" : "/" + name.str();
  std::ranges::replace(relative, '.', '/');
  for (const std::string &root : roots)
    if (Module *module = moduleAt(root + relative))
      return module;
  return std::nullopt;
}

Expected<Value> Sources::import(const Node &statement, const Node &alias,
                                const SourceFile &file) {
  bool isFrom = statement.kind == Node::ImportFrom;
  if (isFrom && Library::owns(statement.text) && alias.text != "*") {
    std::string path = (statement.text + "." + alias.text).str();
    if (std::optional<Value> value = library.resolve(path))
      return *value;
    return fail("{} is not supported{}", path, library.suggestFor(path));
  }
  // `import a.b` binds `a`.
  StringRef name = isFrom              ? statement.text
                   : alias.children[0] ? alias.text
                                       : alias.text.split('.').first;
  std::optional<Value> module = findModule(name, file);
  if (!module)
    return fail("the module '{}' was not found; name its folder with -I", name);
  if (!isFrom || alias.text == "*")
    return *module;
  if (auto value = (*module->as<Scope *>())->lookup(alias.text, Scope::atEnd))
    return *value;
  return fail("the module '{}' has no '{}'", name, alias.text);
}

std::optional<Value> Sources::importAll(StringRef name, const Node &statement,
                                        const SourceFile &file) {
  Effort effort(budget);
  if (name.starts_with("_") || llvm::errorToBool(effort.check()))
    return std::nullopt;
  if (Library::owns(statement.text))
    return library.resolve((statement.text + "." + name).str());
  std::optional<Value> module = findModule(statement.text, file);
  return module ? (*module->as<Scope *>())->lookup(name, Scope::atEnd)
                : std::nullopt;
}

std::optional<Value> Module::lookup(StringRef name, uint32_t before) {
  if (!contents && !failure && !path.empty()) {
    if (Expected<const SourceFile &> file = sources.read(path))
      contents = &sources.makeScope<FileScope>(*file, *file->root);
    else
      failure =
          unknownFrom(file.takeError(), "is in a file that cannot be read");
  }
  if (std::optional<Value> value =
          contents ? contents->lookup(name, before) : failure)
    return value;
  if (Module *inner = folder.empty()
                          ? nullptr
                          : sources.moduleAt(folder + "/" + name.str()))
    return inner;
  return std::nullopt;
}

std::vector<StringRef> Module::names() {
  return contents ? contents->names() : std::vector<StringRef>();
}

} // namespace tile::frontend
