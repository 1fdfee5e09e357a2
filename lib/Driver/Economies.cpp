#include "Economies.h"

#include "tile/Dialect/MachineOps.h"

using namespace mlir;

namespace tile {

static void takeOneStage(func::FuncOp kernel) {
  kernel.walk([](Operation *op) { op->removeAttr(attr::kNumStages); });
  kernel->setAttr(attr::kNumStages, Builder(kernel).getI32IntegerAttr(1));
}

bool economize(ModuleOp failed, ModuleOp source, PipelineOptions &options) {
  for (func::FuncOp entry : failed.getOps<func::FuncOp>()) {
    if (entry->hasAttr(attr::kSharedBytes) ||
        !contains(entry, llvm::IsaPred<RingOp>))
      continue;
    auto plain = entry->getAttrOfType<StringAttr>(attr::kVariantOf);
    if (!entry.getOps<RolesOp>().empty())
      options.withoutViews.push_back(entry.getSymName().str());
    else
      takeOneStage(source.lookupSymbol<func::FuncOp>(
          plain ? plain : entry.getSymNameAttr()));
    return true;
  }
  return false;
}

} // namespace tile
