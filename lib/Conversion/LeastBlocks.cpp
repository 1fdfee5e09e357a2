// Chooses the occupancy that ptxas is asked to keep, where its own choice of
// registers is known to be poor.

#include "Lowerings.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "tile/Analysis/Layout/Registers.h"
#include "tile/Support/Occupancy.h"

using namespace mlir;

namespace tile {

/// If the kernel's one product is a wgmma that a loop starts from zero each
/// time, the registers for its result and for the tiles that the loop carries.
/// It is 0 if the loop's operands or addresses take many more.
static int64_t countScaledSums(func::FuncOp kernel) {
  constexpr int64_t kFewVectors = 16;
  SmallVector<MmaOp> products;
  kernel.walk([&](MmaOp mma) { products.push_back(mma); });
  if (products.size() != 1 || !isWgmma(products[0]) ||
      !matchPattern(products[0].getAcc(), m_AnyZeroFloat()))
    return 0;
  auto loop = dyn_cast<scf::ForOp>(products[0]->getParentOp());
  if (!loop || isTile(products[0].getA().getType()) ||
      contains(loop, llvm::IsaPred<ShareOp>))
    return 0;
  int64_t vectors = 0;
  loop.walk([&](Operation *op) {
    if (std::optional<Access> access = Access::of(op);
        access && isTile(access->ptr.getType())) {
      const Layout &layout = getLayout(access->ptr);
      Vectors facts = Vectors::attachedTo(*access);
      vectors +=
          layout.numRegisters() / std::min(facts.width, layout.run(facts.axis));
    }
  });
  if (vectors > kFewVectors)
    return 0;
  int64_t words = countWords(products[0]);
  for (Value carried : loop.getRegionIterArgs())
    words += isTile(carried.getType()) ? countWords(carried) : 0;
  return words;
}

unsigned findLeastBlocks(func::FuncOp kernel) {
  constexpr int64_t kHeavyWords = 128, kOtherRegisters = 36;
  if (!kernel.getOps<RolesOp>().empty())
    return 0;
  int64_t sharedBytes = getIntAttr(kernel, attr::kSharedBytes);
  // Otherwise ptxas may spill for the sake of a second block that cannot fit.
  if (2 * sharedBytes > getTarget(kernel).getSharedBytes() ||
      contains(kernel, overflowsRegisters))
    return 1;
  if (int64_t registers = getIntAttr(kernel, attr::kWantedRegisters))
    return std::max(1U, getOccupancy(getTarget(kernel), getNumThreads(kernel),
                                     sharedBytes, registers)
                            .blocks);
  // Only other blocks keep the tensor cores busy while a loop scales each
  // product, but ptxas would spend their registers on reordering that work.
  int64_t words = countScaledSums(kernel);
  if (words < kHeavyWords || !kernel->hasAttr(attr::kConditional))
    return 0;
  unsigned blocks = getOccupancy(getTarget(kernel), getNumThreads(kernel),
                                 sharedBytes, words + kOtherRegisters)
                        .blocks;
  return blocks > 2 ? blocks : 0;
}

} // namespace tile
