// Both choices rest on the estimate of registers in Resources.h. The pass
// doubles the warps for as long as `findNeedForWarps` gives a reason. The
// estimate for those warps then says how much shared memory a block can take
// without lowering occupancy, and a further stage must fit in that.

#include "../Common/Remarks.h"
#include "../Common/Resources.h"
#include "../Common/Uses.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_PLANRESOURCES
#include "tile/Transforms/Passes.h.inc"

/// The most registers that a loop carries sums or other loaded data in.
static int64_t estimateCarriedWords(func::FuncOp kernel) {
  int64_t most = 0;
  kernel.walk([&](scf::ForOp loop) {
    int64_t words = 0;
    for (Value carried : loop.getRegionIterArgs())
      if (isa<FloatType>(getElementTypeOrSelf(carried)))
        words += estimateWords(carried);
    most = std::max(most, words);
  });
  return most;
}

/// Why the kernel should have twice its warps; empty if it should not.
static StringRef findNeedForWarps(func::FuncOp kernel, int64_t maxRegisters) {
  // ptxas needs fewer registers than the estimate where it can interleave the
  // elements of a tile, and a second warpgroup has a cost of its own.
  constexpr int64_t kWgmmaRows = 64, kHeavy = 96, kBusy = 176, kFull = 232,
                    kOver = 256, kFarOver = 384;
  unsigned warps = getNumWarps(kernel);
  if (warps > kWarpgroupWarps)
    return "";
  bool hasDot = false, suitsWgmma = getTarget(kernel).hasWgmma();
  kernel.walk([&](DotOp dot) {
    hasDot = true;
    suitsWgmma &= dot.getType().getRank() == 2 &&
                  dot.getType().getDimSize(0) % kWgmmaRows == 0 &&
                  (dot.getTf32() || getElementBytes(dot.getA().getType()) <= 2);
  });
  int64_t words = estimatePeakWords(kernel);
  if (hasDot && suitsWgmma && 2 * warps == kWarpgroupWarps && words >= kHeavy)
    return "wgmma needs four";
  if (hasDot && suitsWgmma && warps == kWarpgroupWarps && words >= kBusy &&
      runsAlone(kernel))
    return "a lone warpgroup leaves the tensor cores idle during its "
           "arithmetic";
  bool spills = warps < kWarpgroupWarps
                    ? words >= kOver
                    : estimateCarriedWords(kernel) >= kFull ||
                          (!hasDot && words >= kFarOver);
  spills |= maxRegisters > 0 && words >= maxRegisters;
  return spills ? "its tiles would not fit in the registers of fewer" : "";
}

static void planWarps(func::FuncOp kernel, int64_t maxRegisters, bool remarks) {
  StringRef reason;
  for (StringRef need;
       !(need = findNeedForWarps(kernel, maxRegisters)).empty();) {
    reason = need;
    kernel->setAttr(attr::kNumWarps,
                    Builder(kernel).getI32IntegerAttr(
                        2 * static_cast<int32_t>(getNumWarps(kernel))));
  }
  if (remarks && !reason.empty())
    explain(kernel, Twine(getNumWarps(kernel)) + " warps, since " + reason);
}

/// With one stage a loop waits for every load, and with two for most.
static void planStages(scf::ForOp loop, int64_t idleBytes) {
  constexpr unsigned kEnough = 3;
  int64_t bytes = getLoadedBytes(loop);
  unsigned stages = std::max(getNumStages(loop), 1U) + 1;
  if (stages <= kEnough && bytes > 0 && stages * bytes <= idleBytes)
    loop->setAttr(attr::kNumStages, Builder(loop).getI32IntegerAttr(
                                        static_cast<int32_t>(stages)));
}

namespace {
struct PlanResources : impl::PlanResourcesBase<PlanResources> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (needsExactBlock(kernel))
      return;
    if (kernel->hasAttr(attr::kConditional))
      planWarps(kernel, maxRegisters, remarks);
    if (!contains(kernel, llvm::IsaPred<DotOp>))
      return;
    int64_t idleBytes = getIdleSharedBytes(kernel, estimatePeakWords(kernel));
    for (scf::ForOp loop : getKernelLoops(kernel)) {
      Operation *owner = loop;
      while (owner != kernel && !owner->hasAttr(attr::kNumStages))
        owner = owner->getParentOp();
      if (owner == kernel && !loop.getOps<DotOp>().empty() &&
          !hasInnerLoop(loop))
        planStages(loop, idleBytes);
    }
  }
};
} // namespace
} // namespace tile
