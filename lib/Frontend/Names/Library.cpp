#include "Library.h"

#include "../Builtins/Builtin.h"

namespace tile::frontend {

/// The files of Library/, those that most kernels need first.
static constexpr const char *sources[] = {
#include "Library.inc"
};

Library::Library() {
  for (ArrayRef<Builtin> table :
       {constantBuiltins(), shapeBuiltins(), memoryBuiltins(), mathBuiltins(),
        reductionBuiltins(), debugBuiltins()})
    for (const Builtin &builtin : table)
      values[builtin.name()] = &builtin;
  for (const DTypeInfo &dtype : kDTypes)
    values[dtype.name] = Type{*parseDType(dtype.name)};
  values["libdevice"] = LibraryName{"triton.language.extra.libdevice"};
}

Function Library::declare(const SourceFile &file, const Node &definition) {
  return {.definition = &definition,
          .file = &file,
          .globals = this,
          .isLibrary = true};
}

bool Library::parseNextFile() {
  if (filesParsed == std::size(sources))
    return false;
  const SourceFile &file = *files.emplace_back(
      llvm::cantFail(SourceFile::parse(sources[filesParsed++], "library")));
  for (const Node *statement : file.root->children)
    if (statement->kind == Node::Function)
      values[statement->text] = share(declare(file, *statement));
  return true;
}

const Function &Library::signatureOf(const Builtin &builtin) {
  auto [entry, isNew] = signatures.try_emplace(&builtin);
  if (isNew) {
    const SourceFile &file =
        *files.emplace_back(llvm::cantFail(SourceFile::parse(
            "def " + builtin.signature.str() + ": pass", "library")));
    entry->second = declare(file, (*file.root)[0]);
  }
  return entry->second;
}

std::optional<Value> Library::lookup(StringRef name, uint32_t) {
  do {
    if (auto found = values.find(name); found != values.end())
      return found->second;
  } while (parseNextFile());
  return std::nullopt;
}

std::vector<StringRef> Library::names() {
  while (parseNextFile()) {
  }
  std::vector<StringRef> names;
  for (StringRef name : values.keys())
    if (!name.starts_with("_"))
      names.push_back(name);
  return names;
}

std::optional<Value> Library::lookupPublic(StringRef name) {
  return name.starts_with("_") ? std::nullopt : lookup(name);
}

std::optional<Value> Library::lookupInTriton(StringRef name) {
  if (std::optional<DType> dtype = parseDType(name))
    return Type{*dtype};
  std::optional<Value> ours = lookupPublic(name);
  // Triton's version of a name is in the same file as ours.
  auto theirs = values.find("_triton_" + name.str());
  return theirs == values.end() ? ours : theirs->second;
}

bool Library::owns(StringRef path) {
  return llvm::is_contained<StringRef>(
      {"triton", "tilec", "math", "os", "builtins"}, path.split('.').first);
}

std::optional<Value> Library::resolve(StringRef path) {
  auto [parent, name] = path.rsplit('.');
  StringRef root = path.split('.').first;
  if (!owns(path) || path.contains(".experimental"))
    return std::nullopt;
  if (name.empty())
    return LibraryName{path.str()};
  if (root == "math")
    return name == "pow"    ? lookup(name)
           : name == "prod" ? lookup("_product")
                            : lookupInPythonMath(name);
  if (path == "os.getenv" || path == "os.environ.get")
    return lookup("_getenv");
  if (root == "os")
    return path == "os.environ" ? std::optional<Value>(LibraryName{path.str()})
                                : std::nullopt;
  if (parent.ends_with(".libdevice"))
    return lookupInLibdevice(name);
  if (parent.ends_with(".PropagateNan") && (name == "ALL" || name == "NONE"))
    return name == "ALL";
  // Types of other GPUs are here so that kernels can compare with them.
  static constexpr llvm::StringLiteral modules[] = {
      "float8e4b8", "float8e4b15", "float8e5b16", "language",
      "core",       "standard",    "random",      "math",
      "extra",      "cuda",        "libdevice",   "cann",
      "extension",  "target_info", "runtime",     "PropagateNan"};
  if (root != "builtins" && llvm::is_contained(modules, name))
    return LibraryName{path.str()};
  if (root != "triton")
    return lookupPublic(name);
  if (name == "__version__")
    return std::string("3.6.0");
  if (name == "TRITON_MAX_TENSOR_NUMEL")
    return Integer(kMaxTileElements);
  std::optional<Value> value = lookupInTriton(name);
  // Earlier versions of Triton had libdevice's functions in tl.math.
  return value || !parent.ends_with(".math") ? value : lookupInLibdevice(name);
}

} // namespace tile::frontend
