// Python's `math` module, on constants.

#include "Builtin.h"

#include <cmath>
#include <numbers>

namespace tile::frontend {

using RealFunction = double (*)(double);

static constexpr std::pair<StringRef, RealFunction> functions[] = {
    {"sqrt", ::sqrt},  {"exp", ::exp},     {"exp2", ::exp2},   {"log", ::log},
    {"log2", ::log2},  {"log10", ::log10}, {"log1p", ::log1p}, {"sin", ::sin},
    {"cos", ::cos},    {"tan", ::tan},     {"tanh", ::tanh},   {"atan", ::atan},
    {"erf", ::erf},    {"fabs", ::fabs},   {"floor", ::floor}, {"ceil", ::ceil},
    {"trunc", ::trunc}};

static constexpr std::pair<StringRef, double> numbers[] = {
    {"pi", std::numbers::pi},
    {"tau", 2 * std::numbers::pi},
    {"e", std::numbers::e},
    {"inf", INFINITY},
    {"nan", NAN}};

static RealFunction findFunction(StringRef name) {
  for (auto [known, function] : functions)
    if (known == name)
      return function;
  return nullptr;
}

static Expected<Value> apply(Call &call) {
  std::string name = TRY(call.string(0));
  call.name = name;
  ArrayRef<Value> given = call[1].as<Tuple>()->members;
  if (given.size() != 1 && (given.size() != 2 || name != "log"))
    return fail("math.{}() cannot take {} arguments", name, given.size());
  for (const Value &argument : given)
    if (!known(argument).asDouble())
      return fail("math.{0}() takes a constant, but is given {1}; in a kernel, "
                  "use {0}() or tl.{0}()",
                  name, describe(argument));
  double x = known(given[0]).asDouble().value_or(0),
         result = findFunction(name)(x);
  if (given.size() == 2)
    result /= ::log(known(given[1]).asDouble().value_or(0));
  if (std::isfinite(x) && !std::isfinite(result))
    return fail("math.{}() has no finite value at {}", name, toText(given[0]));
  if (name == "floor" || name == "ceil" || name == "trunc")
    return given[0].asInteger() ? given[0]
                                : call.interpreter.callLibrary("int", {result});
  return Value(result);
}

static const Builtin pythonMath{"_math(name, *arguments)", apply};

ArrayRef<Builtin> pythonMathBuiltins() { return pythonMath; }

std::optional<Value> lookupInPythonMath(StringRef name) {
  for (auto [known, number] : numbers)
    if (known == name)
      return number;
  if (!findFunction(name))
    return std::nullopt;
  return share(Method{&pythonMath, name.str()});
}

std::vector<StringRef> pythonMathNames() {
  std::vector<StringRef> names;
  llvm::append_range(names, llvm::make_first_range(functions));
  llvm::append_range(names, llvm::make_first_range(numbers));
  return names;
}

} // namespace tile::frontend
