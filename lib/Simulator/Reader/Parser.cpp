//===- Parser.cpp - Read PTX text into a syntax tree ----------------------===//

#include "Syntax.h"
#include "TokenStream.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <bit>

using namespace llvm;

namespace tile::sim::syntax {
namespace {

constexpr unsigned maxNesting = 64;
constexpr uint64_t maxVariableBytes = 1 << 26;

class Parser : TokenStream {
public:
  using TokenStream::TokenStream;

  Expected<File> parseFile();

private:
  Operand parseNumber();
  Operand parseOperand(unsigned depth = 0);
  std::vector<Operand> parseOperands(StringRef closing, unsigned depth = 0);
  bool atVariable() const;
  Variable parseVariableType();
  Variable parseDeclarator(Variable variable);
  void parseVariables(std::vector<Variable> &variables);
  std::vector<Variable> parseParameters();
  void parseFileName();
  SourceMap::Entry parsePosition();
  void parseLoc();
  Statement parseStatement(unsigned depth);
  Block parseBlock(unsigned depth);
  void parseFunction(File &file);
  void parseTopLevel(File &file);
};

} // namespace

Operand Parser::parseNumber() {
  bool negative = take("-");
  Operand number;
  StringRef digits = token.text;
  bool isSingle = digits.consume_front_insensitive("0f");
  bool isHex = isSingle || digits.consume_front_insensitive("0d");
  bool isDecimal = !digits.starts_with_insensitive("0x") &&
                   digits.find_first_of(".eE") != StringRef::npos;
  if (token.kind != Token::Number || (!isHex && !isDecimal)) {
    number.value = negative ? -parseInteger() : parseInteger();
    return number;
  }
  double decimal = 0;
  if (isHex ? digits.getAsInteger(16, number.value)
            : !to_float(digits, decimal))
    expected("a floating-point number");
  advance();
  if (!isHex)
    number.value = std::bit_cast<uint64_t>(decimal);
  number.kind = isSingle ? Operand::Single : Operand::Double;
  if (negative)
    number.value ^= (isSingle ? f32 : f64).signBit();
  return number;
}

Operand Parser::parseOperand(unsigned depth) {
  Operand operand;
  if (depth > maxNesting)
    fail("operands are nested too deeply");
  for (auto [opening, closing] :
       {std::pair("{", "}"), {"(", ")"}, {"[", "]"}}) {
    if (!take(opening))
      continue;
    operand.kind = *opening == '[' ? Operand::Address : Operand::List;
    operand.parts = parseOperands(closing, depth + 1);
    return operand;
  }
  if (token.kind == Token::Number || at(Token::Symbol, "-")) {
    operand = parseNumber();
  } else {
    operand.kind = Operand::Name;
    operand.negated = take("!");
    operand.name = expect(Token::Name, "an operand");
    if (operand.name == "generic" && take("(")) {
      operand.name = expect(Token::Name, "a variable");
      expect(")");
    }
  }
  while (take("+") || at(Token::Symbol, "-"))
    operand.value += parseInteger();
  if (take("|"))
    return {Operand::Pair, false, "", 0, {operand, parseOperand(depth + 1)}};
  return operand;
}

std::vector<Operand> Parser::parseOperands(StringRef closing, unsigned depth) {
  std::vector<Operand> operands;
  while (before(closing)) {
    if (!operands.empty() && !take(","))
      expected("',' or '" + closing + "'");
    operands.push_back(parseOperand(depth));
  }
  return operands;
}

bool Parser::atVariable() const {
  return token.kind == Token::Dotted && parseSpace(token.text);
}

Variable Parser::parseVariableType() {
  Variable variable;
  variable.place = currentPlace();
  if (!atVariable())
    expected("a state space such as .param");
  variable.space = parseSpace(advance()).value_or(Space::Reg);
  std::optional<Type> type;
  bool aboutPointee = false;
  while (token.kind == Token::Dotted) {
    if (takeDotted("align")) {
      uint64_t alignment = parseInteger();
      if (!isPowerOf2_64(alignment) || alignment > 1 << 16)
        fail("an alignment must be a power of two up to 65536");
      else if (!aboutPointee)
        variable.alignment = alignment;
    } else if (takeDotted("ptr")) {
      aboutPointee = true;
      if (atVariable())
        advance();
    } else if (!type && (type = parseType(token.text))) {
      advance();
    } else {
      break;
    }
  }
  if (!type)
    expected("a scalar type of at most 64 bits");
  variable.type = type.value_or(b32Type);
  variable.bytes = variable.type.bytes();
  variable.alignment = std::max(variable.alignment, variable.bytes);
  return variable;
}

Variable Parser::parseDeclarator(Variable variable) {
  variable.name = expect(Token::Name, "a name");
  if (take("<")) {
    variable.range = parseInteger();
    expect(">");
  }
  while (take("[")) {
    uint64_t extent = at(Token::Symbol, "]") ? 0 : parseInteger();
    variable.bytes = SaturatingMultiply(variable.bytes, extent);
    expect("]");
  }
  if (take("=")) {
    Operand value = parseOperand();
    if (value.kind == Operand::List)
      variable.initializer = std::move(value.parts);
    else
      variable.initializer = {value};
    variable.bytes = std::max<uint64_t>(
        variable.bytes, variable.initializer.size() * variable.type.bytes());
  }
  if (variable.bytes > maxVariableBytes)
    fail("'" + variable.name + "' is larger than 64 MB");
  return variable;
}

void Parser::parseVariables(std::vector<Variable> &variables) {
  Variable common = parseVariableType();
  do
    variables.push_back(parseDeclarator(common));
  while (take(","));
  expect(";");
}

std::vector<Variable> Parser::parseParameters() {
  std::vector<Variable> parameters;
  if (!take("("))
    return parameters;
  while (before(")")) {
    if (!parameters.empty())
      expect(",");
    parameters.push_back(parseDeclarator(parseVariableType()));
  }
  return parameters;
}

void Parser::parseFileName() {
  std::string &name = places.map.files[parseInteger()];
  name = parseString("a file name");
  if (token.kind == Token::String)
    name += "/" + parseString("a file name");
  while (take(","))
    parseInteger();
}

SourceMap::Entry Parser::parsePosition() {
  return {
      parseInteger(), unsigned(parseInteger()), unsigned(parseInteger()), {}};
}

void Parser::parseLoc() {
  SourceMap::Entry position = parsePosition();
  std::optional<SourceMap::Entry> inlinedAt;
  while (take(",")) {
    if (expect(Token::Name, "function_name or inlined_at") == "inlined_at")
      inlinedAt = parsePosition();
    else
      parseOperand();
  }
  places.moveTo(position, inlinedAt);
}

Statement Parser::parseStatement(unsigned depth) {
  Statement statement;
  statement.place = currentPlace();
  if (take("{")) {
    statement.kind = Statement::Nested;
    statement.block = std::make_unique<Block>(parseBlock(depth + 1));
    return statement;
  }
  if (take("@"))
    statement.guard = parseOperand();
  statement.name = expect(Token::Name, "an instruction");
  if (!statement.guard && take(":")) {
    statement.kind = Statement::Label;
    if (!takeDotted("branchtargets"))
      return statement;
    statement.kind = Statement::BranchTargets;
  }
  while (token.kind == Token::Dotted)
    statement.modifiers.push_back(advance());
  statement.operands = parseOperands(";");
  return statement;
}

Block Parser::parseBlock(unsigned depth) {
  Block block;
  if (depth > maxNesting)
    fail("braces are nested too deeply");
  while (before("}")) {
    if (takeDotted("loc")) {
      parseLoc();
    } else if (takeDotted("pragma")) {
      skipThrough(";");
    } else if (atVariable()) {
      parseVariables(block.variables);
    } else if (!take(";")) {
      block.statements.push_back(parseStatement(depth));
    }
  }
  return block;
}

void Parser::parseFunction(File &file) {
  Function function;
  function.place = currentPlace();
  function.isEntry = advance() == "entry";
  function.results = parseParameters();
  function.name = expect(Token::Name, "a function name");
  function.parameters = parseParameters();
  while (token.kind == Token::Dotted) {
    Dim3 &values = function.directives[advance()] = {1, 1, 1};
    for (unsigned axis = 0;
         axis < 3 && (axis ? take(",") : token.kind == Token::Number); ++axis)
      values[axis] = parseInteger();
  }
  if (take(";"))
    return;
  expect("{");
  function.body = parseBlock(0);
  places.leaveFunction();
  file.functions.push_back(std::move(function));
}

void Parser::parseTopLevel(File &file) {
  if (takeDotted("version")) {
    expect(Token::Number, "a version");
  } else if (takeDotted("target")) {
    do {
      StringRef target = expect(Token::Name, "a target");
      if (target.consume_front("sm_"))
        target.consumeInteger(10, file.architecture);
    } while (take(","));
  } else if (takeDotted("address_size")) {
    if (parseInteger() != 64)
      fail("the simulator needs 64-bit addresses");
  } else if (takeDotted("file")) {
    parseFileName();
  } else if (takeDotted("section")) {
    skipThrough("}");
  } else if (takeDotted("pragma")) {
    skipThrough(";");
  } else if (at(Token::Dotted, "entry") || at(Token::Dotted, "func")) {
    parseFunction(file);
  } else if (atVariable()) {
    parseVariables(file.variables);
  } else if (!takeDotted("visible") && !takeDotted("extern") &&
             !takeDotted("weak") && !takeDotted("common")) {
    expected("a PTX directive");
  }
}

Expected<File> Parser::parseFile() {
  File file;
  while (token.kind != Token::End)
    parseTopLevel(file);
  if (!error)
    return file;
  // `.file` comes last in a module, and the error's place may need it.
  auto [place, text] = *error;
  error.reset();
  for (advance(); token.kind != Token::End;) {
    if (takeDotted("file"))
      parseFileName();
    else
      advance();
  }
  return make_error<Fault>(places.map.fault(place, text));
}

Expected<File> parse(StringRef text, SourceMap &sourceMap) {
  return Parser(text, sourceMap).parseFile();
}

} // namespace tile::sim::syntax
