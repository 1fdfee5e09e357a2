// The pass follows the bounds of each loop of products back to `program_id(0)`,
// and finds whether the loop gets longer or shorter as that id rises. If the
// loops agree, it notes that trend on the entry. Lowering then derives the
// program's ids from the block's (Conversion/ProgramIds.cpp).

#include "../Common/Remarks.h"
#include "../Common/Resources.h"
#include "../Common/Uses.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_ORDERPROGRAMS
#include "tile/Transforms/Passes.h.inc"

/// 1 if `value` is likely to rise with `program_id(0)`, -1 if it is likely to
/// fall, and otherwise 0. A wrong guess costs only time. So factors count as
/// positive, and a table in memory as rising, as that of a causal mask does.
static int guessTrend(Value value) {
  DenseMap<Operation *, int> trends;
  for (Operation *op : getSlice(value)) {
    auto of = [&](Value operand) {
      return trends.lookup(operand.getDefiningOp());
    };
    int sum = 0;
    if (auto id = dyn_cast<ProgramIdOp>(op))
      sum = id.getAxis() == 0;
    else if (auto difference = dyn_cast<arith::SubIOp>(op))
      sum = of(difference.getLhs()) - of(difference.getRhs());
    else if (!isa<arith::RemSIOp, arith::RemUIOp>(op))
      sum = llvm::sum_of(llvm::map_range(op->getOperands(), of));
    trends[op] = std::clamp(sum, -1, 1);
  }
  return trends.lookup(value.getDefiningOp());
}

static bool hasProducts(Operation &op) {
  return contains(&op, llvm::IsaPred<MmaOp>);
}

/// Whether `op` sends programs to different kinds of work, whose lengths cannot
/// be compared.
static bool dividesWork(Operation *op) {
  return isa<scf::IfOp>(op) && guessTrend(op->getOperand(0)) != 0 &&
         llvm::all_of(op->getRegions(), [](Region &side) {
           return llvm::any_of(side.getOps(), hasProducts);
         });
}

namespace {
struct OrderPrograms : impl::OrderProgramsBase<OrderPrograms> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    // A failed check is reported with the number of its block.
    if (!kernel->hasAttr(attr::kConditional) || kernel->hasAttr(attr::kChecked))
      return;
    SetVector<int> trends;
    for (scf::ForOp loop : getKernelLoops(kernel))
      if (!loop.getOps<MmaOp>().empty())
        trends.insert(std::clamp(guessTrend(loop.getUpperBound()) -
                                     guessTrend(loop.getLowerBound()),
                                 -1, 1));
    trends.remove(0);
    if (trends.size() != 1 || contains(kernel, dividesWork) ||
        contains(kernel, llvm::IsaPred<AssertOp>) || needsOwnBlock(kernel))
      return;
    setIntAttr(kernel, attr::kLengthTrend, trends[0]);
    if (remarks)
      explain(kernel, Twine("programs with a ") +
                          (trends[0] > 0 ? "high" : "low") +
                          " program_id(0) start first, since they look longer");
  }
};
} // namespace
} // namespace tile
