// The front end, and the bridge by which it looks up names in live objects.

#include "Call.h"

#include "tile/Driver/Compile.h"

#include <nanobind/stl/map.h>

using namespace tile;
using namespace tile::python;
using namespace nb::literals;

/// What a lookup threw, until the front end returns.
static thread_local Deferred lookups;

namespace {
class LiveNamespace : public Namespace {
public:
  explicit LiveNamespace(nb::callable find,
                         std::optional<FunctionSource> fields = {})
      : find(std::move(find)), fields(std::move(fields)) {}

  std::optional<Symbol> lookup(llvm::StringRef name) override {
    std::optional<Symbol> symbol;
    lookups.run([&] {
      if (nb::object found = find(toText(name)); !found.is_none())
        symbol = nb::cast<Symbol>(found);
    });
    return symbol;
  }

  std::optional<FunctionSource> constructor() override { return fields; }

private:
  nb::callable find;
  std::optional<FunctionSource> fields;
};
} // namespace

static Symbol toSymbol(nb::handle value) {
  if (value.is_none())
    return Constant();
  if (nb::isinstance<nb::bool_>(value))
    return Constant(nb::cast<bool>(value));
  if (nb::isinstance<nb::float_>(value))
    return Constant(nb::cast<double>(value));
  if (nb::isinstance<nb::str>(value))
    return Constant(std::string(nb::str(value).c_str()));
  if (!nb::isinstance<nb::int_>(value))
    return Constant(nb::cast<DType>(value));
  if (std::optional<Integer> integer = toInteger(value))
    return Constant(*integer);
  return Unusable{"it does not fit in 64 bits"};
}

/// A tuple of symbols or bindings. One without field names is a constant if its
/// members are.
template <typename Member>
static Member toTuple(std::vector<Member> members,
                      std::vector<std::string> fields) {
  if (!fields.empty() && fields.size() == members.size())
    return NamedTuple<Member>{std::move(fields), std::move(members)};
  std::vector<Constant> constants;
  for (const Member &member : members) {
    const Constant *constant = member.template as<Constant>();
    if (!constant)
      return members;
    constants.push_back(*constant);
  }
  return Constant(std::move(constants));
}

static nb::object toPython(const Constant &constant) {
  if (auto *members = constant.as<std::vector<Constant>>()) {
    nb::list list;
    for (const Constant &member : *members)
      list.append(toPython(member));
    return nb::tuple(list);
  }
  if (auto *integer = constant.as<Integer>())
    return *integer < 0 ? nb::int_(int64_t(*integer))
                        : nb::int_(uint64_t(*integer));
  if (auto *truth = constant.as<bool>())
    return nb::bool_(*truth);
  if (auto *real = constant.as<double>())
    return nb::float_(*real);
  if (auto *text = constant.as<std::string>())
    return toText(*text);
  if (auto *type = constant.as<DType>())
    return nb::cast(*type);
  return nb::none();
}

/// Reads the value at `next`, and moves past it.
static Binding takeBinding(const Call::Part *&next, nb::handle resolve) {
  const Call::Part &part = *next++;
  if (part.kind == Call::Part::Passed)
    return part.type;
  if (part.kind == Call::Part::Descriptor) {
    const auto &made = nb::cast<const Descriptor &>(part.object);
    return DescriptorType{part.type.dtype, made.blockShape, made.padsWithNaN};
  }
  if (part.kind == Call::Part::Constant) {
    auto symbol = nb::cast<Symbol>(resolve(part.object));
    const Constant *constant = symbol.as<Constant>();
    return constant ? Binding(*constant) : Binding(symbol);
  }
  std::vector<Binding> members;
  while (members.size() < part.members)
    members.push_back(takeBinding(next, resolve));
  using Names = std::vector<std::string>;
  return toTuple(std::move(members),
                 part.object ? nb::cast<Names>(part.object) : Names());
}

template <typename T>
static T checkFrontend(llvm::Expected<T> result) {
  if (!result)
    return lookups.check<T>(asFailure(result.takeError()));
  return lookups.check(std::move(result));
}

/// Gives tile IR, for the arguments of `call` or else for the declared types.
static Compilation lower(Program &program, std::string kernel, const Call *call,
                         nb::handle resolve, CompileOptions options) {
  options.kernel = std::move(kernel);
  options.stage = Stage::Tile;
  options.locations = true;
  if (call) {
    options.facts = call->facts;
    options.bindings.emplace();
    const Call::Part *next = call->parts.data();
    for (const Call::Part *end = next + call->parts.size(); next != end;)
      options.bindings->push_back(takeBinding(next, resolve));
  }
  return lookups.check(compile(program, options));
}

void python::defineFrontend(nb::module_ &module) {
  nb::class_<Symbol>(module, "Symbol")
      .def_static("constant", toSymbol, "value"_a.none())
      .def_static("sequence", toTuple<Symbol>)
      .def_static("library",
                  [](std::string path) { return Symbol(LibraryName{path}); })
      .def_static("unusable",
                  [](std::string reason) { return Symbol(Unusable{reason}); })
      .def_static("namespace",
                  [](nb::callable find) {
                    return Symbol(std::make_shared<LiveNamespace>(find));
                  })
      .def_static("named_tuple_class",
                  [](nb::callable find, const Symbol &fields) {
                    return Symbol(std::make_shared<LiveNamespace>(
                        find, std::get<FunctionSource>(fields)));
                  })
      .def_static("function", [](std::string text, std::string file,
                                 unsigned line, nb::callable find,
                                 bool isConstexpr) {
        return Symbol(FunctionSource{text, file, line,
                                     std::make_shared<LiveNamespace>(find),
                                     isConstexpr});
      });

  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_ro("is_constant", &Parameter::isConstant)
      .def_ro("is_pointer", &Parameter::isPointer)
      .def_prop_ro("dtype", [](const Parameter &self) {
        return self.type ? std::optional(self.type->dtype) : std::nullopt;
      });

  nb::class_<KernelDeclaration>(module, "Declaration")
      .def_ro("name", &KernelDeclaration::name)
      .def_ro("parameters", &KernelDeclaration::parameters)
      .def_prop_ro("defaults", [](const KernelDeclaration &self) {
        nb::dict defaults;
        for (const Parameter &parameter : self.parameters)
          if (parameter.defaultValue)
            defaults[parameter.name.c_str()] =
                toPython(*parameter.defaultValue);
        return defaults;
      });

  nb::class_<Program>(module, "Program")
      .def_static("from_source",
                  [](const nb::bytes &text, const std::string &path,
                     std::vector<std::string> includeDirs,
                     const std::map<std::string, Symbol> &defines) {
                    SourceOptions options{std::move(includeDirs), {}};
                    for (const auto &[name, symbol] : defines) {
                      if (!symbol.as<Constant>())
                        nb::raise_type_error("'%s' is no constant",
                                             name.c_str());
                      options.defines[name] = *symbol.as<Constant>();
                    }
                    return checkFrontend(Program::fromSource(
                        {text.c_str(), text.size()}, path, options));
                  })
      .def_static("from_function",
                  [](const Symbol &function) {
                    return checkFrontend(Program::fromFunction(
                        std::get<FunctionSource>(function)));
                  })
      .def_prop_ro(
          "kernels", [](const Program &self) { return self.kernels().vec(); },
          nb::rv_policy::move)
      .def("lower", lower, "kernel"_a, "call"_a.none(), "resolve"_a,
           "options"_a);
}
