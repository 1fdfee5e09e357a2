//===- Fault.cpp - Print a fault ------------------------------------------===//

#include "tile/Simulator/Simulator.h"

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

} // namespace tile::sim
