// Constants as text.

#include "tile/Frontend/Constant.h"

#include "Names/Library.h"
#include "Values/Folding.h"

#include <charconv>
#include <cmath>

namespace tile {

using namespace frontend;

std::optional<DType> parseDTypeSpelling(StringRef text) {
  if (!text.consume_front("tl.") && !text.consume_front("triton.language."))
    text.consume_front("tilec.");
  return text == "u1" ? DType::Bool : parseDType(text);
}

static std::optional<Value> readLiteral(const SourceFile &file,
                                        const Node &node) {
  StringRef text = file.textOf(node);
  switch (node.kind) {
  case Node::Number:
    return orNothing(parseNumber(node.text));
  case Node::String:
    return node.text.str();
  case Node::True:
  case Node::False:
    return node.kind == Node::True;
  case Node::NoneLiteral:
    return Value();
  case Node::Unary: {
    std::optional<Value> operand = readLiteral(file, node[0]);
    return operand ? orNothing(foldUnary(node.op, *operand)) : std::nullopt;
  }
  case Node::Tuple:
  case Node::List: {
    std::vector<Value> members;
    for (const Node *child : node.children) {
      std::optional<Value> member = readLiteral(file, *child);
      if (!member)
        return std::nullopt;
      members.push_back(*member);
    }
    return orNothing(makeTuple(std::move(members)));
  }
  default:
    if (text == "inf" || text == "nan")
      return double{text == "inf" ? INFINITY : NAN};
    if (std::optional<DType> dtype = parseDTypeSpelling(text))
      return Type{*dtype};
    if (Library().resolveFunction(text))
      return text.str();
    return std::nullopt;
  }
}

Expected<Constant> parseConstant(StringRef text) {
  auto file = orNothing(SourceFile::parse(text.trim().str(), ""));
  if (file && (*file)->root->children.size() == 1)
    if (std::optional<Value> value = readLiteral(**file, (*(*file)->root)[0]))
      return *toConstant(*value);
  return fail("'{}' is not a number, True, False, None, a dtype, a string in "
              "quotes, or a tuple of those",
              text);
}

static std::string spell(Integer value) {
  std::string digits;
  for (Integer rest = value; rest != 0 || digits.empty(); rest /= 10)
    digits.insert(digits.begin(), "9876543210123456789"[9 + rest % 10]);
  return value < 0 ? "-" + digits : digits;
}

static std::string spell(double value) {
  if (std::isnan(value))
    return "nan";
  char buffer[32];
  bool isPlain =
      value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  auto style =
      isPlain ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(buffer,
                   std::to_chars(buffer, std::end(buffer), value, style).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

static std::string spell(const std::string &value) {
  std::string text = "'";
  for (char c : value) {
    if (c == '\'' || c == '\\')
      text += '\\';
    if (llvm::isPrint(c) || !llvm::isASCII(c))
      text += c;
    else
      text += "\\x" + llvm::toHex(StringRef(&c, 1));
  }
  return text + "'";
}

static std::string spell(None) { return "None"; }
static std::string spell(bool value) { return value ? "True" : "False"; }
static std::string spell(DType dtype) { return std::string(info(dtype).name); }

static std::string spell(const std::vector<Constant> &members) {
  auto parts = llvm::map_to_vector(
      members, [](const Constant &member) { return toString(member); });
  return "(" + llvm::join(parts, ", ") + (members.size() == 1 ? ",)" : ")");
}

std::string toString(const Constant &constant) {
  return std::visit([](const auto &value) { return spell(value); },
                    static_cast<const Constant::variant &>(constant));
}

std::string toString(ArgumentType type) {
  return type.isPointer ? "ptr[" + spell(type.dtype) + "]" : spell(type.dtype);
}

} // namespace tile
