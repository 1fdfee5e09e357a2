#include "tile/Driver/Bindings.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tile {

Error failAt(const SourceMessage &place, const Twine &text) {
  if (place.file.empty())
    return fail(text, ErrorKind::Compile);
  SourceMessage message = place;
  message.text = text.str();
  return asFailure(make_error<SourceError>(std::move(message)));
}

Error asFailure(Error error) {
  return handleErrors(
      std::move(error),
      [](std::unique_ptr<Failure> failure) {
        return Error(std::move(failure));
      },
      [](const ErrorInfoBase &other) {
        return make_error<Failure>(ErrorKind::Compile, other.message(),
                                   other.isA<SourceError>());
      });
}

std::string toString(ArgumentType type) {
  std::string name(info(type.dtype).name);
  return type.isPointer ? "ptr[" + name + "]" : name;
}

std::vector<StringRef> splitList(StringRef list) {
  std::vector<StringRef> items;
  if (list.trim().empty())
    return items;
  int depth = 0;
  char quote = 0;
  size_t start = 0;
  for (auto [at, c] : enumerate(list)) {
    if (quote || c == '\'' || c == '"') {
      quote = !quote ? c : c == quote ? '\0' : quote;
    } else if (c == ',' && depth == 0) {
      items.push_back(list.slice(start, at).trim());
      start = at + 1;
    } else {
      depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    }
  }
  items.push_back(list.substr(start).trim());
  return items;
}

bool fits(Integer value, DType type) {
  unsigned bits = type == DType::Bool ? 1 : 8 * info(type).bytes;
  Integer count = Integer{1} << bits;
  Integer least = info(type).kind == DTypeInfo::Signed ? -count / 2 : 0;
  return value >= least && value < least + count;
}

std::optional<DType> getArgumentType(const Constant &value) {
  if (value.as<bool>())
    return DType::Bool;
  if (value.as<double>())
    return DType::F32;
  if (const auto *integer = value.as<Integer>())
    for (DType type : {DType::I32, DType::I64, DType::U64})
      if (fits(*integer, type))
        return type;
  return std::nullopt;
}

Error checkType(const Parameter &parameter, ArgumentType type) {
  bool allowed = parameter.type ? *parameter.type == type
                                : !parameter.isPointer || type.isPointer;
  if (allowed)
    return Error::success();
  return failAt(parameter.place,
                "'" + parameter.name + "' is declared as " +
                    (parameter.type ? toString(*parameter.type) : "ptr") +
                    " but is given " + toString(type) + "; change one of them");
}

/// Reads one item of a signature, such as `*fp32:16`.
static Expected<std::pair<ArgumentType, Facts>> parseItem(StringRef item) {
  auto [name, promise] = item.split(':');
  bool isPointer = name.consume_front("*");
  if (name.ends_with("]") && name.consume_front("ptr[")) {
    isPointer = true;
    name = name.drop_back();
  }
  std::optional<DType> dtype =
      name == "u1" ? DType::Bool : parseDTypeSpelling(name);
  if (!dtype)
    return fail("'" + item + "' in the signature is no type; write a number " +
                "as i32 or fp32, and a pointer as *fp32");
  Facts facts;
  if (!item.contains(':'))
    return std::pair(ArgumentType{*dtype, isPointer}, facts);
  DTypeInfo::Kind kind = info(*dtype).kind;
  uint64_t multiple = 0;
  if (promise.getAsInteger(10, multiple) || multiple < 2 ||
      !isPowerOf2_64(multiple) ||
      (!isPointer && (kind == DTypeInfo::Float || kind == DTypeInfo::Bool)))
    return fail("'" + item + "' in the signature promises nothing usable; a " +
                "pointer or an integer may be a multiple of 2, 4, 8 or 16, " +
                "and -D fixes a value");
  facts.multipleOf = std::min<uint64_t>(multiple, Facts::kMaxMultiple);
  return std::pair(ArgumentType{*dtype, isPointer}, facts);
}

/// What a parameter is when no option speaks of it.
static Expected<Binding> bindAsDeclared(const Parameter &parameter) {
  const std::optional<Constant> &value = parameter.defaultValue;
  if (parameter.isConstant && !value)
    return failAt(parameter.place, "the constant '" + parameter.name +
                                       "' has no value; give it one with -D " +
                                       parameter.name + "=VALUE");
  if (parameter.isConstant)
    return Binding(*value);
  if (parameter.type)
    return Binding(*parameter.type);
  if (!value)
    return failAt(parameter.place,
                  "the type of '" + parameter.name +
                      "' is unknown; annotate it, or give --signature");
  std::optional<DType> type = getArgumentType(*value);
  return type ? Binding(ArgumentType{*type}) : Binding(*value);
}

Expected<BoundParameters> bindParameters(const KernelDeclaration &kernel,
                                         const CompileOptions &options) {
  const auto &defines = options.source.defines;
  std::vector<StringRef> items = splitList(options.signature), passed;
  bool isTooShort = false;
  for (const Parameter &parameter : kernel.parameters) {
    if (parameter.isConstant || defines.contains(parameter.name))
      continue;
    passed.emplace_back(parameter.name);
    isTooShort |= passed.size() > items.size() && !parameter.defaultValue;
  }
  if (!items.empty() && (isTooShort || items.size() > passed.size()))
    return failAt(kernel.place, "the signature has " + Twine(items.size()) +
                                    " types, but '" + kernel.name + "' takes " +
                                    Twine(passed.size()) + ": " +
                                    join(passed, ", "));

  BoundParameters bound;
  auto item = items.begin();
  for (const Parameter &parameter : kernel.parameters) {
    Binding &binding = bound.bindings.emplace_back();
    Facts facts;
    if (auto define = defines.find(parameter.name); define != defines.end()) {
      binding = define->second;
    } else if (!parameter.isConstant && item != items.end()) {
      auto parsed = parseItem(*item++);
      if (!parsed)
        return failAt(parameter.place, toString(parsed.takeError()));
      if (Error error = checkType(parameter, parsed->first))
        return error;
      std::tie(binding, facts) = *parsed;
    } else if (Error error = bindAsDeclared(parameter).moveInto(binding)) {
      return error;
    }
    if (binding.as<ArgumentType>())
      bound.facts.push_back(facts);
  }
  return bound;
}

} // namespace tile
