#include "tile/Driver/Bindings.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tile {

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

static bool fits(Integer value, DType type) {
  unsigned bits = type == DType::Bool ? 1 : 8 * info(type).bytes;
  Integer count = Integer{1} << bits;
  Integer least = info(type).kind == DTypeInfo::Signed ? -count / 2 : 0;
  return value >= least && value < least + count;
}

std::optional<Argument> encode(const Constant &number, DType type) {
  bool isFloat = info(type).kind == DTypeInfo::Float;
  if (const auto *real = number.as<double>())
    return isFloat ? std::optional(encodeFloat(*real, type)) : std::nullopt;
  if (!number.as<Integer>() && !number.as<bool>())
    return std::nullopt;
  Integer value =
      number.as<bool>() ? *number.as<bool>() : *number.as<Integer>();
  if (isFloat)
    return encodeFloat(static_cast<double>(value), type);
  if (fits(value, type))
    return static_cast<Argument>(value);
  return std::nullopt;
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

std::optional<std::vector<int64_t>> parseShape(StringRef text, char separator) {
  constexpr size_t kMaxRank = 32;
  if (text.count(separator) >= kMaxRank)
    return std::nullopt;
  std::vector<int64_t> shape;
  for (StringRef extent : split(text, separator))
    if (extent.trim().getAsInteger(10, shape.emplace_back()) ||
        shape.back() < 0)
      return std::nullopt;
  return shape;
}

/// Reads `DTYPE[EXTENT,...]>`, the rest of a `tensordesc<`.
static Expected<Binding> parseDescriptor(StringRef text,
                                         const Parameter &parameter,
                                         std::vector<Facts> &facts) {
  auto [name, extents] = text.split('[');
  std::optional<DType> dtype = parseDTypeSpelling(name);
  auto block =
      extents.consume_back("]>") ? parseShape(extents, ',') : std::nullopt;
  if (!dtype || !block)
    return failAt(parameter.place,
                  "write a tensor descriptor as in tensordesc<bf16[128,64]>");
  // A descriptor's base and strides are multiples of 16 bytes.
  auto stride = static_cast<uint8_t>(16 / info(*dtype).bytes);
  facts.push_back({16});
  facts.insert(facts.end(), block->size(), {1, false, true});
  facts.insert(facts.end(), block->size() - 1, {stride, false, true});
  return DescriptorType{*dtype, *block};
}

/// Reads one item of a signature, such as `*fp32:16`, and appends the facts of
/// what it passes.
static Expected<Binding> parseItem(StringRef item, const Parameter &parameter,
                                   std::vector<Facts> &facts) {
  if (item.consume_front("tensordesc<"))
    return parseDescriptor(item, parameter, facts);
  auto [name, promise] = item.split(':');
  bool isPointer = name.consume_front("*");
  if (name.ends_with("]") && name.consume_front("ptr[")) {
    isPointer = true;
    name = name.drop_back();
  }
  std::optional<DType> dtype = parseDTypeSpelling(name);
  if (!dtype)
    return failAt(parameter.place,
                  "'" + item +
                      "' in the signature is no type; write a number " +
                      "as i32 or fp32, and a pointer as *fp32");
  ArgumentType type = {*dtype, isPointer};
  if (Error error = checkType(parameter, type))
    return error;
  DTypeInfo::Kind kind = info(*dtype).kind;
  uint64_t multiple = 1;
  if (item.contains(':') &&
      (promise.getAsInteger(10, multiple) || multiple < 2 ||
       !isPowerOf2_64(multiple) ||
       (!isPointer && (kind == DTypeInfo::Float || kind == DTypeInfo::Bool))))
    return failAt(
        parameter.place,
        "'" + item + "' in the signature promises nothing usable; a " +
            "pointer or an integer may be a multiple of 2, 4, 8 or 16, " +
            "and -D fixes a value");
  facts.emplace_back().multipleOf =
      std::min<uint64_t>(multiple, Facts::kMaxMultiple);
  return type;
}

static Error lacksValue(const Parameter &parameter) {
  return failAt(parameter.place, "the constant '" + parameter.name +
                                     "' has no value; give it one with -D " +
                                     parameter.name + "=VALUE");
}

/// What a parameter is when no option speaks of it.
static Expected<Binding> bindAsDeclared(const Parameter &parameter) {
  const std::optional<Constant> &value = parameter.defaultValue;
  if (parameter.isConstant && !value)
    return lacksValue(parameter);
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

/// Pairs the signature's items with the parameters that it speaks of. It may
/// stop short of those that have defaults.
static Expected<std::map<const Parameter *, StringRef>>
matchSignature(const KernelDeclaration &kernel, const CompileOptions &options) {
  std::vector<StringRef> items = splitList(options.signature), names;
  std::map<const Parameter *, StringRef> matched;
  bool isTooShort = false;
  for (const Parameter &parameter : kernel.parameters) {
    if (parameter.isConstant || parameter.hasHeuristic ||
        options.source.defines.contains(parameter.name))
      continue;
    if (names.size() < items.size())
      matched[&parameter] = items[names.size()];
    else
      isTooShort |= !parameter.defaultValue;
    names.emplace_back(parameter.name);
  }
  if (!items.empty() && (isTooShort || items.size() > names.size()))
    return failAt(kernel.place, "the signature has " + Twine(items.size()) +
                                    " types, but '" + kernel.name + "' takes " +
                                    Twine(names.size()) + ": " +
                                    join(names, ", "));
  return matched;
}

Expected<BoundParameters> bindParameters(Program &program,
                                         const KernelDeclaration &kernel,
                                         const CompileOptions &options) {
  auto items = matchSignature(kernel, options);
  if (!items)
    return items.takeError();
  const auto &defines = options.source.defines;
  BoundParameters bound;
  std::map<std::string, Binding> known;
  for (const Parameter &parameter : kernel.parameters) {
    const std::string &name = parameter.name;
    if (auto define = defines.find(name); define != defines.end()) {
      known[name] = define->second;
    } else if (auto item = items->find(&parameter); item != items->end()) {
      if (Error error = parseItem(item->second, parameter, bound.facts)
                            .moveInto(known[name]))
        return error;
    } else if (!parameter.hasHeuristic) {
      if (Error error = bindAsDeclared(parameter).moveInto(known[name]))
        return error;
      if (known[name].as<ArgumentType>())
        bound.facts.emplace_back();
    }
  }
  if (Error error = program.applyHeuristics(kernel, known))
    return asFailure(std::move(error));
  for (const Parameter &parameter : kernel.parameters) {
    if (!known.contains(parameter.name))
      return lacksValue(parameter);
    bound.bindings.push_back(known[parameter.name]);
  }
  return bound;
}

} // namespace tile
