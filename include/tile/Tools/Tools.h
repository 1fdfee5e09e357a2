// The command-line tools. They live in the library, beside the LLVM they use.

#ifndef TILE_TOOLS_TOOLS_H
#define TILE_TOOLS_TOOLS_H

namespace tile {

int optMain(int argc, char **argv);
int runMain(int argc, char **argv);

} // namespace tile

#endif // TILE_TOOLS_TOOLS_H
