// Makes numbers and arrays from the words of a command line.

#ifndef TILE_LIB_TOOLS_GENERATORS_H
#define TILE_LIB_TOOLS_GENERATORS_H

#include "tile/Frontend/Constant.h"
#include "tile/Tools/Array.h"

namespace tile {

/// The bits of a number as a `type`; nothing if that type cannot hold it.
std::optional<Argument> encode(const Constant &number, DType type);

/// Whether `text` names one of generate()'s kinds.
bool isGenerator(llvm::StringRef text);
/// Makes what `KIND:DTYPE:SHAPE...` describes, such as `randint:i32:4x8:0:10`.
llvm::Expected<Array> generate(llvm::StringRef text, uint64_t seed);

} // namespace tile

#endif // TILE_LIB_TOOLS_GENERATORS_H
