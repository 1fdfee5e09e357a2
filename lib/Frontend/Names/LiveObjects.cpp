// Names that a host program answers for.

#include "Sources.h"

namespace tile::frontend {
namespace {

class LiveScope : public Scope {
public:
  LiveScope(Sources &sources, std::shared_ptr<Namespace> object)
      : sources(sources), object(std::move(object)) {}

  std::optional<Value> lookup(StringRef name, uint32_t) override {
    auto [entry, isNew] = answers.try_emplace(name);
    if (isNew && object)
      if (std::optional<Symbol> symbol = object->lookup(name))
        entry->second = sources.adopt(*symbol);
    return entry->second;
  }

  std::optional<Function> constructor() override {
    std::optional<FunctionSource> source =
        object ? object->constructor() : std::nullopt;
    return source ? orNothing(sources.adopt(*source)) : std::nullopt;
  }

private:
  Sources &sources;
  std::shared_ptr<Namespace> object;
  llvm::StringMap<std::optional<Value>> answers;
};

} // namespace

Scope &Sources::adopt(const std::shared_ptr<Namespace> &object) {
  std::unique_ptr<Scope> &scope = liveScopes[object.get()];
  if (!scope)
    scope = std::make_unique<LiveScope>(*this, object);
  return *scope;
}

Expected<Function> Sources::adopt(const FunctionSource &source) {
  auto file = llvm::find_if(files, [&](const auto &known) {
    return known->firstLine == source.firstLine && known->path == source.file &&
           known->text == source.text;
  });
  if (file == files.end())
    file = files.insert(
        files.end(),
        TRY(SourceFile::parse(source.text, source.file, source.firstLine)));
  const Node &root = *(*file)->root;
  if (root.children.size() != 1 || root[0].kind != Node::Function)
    return (*file)->error(root.position,
                          "a function must be written with 'def'");
  return Function{.definition = &root[0],
                  .file = file->get(),
                  .globals = &adopt(source.scope),
                  .decorators = root[0][2].children.vec(),
                  .isConstexpr = source.isConstexpr};
}

Value Sources::adopt(const Symbol &symbol) {
  const char *unusable = "cannot be used in a kernel";
  if (const auto *constant = symbol.as<Constant>())
    return fromConstant(*constant);
  if (const auto *object = symbol.as<std::shared_ptr<Namespace>>())
    return &adopt(*object);
  if (const auto *name = symbol.as<LibraryName>()) {
    std::optional<Value> value = library.resolve(name->path);
    return value
               ? *value
               : share(Unknown{"is " + name->path + ", which is not supported" +
                               library.suggestFor(name->path)});
  }
  if (const auto *source = symbol.as<FunctionSource>()) {
    Expected<Function> function = adopt(*source);
    return function ? share(std::move(*function))
                    : unknownFrom(function.takeError(), unusable);
  }
  if (const auto *refused = symbol.as<Unusable>())
    return share(Unknown{unusable + (": " + refused->reason)});
  const auto *named = symbol.as<NamedTuple<Symbol>>();
  std::vector<Value> members;
  for (const Symbol &member :
       named ? named->members : *symbol.as<std::vector<Symbol>>())
    if (members.emplace_back(adopt(member)).is<Unknown>())
      return members.back();
  Expected<Value> tuple = named ? makeRecord(std::move(members), named->fields)
                                : makeTuple(std::move(members));
  return tuple ? *tuple : unknownFrom(tuple.takeError(), unusable);
}

} // namespace tile::frontend
