//===- TokenStream.h - Take and expect tokens -------------------*- C++ -*-===//
//
// After the first error the stream reads as ended, so that every loop stops and
// no caller has to check.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_TOKENSTREAM_H
#define TILE_LIB_SIMULATOR_TOKENSTREAM_H

#include "../SourceMap.h"
#include "Lexer.h"

#include "llvm/ADT/Twine.h"

namespace tile::sim {

class TokenStream {
public:
  TokenStream(llvm::StringRef text, SourceMap &sourceMap)
      : lexer(text), token(lexer.next()), places(sourceMap) {}

  void fail(const llvm::Twine &text);
  void expected(const llvm::Twine &what);
  SourceMap::Id currentPlace() {
    return places.placeOf(token.line, token.column);
  }

  llvm::StringRef advance();
  bool at(Token::Kind kind, llvm::StringRef text) const {
    return token.kind == kind && token.text == text;
  }
  bool take(Token::Kind kind, llvm::StringRef text);
  bool take(llvm::StringRef symbol) { return take(Token::Symbol, symbol); }
  bool takeDotted(llvm::StringRef word) { return take(Token::Dotted, word); }
  void expect(llvm::StringRef symbol);
  llvm::StringRef expect(Token::Kind kind, llvm::StringRef what);
  /// Whether a bracketed sequence goes on; consumes its end if not.
  bool before(llvm::StringRef closing);
  void skipThrough(llvm::StringRef closing);

  uint64_t parseInteger();
  std::string parseString(llvm::StringRef what);

protected:
  Lexer lexer;
  Token token;
  SourceMapBuilder places;
  std::optional<std::pair<SourceMap::Id, std::string>> error;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_TOKENSTREAM_H
