#ifndef TILE_LIB_FRONTEND_SYNTAX_LEXER_H
#define TILE_LIB_FRONTEND_SYNTAX_LEXER_H

#include "Source.h"

namespace tile::frontend {

struct Token {
  enum Kind : uint8_t {
    Name,
    /// A keyword, an operator or a bracket.
    Fixed,
    Number,
    String,
    /// An f-string is these two round its Strings and its fields, each of which
    /// is the tokens of an expression between `{` and `}`.
    FormatStart,
    FormatEnd,
    Newline,
    Indent,
    Dedent,
    End,
  };

  Kind kind;
  Position position;
  uint32_t end;
  /// As written, but for a String, which is decoded.
  StringRef text;
};

/// Python's tokens, up to its version 3.14. The last one is End.
Expected<std::vector<Token>> tokenize(SourceFile &file);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_SYNTAX_LEXER_H
