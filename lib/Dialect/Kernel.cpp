// What a kernel's attributes say, and what follows for the machine it runs on.

#include "tile/Dialect/MachineOps.h"

using namespace mlir;
using namespace tile;

int64_t tile::getIntAttr(Operation *op, StringRef name, int64_t otherwise) {
  auto value =
      op ? dyn_cast_if_present<IntegerAttr>(op->getDiscardableAttr(name))
         : nullptr;
  return value ? value.getValue().trySExtValue().value_or(otherwise)
               : otherwise;
}

void tile::setIntAttr(Operation *op, StringRef name, int64_t value) {
  op->setDiscardableAttr(
      name, IntegerAttr::get(IntegerType::get(op->getContext(), 64), value));
}

func::FuncOp tile::getKernel(Operation *op) {
  auto kernel = dyn_cast<func::FuncOp>(op);
  return kernel ? kernel : op->getParentOfType<func::FuncOp>();
}

Attribute tile::getParameterAttr(Value value, StringRef name) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto kernel = argument
                    ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp())
                    : nullptr;
  return kernel ? kernel.getArgAttr(argument.getArgNumber(), name) : nullptr;
}

TargetInfo tile::getTarget(Operation *op) {
  return TargetInfo(
      getIntAttr(isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>(),
                 attr::kArch, TargetInfo::kOldest));
}

unsigned tile::getNumWarps(Operation *op) {
  return getIntAttr(getKernel(op), attr::kNumWarps, 4);
}

unsigned tile::getNumThreads(func::FuncOp kernel) {
  unsigned warps = getNumWarps(kernel);
  // Only a whole warpgroup can hand its registers to the consumers.
  if (!kernel.getOps<RolesOp>().empty())
    warps += kernel->hasAttr(attr::kConsumerRegisters) ? kWarpgroupWarps : 1;
  return warps * kWarpSize;
}

unsigned tile::getConsumerRegisters(unsigned warps) {
  return warps <= kWarpgroupWarps       ? 255
         : warps == 2 * kWarpgroupWarps ? 240
                                        : 112;
}

bool tile::fitsRegisters(int64_t words, unsigned warps) {
  return words + kSpareRegisters <= getConsumerRegisters(warps);
}

unsigned tile::getNumStages(Operation *op) {
  while (op && !op->hasAttr(attr::kNumStages))
    op = op->getParentOp();
  return getIntAttr(op, attr::kNumStages, 3);
}
