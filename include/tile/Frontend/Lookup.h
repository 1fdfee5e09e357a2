// How a host program tells the front end what the names in a kernel mean. The
// Python package answers from live objects; for a file, the front end answers
// from the file's own statements and imports.

#ifndef TILE_FRONTEND_LOOKUP_H
#define TILE_FRONTEND_LOOKUP_H

#include "tile/Frontend/Constant.h"

#include <memory>

namespace tile {

class Namespace;

/// Something that the language itself provides, by the dotted name under which
/// Python defines or exports it: `triton.language`,
/// `triton.language.core.load`, `triton.language.extra.libdevice.tanh`,
/// `tilec.const`, `math`, `math.log`, `builtins.float`. Its attributes need no
/// further lookups.
struct LibraryName {
  std::string path;
};

/// A kernel or a helper function.
struct FunctionSource {
  /// One `def`, which may be indented and may have decorators. They are ignored
  /// but for a `@kernel(...)`.
  std::string text;
  std::string file;
  /// The line of `file` on which `text` starts.
  unsigned firstLine = 1;
  /// The function's closure and globals. Names that it lacks are looked up
  /// among the builtins.
  std::shared_ptr<Namespace> scope;
  /// A `triton.constexpr_function`: every variable in it is a constant.
  bool isConstexpr = false;
};

/// An object that a kernel cannot use. That is an error only if one tries to.
struct Unusable {
  /// Completes "'NAME' cannot be used in a kernel: ", as in "it is a dict".
  std::string reason;
};

/// A tuple whose members also have names.
template <typename Member>
struct NamedTuple {
  std::vector<std::string> fields;
  std::vector<Member> members;
};

/// What a name stands for. A Namespace stands for a module or another object
/// with attributes, and a vector for a tuple that is no Constant.
struct Symbol : std::variant<Constant, LibraryName, FunctionSource,
                             std::shared_ptr<Namespace>, std::vector<Symbol>,
                             NamedTuple<Symbol>, Unusable> {
  using variant::variant;

  template <typename T>
  const T *as() const {
    return std::get_if<T>(this);
  }
};

/// A function's globals, or an object's attributes.
class Namespace {
public:
  virtual ~Namespace() = default;

  /// Nothing, if the name is not defined. The front end asks only for names
  /// that the compiled code uses, on the thread that called it, so the answers
  /// given during a compilation are all that its result depends on.
  virtual std::optional<Symbol> lookup(llvm::StringRef name) = 0;

  /// For a NamedTuple class, a function whose parameters are its fields.
  virtual std::optional<FunctionSource> constructor() { return std::nullopt; }
};

} // namespace tile

#endif // TILE_FRONTEND_LOOKUP_H
