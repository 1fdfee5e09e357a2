#include "FileScope.h"

#include "../Interpreter/Interpreter.h"
#include "../Values/Constants.h"
#include "Decorators.h"

namespace tile::frontend {

static constexpr const char *needsPython =
    "has a value that only running Python would tell";

FileScope::FileScope(Session &session, const SourceFile &file,
                     const Node &owner, FileScope *parent)
    : session(session), file(file), owner(owner), parent(parent) {
  if (owner.kind == Node::Function)
    for (const Node *parameter : owner[0].children)
      define(parameter->text.ltrim('*'), *parameter, nullptr, nullptr);
  index(owner.kind == Node::Block   ? owner
        : owner.kind == Node::Class ? owner[0]
                                    : owner[1],
        nullptr);
  // A function may assign these at any time.
  for (const Node *name : file.reassigned)
    if (!parent)
      define(name->text, owner, name, nullptr);
}

bool FileScope::Definition::importsLike(const Definition &other) const {
  auto isFromTriton = [](const Node *line) {
    return line->kind == Node::ImportFrom &&
           line->text.split('.').first == "triton";
  };
  return isFromTriton(statement) && isFromTriton(other.statement) &&
         part->text == other.part->text;
}

void FileScope::define(StringRef name, const Node &statement, const Node *part,
                       Guard *guard) {
  definitions[name].push_back({&statement, part, guard});
}

FileScope::Guard *FileScope::addGuard(Guard *outer, const Node &test,
                                      bool wanted) {
  return &guards.emplace_back(Guard{outer, &test, wanted});
}

void FileScope::index(const Node &block, Guard *guard) {
  for (const Node *statement : block.children)
    indexStatement(*statement, guard);
}

void FileScope::indexStatement(const Node &statement, Guard *guard) {
  ArrayRef<const Node *> children = statement.children;
  auto defineTargets = [&](const Node &target, const Node &by) {
    forEachTarget(target, [&](const Node &name) {
      define(name.text, by, &target, guard);
    });
  };
  auto indexBlocks = [&](ArrayRef<const Node *> blocks, Guard *inner) {
    for (const Node *block : blocks)
      if (block && block->kind == Node::Block)
        index(*block, inner);
  };
  switch (statement.kind) {
  case Node::Function:
  case Node::Class:
    return define(statement.text, statement, nullptr, guard);
  case Node::Import:
  case Node::ImportFrom:
    for (const Node *alias : children)
      define(alias->children[0] ? (*alias)[0].text
                                : alias->text.split('.').first,
             statement, alias, guard);
    return;
  case Node::Assign:
  case Node::Update:
    for (const Node *target : children.drop_back())
      defineTargets(*target, statement);
    return;
  case Node::Annotated:
    if (children[2])
      defineTargets(statement[0], statement);
    return;
  case Node::Call:
    // `sizes.append(4)` changes `sizes`.
    if (statement[0].kind == Node::Attribute &&
        llvm::is_contained<StringRef>({"append", "extend", "insert", "pop",
                                       "remove", "clear", "sort", "reverse",
                                       "update", "add", "setdefault"},
                                      statement[0].text))
      defineTargets(statement[0], statement);
    return;
  case Node::If:
    for (; children.size() > 1; children = children.drop_front(2)) {
      index(*children[1], addGuard(guard, *children[0], true));
      guard = addGuard(guard, *children[0], false);
    }
    return indexBlocks(children, guard);
  case Node::Try: {
    Guard *passes = addGuard(guard, statement, true);
    index(statement[0], passes);
    indexBlocks(children.drop_front(3), addGuard(guard, statement, false));
    indexBlocks(children[1], passes);
    return indexBlocks(children[2], guard);
  }
  case Node::With:
    for (const Node *item : children)
      if (item->kind == Node::As)
        defineTargets((*item)[1], *item);
    return indexBlocks(children, guard);
  case Node::For:
    defineTargets(statement[0], statement[0]);
    [[fallthrough]];
  case Node::While:
  case Node::Foreign:
    return indexBlocks(children, addGuard(guard, statement, true));
  default:
    return;
  }
}

bool FileScope::cannotRaise(const Node &block) {
  return llvm::all_of(block.children, [&](const Node *statement) {
    if (statement->kind == Node::Import || statement->kind == Node::ImportFrom)
      return llvm::all_of(statement->children, [&](const Node *alias) {
        return orNothing(evaluateImport(*statement, *alias)).has_value();
      });
    if (statement->kind == Node::Assign)
      return orNothing(evaluateConstant(session, file, *this,
                                        *statement->children.back()))
          .has_value();
    return statement->kind == Node::Pass || statement->kind == Node::Function;
  });
}

std::optional<bool> FileScope::holds(Guard *guard) {
  SmallVector<Guard *> pending;
  for (Guard *next = guard; next && !next->isEvaluated; next = next->outer)
    pending.push_back(next);
  for (Guard *next : llvm::reverse(pending)) {
    // Until it is decided, it is unknown to the statements that it guards.
    next->isEvaluated = true;
    std::optional<bool> outer = next->outer ? next->outer->holds : true, own;
    const Node &test = *next->test;
    if (outer == false)
      own = !next->wanted;
    else if (test.kind == Node::Try)
      own = cannotRaise(test[0]) ? std::optional(true) : std::nullopt;
    else if (Expected<Value> value =
                 evaluateConstant(session, file, *this, test))
      own = truthOf(*value);
    else
      next->doubt = unknownFrom(value.takeError(), "");
    if (next->doubt.is<None>() && next->outer)
      next->doubt = next->outer->doubt;
    if (own)
      next->holds = *own == next->wanted ? outer : false;
  }
  return guard ? guard->holds : true;
}

std::optional<Value> FileScope::lookup(StringRef name, uint32_t before) {
  const auto &defines = session.options.defines;
  if (auto given = defines.find(std::string_view(name));
      given != defines.end() && owner.kind != Node::Class)
    return fromConstant(given->second);
  std::optional<Value> value;
  if (before != atEnd) {
    value = choose(name, before);
  } else {
    auto [entry, isNew] = finalValues.try_emplace(name);
    std::optional<Value> &final = entry->second;
    if (isNew)
      final = choose(name, before);
    value = final;
  }
  if (value || !parent || (owner.kind == Node::Class && before == atEnd))
    return value;
  return parent->lookup(name, owner.kind == Node::Class ? owner.begin : atEnd);
}

/// The value of a name for which only Python would tell if `place` is the last
/// definition to run.
Value FileScope::undecided(const Definition &place) {
  Unknown unknown{needsPython,
                  {file.message(place.statement->position,
                                "Python would decide whether this runs")},
                  /*canBeDefined=*/true};
  if (const Unknown *doubt = place.guard->doubt.as<Unknown>())
    llvm::append_range(unknown.notes, doubt->notes);
  return share(std::move(unknown));
}

/// The last definition that runs. Where that is not known, all that may be the
/// last must agree.
std::optional<Value> FileScope::choose(StringRef name, uint32_t before) {
  auto earlier = [&](StringRef key) {
    auto found = definitions.find(key);
    llvm::MutableArrayRef<Definition> all;
    if (found != definitions.end())
      all = found->second;
    return all.take_front(llvm::partition_point(all,
                                                [&](const Definition &one) {
                                                  return one.statement->end <=
                                                         before;
                                                }) -
                          all.begin());
  };
  auto own = earlier(name), starred = earlier("*");
  std::optional<Value> chosen;
  const Definition *source = nullptr;
  while (!own.empty() || !starred.empty()) {
    bool isStarred =
        own.empty() || (!starred.empty() && starred.back().statement->end >
                                                own.back().statement->end);
    Definition &next = (isStarred ? starred : own).consume_back();
    std::optional<bool> runs = holds(next.guard);
    if (runs == false)
      continue;
    std::optional<Value> value =
        isStarred ? importAll(name, *next.statement) : valueOf(name, next);
    if (!value)
      continue;
    if (value->is<Unknown>())
      return value;
    if (chosen && !next.importsLike(*source) && !isSame(*chosen, *value))
      return undecided(*source);
    chosen = value;
    source = &next;
    if (runs)
      break;
  }
  return chosen;
}

std::optional<Value> FileScope::valueOf(StringRef name,
                                        Definition &definition) {
  if (definition.state == Definition::Pending) {
    definition.state = Definition::InProgress;
    Expected<Value> value = evaluate(name, definition);
    bool isImport = definition.part && definition.part->kind == Node::Alias;
    definition.value =
        value ? *value
              : unknownFrom(locate(value.takeError(), file,
                                   definition.part ? *definition.part
                                                   : *definition.statement),
                            isImport ? "could not be imported" : needsPython,
                            /*canBeDefined=*/definition.statement->kind !=
                                Node::Import);
    definition.state = Definition::Done;
  }
  return definition.value;
}

/// The part of `value` that `name` gets when it is assigned to `target`.
static Expected<Value> unpack(StringRef name, const Node &target, Value value) {
  if (target.kind == Node::Name)
    return value;
  if (target.kind != Node::Tuple && target.kind != Node::List)
    return fail("it is changed here");
  std::vector<Value> members = TRY(membersOf(value));
  if (members.size() == target.children.size())
    for (auto [inner, member] :
         llvm::reverse(llvm::zip(target.children, members))) {
      bool hasName = false;
      forEachTarget(*inner,
                    [&](const Node &one) { hasName |= one.text == name; });
      if (hasName)
        return unpack(name, *inner, member);
    }
  return fail("this does not assign one value to each name");
}

Expected<Value> FileScope::evaluate(StringRef name,
                                    const Definition &definition) {
  Effort effort(session);
  TRY(effort.check());
  const Node &statement = *definition.statement;
  if (statement.kind == Node::Function)
    return share(declare(statement));
  if (statement.kind == Node::Class)
    return Value(&scopeOf(statement));
  if (statement.kind == Node::Import || statement.kind == Node::ImportFrom)
    return evaluateImport(statement, *definition.part);
  for (Guard *guard = definition.guard; guard; guard = guard->outer)
    if (guard->test->kind == Node::For || guard->test->kind == Node::While)
      return fail("it is assigned in a loop");
  if (statement.kind != Node::Assign && statement.kind != Node::Annotated &&
      statement.kind != Node::Update)
    return fail("Python would set it here");

  const Node &source = *statement.children.back();
  if (std::optional<Function> kernel = unwrapKernel(source))
    return share(std::move(*kernel));
  Value value = TRY(evaluateConstant(session, file, *this, source));
  if (statement.kind == Node::Update)
    value = TRY(foldBinary(
        statement.op, TRY(evaluateConstant(session, file, *this, statement[0])),
        value));
  return unpack(name, *definition.part, std::move(value));
}

Expected<Value> FileScope::evaluateImport(const Node &statement,
                                          const Node &alias) {
  bool isFrom = statement.kind == Node::ImportFrom;
  if (isFrom && Library::owns(statement.text) && alias.text != "*") {
    std::string path = (statement.text + "." + alias.text).str();
    if (std::optional<Value> value = session.library.resolve(path))
      return *value;
    return fail("{} is not supported", path);
  }
  // `import a.b` binds `a`.
  StringRef name = isFrom              ? statement.text
                   : alias.children[0] ? alias.text
                                       : alias.text.split('.').first;
  std::optional<Value> module = session.import(name, file);
  if (!module)
    return fail("the module '{}' was not found; name its folder with -I", name);
  if (!isFrom || alias.text == "*")
    return *module;
  if (auto value = (*module->as<Scope *>())->lookup(alias.text, atEnd))
    return *value;
  return fail("the module '{}' has no '{}'", name, alias.text);
}

std::optional<Value> FileScope::importAll(StringRef name,
                                          const Node &statement) {
  Effort effort(session);
  if (name.starts_with("_") || llvm::errorToBool(effort.check()))
    return std::nullopt;
  if (Library::owns(statement.text))
    return session.library.resolve((statement.text + "." + name).str());
  std::optional<Value> module = session.import(statement.text, file);
  return module ? (*module->as<Scope *>())->lookup(name, atEnd) : std::nullopt;
}

Function FileScope::declare(const Node &definition) {
  FileScope *globals = this;
  while (globals->owner.kind == Node::Class)
    globals = globals->parent;
  Function function{.definition = &definition,
                    .file = &file,
                    .globals = globals,
                    .decorators = definition[2].children.vec()};
  function.isConstexpr =
      findDecorator(session, function, "constexpr_function") != nullptr;
  return function;
}

/// The kernel that calls such as `autotune(...)(jit(f))` make of a function.
std::optional<Function> FileScope::unwrapKernel(const Node &expression) {
  std::vector<const Node *> wrappers;
  const Node *inner = &expression;
  for (; inner->kind == Node::Call && inner->children.size() > 1;
       inner = inner->children[1])
    wrappers.push_back(inner->children[0]);
  if (wrappers.empty() || inner->kind != Node::Name)
    return std::nullopt;
  Function wrapped{nullptr, &file, this, {}, wrappers};
  bool isConstexpr = findDecorator(session, wrapped, "constexpr_function");
  if (!isConstexpr && !isKernel(session, wrapped) &&
      !findDecorator(session, wrapped, "autotune") &&
      !findDecorator(session, wrapped, "heuristics"))
    return std::nullopt;
  std::optional<Value> value = lookup(inner->text, inner->begin);
  if (!value || !value->is<Function>())
    return std::nullopt;
  Function function = *value->as<Function>();
  function.isConstexpr |= isConstexpr;
  if (function.file == &file)
    llvm::append_range(function.decorators, wrappers);
  return function;
}

FileScope &FileScope::scopeOf(const Node &definition) {
  if (!innerScopes.contains(&definition)) {
    FileScope *outer = owner.kind == Node::Class ? parent : this;
    innerScopes[&definition] =
        &session.makeScope<FileScope>(file, definition, outer);
  }
  return *innerScopes[&definition];
}

void FileScope::forEachKernel(
    llvm::function_ref<void(StringRef, const Function &)> visit) {
  SmallVector<const Node *> inner;
  for (auto &[name, places] : definitions) {
    std::optional<Function> last;
    for (Definition &place : places) {
      const Node &statement = *place.statement;
      std::optional<Function> function;
      if (statement.kind == Node::Function || statement.kind == Node::Class)
        inner.push_back(&statement);
      if (statement.kind == Node::Function)
        function = declare(statement);
      else if (statement.kind == Node::Assign && place.part->kind == Node::Name)
        function = unwrapKernel(*statement.children.back());
      if (function && isKernel(session, *function) &&
          holds(place.guard) != false)
        last = std::move(function);
    }
    if (last)
      visit(name, *last);
  }
  for (const Node *definition : inner)
    scopeOf(*definition).forEachKernel(visit);
}

std::optional<Function> FileScope::constructor() {
  if (owner.kind != Node::Class ||
      llvm::none_of(owner[1].children, [](const Node *base) {
        return base->text == "NamedTuple";
      }))
    return std::nullopt;
  return Function{owner.children[2], &file, parent};
}

std::vector<StringRef> FileScope::names() {
  auto keys = llvm::make_first_range(definitions);
  return {keys.begin(), keys.end()};
}

} // namespace tile::frontend
