#include "Parser.h"

#include "../Limits.h"

namespace tile::frontend {

Expected<const Node *> Parser::parseFile() {
  const Token &first = peek();
  Nodes statements;
  while (!at(Token::End))
    parseLine(statements);
  if (firstError)
    return llvm::make_error<SourceError>(std::move(*firstError));
  return make(Node::Block, first, statements);
}

Parser::Nested::Nested(Parser &parser) : parser(parser) {
  // A bracket costs two levels, and the lexer has its own word for too many.
  if (++parser.depth > 3 * limits::nesting)
    parser.reportError(parser.peek().position,
                       "this is nested too deeply; split it up");
}

const Token &Parser::take() {
  const Token &token = peek();
  next += token.kind != Token::End;
  return token;
}

void Parser::expect(StringRef fixed) {
  if (!accept(fixed))
    reportExpected("'" + fixed.str() + "'");
}

const Token &Parser::expectName() {
  if (!at(Token::Name))
    reportExpected("a name");
  return take();
}

void Parser::reportError(Position position, std::string text) {
  if (!firstError)
    firstError = file.message(position, std::move(text));
  next = tokens.size() - 1;
}

static std::string describe(const Token &token) {
  switch (token.kind) {
  case Token::String:
  case Token::FormatStart:
  case Token::FormatEnd:
    return "a string";
  case Token::Newline:
    return "the end of the line";
  case Token::Indent:
    return "an indented line";
  case Token::Dedent:
    return "the end of the block";
  case Token::End:
    return "the end of the file";
  default:
    return "'" + token.text.str() + "'";
  }
}

void Parser::reportExpected(StringRef what) {
  reportError(peek().position, llvm::formatv("expected {}, but found {}", what,
                                             describe(peek())));
}

Node *Parser::make(Node::Kind kind, const Token &first,
                   ArrayRef<const Node *> children, StringRef text) {
  uint32_t end = next ? tokens[next - 1].end : 0;
  return new (file.arena)
      Node{kind, Operator::Add, first.position,           first.position.offset,
           end,  text,          children.copy(file.arena)};
}

} // namespace tile::frontend
