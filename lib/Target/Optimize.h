// The few LLVM passes that a thread's code gains from.

#ifndef TILE_TARGET_OPTIMIZE_H
#define TILE_TARGET_OPTIMIZE_H

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace tile {

void optimize(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace tile

#endif // TILE_TARGET_OPTIMIZE_H
