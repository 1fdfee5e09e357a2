//===- Lexer.h - Split PTX into tokens --------------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_LEXER_H
#define TILE_LIB_SIMULATOR_LEXER_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace tile::sim {

struct Token {
  enum Kind : uint8_t {
    End,
    /// An opcode, label, variable or register.
    Name,
    /// A directive or modifier; the text leaves out the leading dot.
    Dotted,
    Number,
    /// The text leaves out the quotes, and keeps the escapes.
    String,
    /// Any other single character.
    Symbol
  };

  Kind kind = End;
  llvm::StringRef text;
  unsigned line = 1;
  unsigned column = 1;
};

class Lexer {
public:
  explicit Lexer(llvm::StringRef text) : rest(text), lineStart(text.data()) {}

  Token next();

private:
  void skipBlanks();
  size_t wordLength(size_t from, bool withDots) const;

  llvm::StringRef rest;
  const char *lineStart;
  unsigned line = 1;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_LEXER_H
