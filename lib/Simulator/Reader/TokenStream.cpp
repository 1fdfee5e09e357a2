//===- TokenStream.cpp - Take and expect tokens ---------------------------===//

#include "TokenStream.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace tile::sim {

void TokenStream::fail(const Twine &text) {
  if (!error)
    error.emplace(currentPlace(), text.str());
  token.kind = Token::End;
}

void TokenStream::expected(const Twine &what) {
  std::string found = "the end of the PTX";
  if (token.kind != Token::End) {
    found = token.kind == Token::Dotted ? "'." : "'";
    raw_string_ostream(found).write_escaped(token.text.take_front(40)) << "'";
  }
  fail("expected " + what + ", but found " + found);
}

StringRef TokenStream::advance() {
  StringRef text = token.text;
  if (!error)
    token = lexer.next();
  return text;
}

bool TokenStream::take(Token::Kind kind, StringRef text) {
  if (!at(kind, text))
    return false;
  advance();
  return true;
}

void TokenStream::expect(StringRef symbol) {
  if (!take(symbol))
    expected("'" + symbol + "'");
}

StringRef TokenStream::expect(Token::Kind kind, StringRef what) {
  if (token.kind != kind)
    expected(what);
  return advance();
}

bool TokenStream::before(StringRef closing) {
  if (token.kind == Token::End)
    expect(closing);
  return !error && !take(closing);
}

void TokenStream::skipThrough(StringRef closing) {
  while (before(closing))
    advance();
}

uint64_t TokenStream::parseInteger() {
  bool negative = take("-");
  StringRef digits = token.text;
  digits.consume_back("U");
  uint64_t value = 0;
  if (token.kind != Token::Number || digits.getAsInteger(0, value))
    expected("an integer of at most 64 bits");
  advance();
  return negative ? -value : value;
}

/// LLVM writes a byte outside ASCII as three octal digits.
static std::string unescape(StringRef text) {
  std::string plain;
  while (!text.empty()) {
    unsigned code = 0;
    size_t length = 1;
    bool escaped = text.size() > 1 && text.consume_front("\\");
    if (escaped && text.size() >= 3 &&
        !text.take_front(3).getAsInteger(8, code))
      length = 3;
    else if (size_t known = StringRef("btnfr").find(text[0]);
             escaped && known != StringRef::npos)
      code = "\b\t\n\f\r"[known];
    else
      code = uint8_t(text[0]);
    plain += char(code);
    text = text.drop_front(length);
  }
  return plain;
}

std::string TokenStream::parseString(StringRef what) {
  return unescape(expect(Token::String, what));
}

} // namespace tile::sim
