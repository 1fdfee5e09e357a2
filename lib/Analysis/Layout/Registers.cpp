#include "tile/Analysis/Layout/Registers.h"

#include "tile/Dialect/MachineOps.h"
#include "tile/Support/Occupancy.h"

using namespace mlir;

namespace tile {

int64_t countWords(Value tile) {
  return std::ssize(getLayout(tile).liveRegisters(getShape(tile.getType()))) *
         getElementBytes(tile.getType()) / 4;
}

bool overflowsRegisters(Operation *op) {
  return isa<LoadOp, MmaOp>(op) && isTile(op->getResult(0).getType()) &&
         countWords(op->getResult(0)) >
             getMostRegisters(getNumThreads(getKernel(op)));
}

} // namespace tile
