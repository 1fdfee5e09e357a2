//===- Fault.cpp - Faults and the places they point to --------------------===//

#include "Reader/Syntax.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace tile::sim {

char Fault::ID;

static raw_ostream &operator<<(raw_ostream &os, const Location &location) {
  os << location.file;
  if (location.line)
    os << ':' << location.line << ':' << location.column;
  return os;
}

void Fault::log(raw_ostream &os) const {
  os << location << ": error: " << text;
  for (const Note &note : notes)
    os << '\n' << note.location << ": note: " << note.text;
}

std::error_code Fault::convertToErrorCode() const {
  return inconvertibleErrorCode();
}

Location SourceMap::locate(Id id) const {
  const Entry &entry = entries[id];
  if (!entry.file)
    return {ptxName, entry.line, entry.column};
  auto file = files.find(*entry.file);
  if (file == files.end())
    return {ptxName, 0, 0};
  return {file->second, entry.line, entry.column};
}

Fault SourceMap::fault(Id id, std::string text,
                       std::vector<Fault::Note> notes) const {
  std::vector<Fault::Note> all;
  for (auto caller = entries[id].caller; caller;
       caller = entries[*caller].caller)
    all.push_back({locate(*caller), "called from here"});
  append_range(all, notes);
  return Fault(locate(id), std::move(text), std::move(all));
}

} // namespace tile::sim
