#include "Source.h"

#include "../Limits.h"
#include "Parser.h"

#include "llvm/Support/Unicode.h"
#include "llvm/Support/raw_ostream.h"

namespace tile {

char SourceError::ID;

/// Blanks as wide as `text` is on a terminal.
static std::string blanksUnder(llvm::StringRef text) {
  std::string blanks;
  for (llvm::StringRef run : llvm::split(text, '\t')) {
    int width = llvm::sys::unicode::columnWidthUTF8(run);
    blanks.append(width < 0 ? run.size() : width, ' ');
    blanks += '\t';
  }
  blanks.pop_back();
  return blanks;
}

static void print(llvm::raw_ostream &os, const SourceMessage &message,
                  llvm::StringRef severity) {
  os << message.file << ':' << message.line << ':' << message.column << ": "
     << severity << ": " << message.text << '\n';
  // A control character from the file must not reach the terminal.
  std::string line = message.sourceLine;
  for (char &c : line)
    if (c != '\t' && llvm::isASCII(c) && !llvm::isPrint(c))
      c = ' ';
  os << line << '\n'
     << blanksUnder(llvm::StringRef(line).take_front(message.column - 1))
     << '^';
}

void SourceError::log(llvm::raw_ostream &os) const {
  print(os, error, "error");
  for (const SourceMessage &note : notes)
    print(os << '\n', note, "note");
}

std::error_code SourceError::convertToErrorCode() const {
  return llvm::inconvertibleErrorCode();
}

namespace frontend {

StringRef spelling(Operator op) {
  static constexpr const char *spellings[] = {
      "+",      "-",  "*",      "/",   "//", "%",   "**", "@",  "&",  "|",
      "^",      "<<", ">>",     "<",   "<=", ">",   ">=", "==", "!=", "is",
      "is not", "in", "not in", "and", "or", "not", "-",  "+",  "~"};
  return spellings[static_cast<size_t>(op)];
}

Expected<std::unique_ptr<SourceFile>>
SourceFile::parse(std::string text, std::string path,
                  std::optional<unsigned> firstLine) {
  if (text.size() > limits::fileBytes)
    return fail("'{}' is too large: a source file may have {} MB", path,
                limits::fileBytes >> 20);
  auto file = std::make_unique<SourceFile>();
  file->text = std::move(text);
  file->path = std::move(path);
  file->firstLine = firstLine;
  file->root = TRY(Parser(*file, TRY(tokenize(*file))).parseFile());
  return file;
}

SourceMessage SourceFile::message(Position position, std::string what) const {
  StringRef line =
      StringRef(text)
          .substr(position.offset - (position.column - 1), limits::quotedBytes)
          .take_until([](char c) { return c == '\n' || c == '\r'; });
  return {path, lineOf(position), position.column, std::move(what), line.str()};
}

Error SourceFile::error(Position position, std::string what) const {
  return llvm::make_error<SourceError>(message(position, std::move(what)));
}

void forEachTarget(const Node &target,
                   llvm::function_ref<void(const Node &)> visit) {
  const Node *base = &target;
  while (base->kind == Node::Subscript || base->kind == Node::Attribute ||
         base->kind == Node::Starred)
    base = base->children[0];
  if (base->kind == Node::Name)
    visit(*base);
  else if (base->kind == Node::Tuple || base->kind == Node::List)
    for (const Node *member : base->children)
      forEachTarget(*member, visit);
}

} // namespace frontend
} // namespace tile
