// The names that a file's statements would bind if Python ran them. Nothing is
// evaluated until it is asked for, so host code costs no more than its parsing.

#ifndef TILE_LIB_FRONTEND_NAMES_FILESCOPE_H
#define TILE_LIB_FRONTEND_NAMES_FILESCOPE_H

#include "Session.h"

#include <deque>

namespace tile::frontend {

/// The body of a module, of a class, or of a host function that holds kernels.
class FileScope : public Scope {
public:
  /// `owner` is a file's root, a Class or a Function.
  FileScope(Session &session, const SourceFile &file, const Node &owner,
            FileScope *parent = nullptr);

  std::optional<Value> lookup(StringRef name, uint32_t before) override;
  std::vector<StringRef> names() override;
  std::optional<Function> constructor() override;

  /// Calls `visit` with each kernel here and in the definitions inside.
  void forEachKernel(
      llvm::function_ref<void(StringRef name, const Function &)> visit);

private:
  /// What must hold for a statement to run.
  struct Guard {
    Guard *outer;
    /// An `if`'s test, a Try that must not raise, or a statement that repeats.
    const Node *test;
    bool wanted;
    bool isEvaluated = false;
    std::optional<bool> holds = std::nullopt;
    /// An Unknown that says why that is not known.
    Value doubt = {};
  };

  /// One place where a name gets a value.
  struct Definition {
    const Node *statement;
    /// The Alias of an import, or the whole target of an assignment.
    const Node *part;
    Guard *guard;
    enum : uint8_t { Pending, InProgress, Done } state = Pending;
    std::optional<Value> value = std::nullopt;

    /// Whether both import one name, from wherever Triton's versions keep it.
    bool importsLike(const Definition &other) const;
  };

  void index(const Node &block, Guard *guard);
  void indexStatement(const Node &statement, Guard *guard);
  Guard *addGuard(Guard *outer, const Node &test, bool wanted);
  void define(StringRef name, const Node &statement, const Node *part,
              Guard *guard);

  /// Nothing, if only running Python would tell.
  std::optional<bool> holds(Guard *guard);
  bool cannotRaise(const Node &block);
  Value undecided(const Definition &place);
  std::optional<Value> choose(StringRef name, uint32_t before);
  std::optional<Value> valueOf(StringRef name, Definition &definition);
  Expected<Value> evaluate(StringRef name, const Definition &definition);
  Expected<Value> evaluateImport(const Node &statement, const Node &alias);
  std::optional<Value> importAll(StringRef name, const Node &statement);
  Function declare(const Node &definition);
  std::optional<Function> unwrapKernel(const Node &expression);
  FileScope &scopeOf(const Node &definition);

  Session &session;
  const SourceFile &file;
  const Node &owner;
  FileScope *parent;
  std::deque<Guard> guards;
  /// Each name's definitions in source order, and `*` for those imports.
  llvm::MapVector<StringRef, std::vector<Definition>> definitions;
  llvm::StringMap<std::optional<Value>> finalValues;
  llvm::DenseMap<const Node *, FileScope *> innerScopes;
};

/// A file or a package, which is read when the first name is looked up.
class Module : public Scope {
public:
  /// A package has a `folder`, and need not have a file.
  Module(Session &session, std::string path, std::string folder)
      : session(session), path(std::move(path)), folder(std::move(folder)) {}

  std::optional<Value> lookup(StringRef name, uint32_t before) override;
  std::vector<StringRef> names() override;

  FileScope *contents = nullptr;

private:
  Session &session;
  std::string path, folder;
  /// Why the file could not be read.
  std::optional<Value> failure;
};

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_NAMES_FILESCOPE_H
