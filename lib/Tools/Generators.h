// Makes arrays from the words of a command line.

#ifndef TILE_LIB_TOOLS_GENERATORS_H
#define TILE_LIB_TOOLS_GENERATORS_H

#include "tile/Tools/Array.h"

namespace tile {

/// Whether `text` names one of generate()'s kinds.
bool isGenerator(llvm::StringRef text);
/// Makes what `KIND:DTYPE:SHAPE...` describes, such as `randint:i32:4x8:0:10`.
llvm::Expected<Array> generate(llvm::StringRef text, uint64_t seed);

} // namespace tile

#endif // TILE_LIB_TOOLS_GENERATORS_H
