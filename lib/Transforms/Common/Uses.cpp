#include "Uses.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Analysis/Index/IndexAnalysis.h"

using namespace mlir;

namespace tile {

SetVector<Operation *> getSlice(ValueRange values,
                                function_ref<bool(Operation *)> follow) {
  BackwardSliceOptions options;
  if (follow)
    options.filter = follow;
  options.inclusive = options.omitBlockArguments = true;
  options.omitUsesFromAbove = false;
  SetVector<Operation *> slice;
  for (Value value : values)
    if (Operation *op = value ? value.getDefiningOp() : nullptr;
        op && !slice.contains(op))
      (void)getBackwardSlice(op, &slice, options);
  return slice;
}

SetVector<Operation *> getSources(ValueRange values) {
  SetVector<Value> reached(values.begin(), values.end());
  SetVector<Operation *> sources;
  for (size_t i = 0; i < reached.size(); ++i) {
    Value value = reached[i];
    SmallVector<OpOperand *, 2> incoming = getIncoming(value);
    for (OpOperand *operand : incoming)
      reached.insert(operand->get());
    Operation *op = value.getDefiningOp();
    if (!op && !incoming.empty())
      op = value.getParentBlock()->getParentOp();
    if (op && sources.insert(op))
      reached.insert_range(incoming.empty()
                               ? getInputs(op).takeVector()
                               : SmallVector<Value, 0>(getControl(op)));
  }
  return sources;
}

SetVector<Value> getInputs(Operation *op) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

LoopSlice::LoopSlice(scf::ForOp loop, ValueRange values) {
  auto isNew = [&](Operation *op) {
    return op->getBlock() == loop.getBody() && !ops.contains(op);
  };
  auto addState = [&](Value value) {
    auto carried = dyn_cast<BlockArgument>(value);
    if (carried && carried.getOwner() == loop.getBody() &&
        value != loop.getInductionVar())
      state.insert(carried);
  };
  auto add = [&](Value value) {
    addState(value);
    for (Operation *op : getSlice(value, isNew)) {
      ops.insert(op);
      llvm::for_each(getInputs(op), addState);
    }
  };
  llvm::for_each(values, add);
  for (size_t next = 0; next < state.size(); ++next)
    add(loop.getTiedLoopYieldedValue(state[next])->get());
}

SmallVector<scf::ForOp> getKernelLoops(func::FuncOp kernel) {
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) {
    Operation *around = loop;
    while (isa<scf::SCFDialect>(around->getDialect()))
      around = around->getParentOp();
    if (around == kernel)
      loops.push_back(loop);
  });
  return loops;
}

bool hasInnerLoop(scf::ForOp loop) {
  return contains(loop, [&](Operation *op) {
    return isa<LoopLikeOpInterface>(op) && op != loop;
  });
}

bool allWaitsTrail(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop && !loop.getOps<MmaWaitOp>().empty() &&
         llvm::all_of(loop.getOps<MmaWaitOp>(), [](MmaWaitOp wait) {
           return wait->hasAttr(attr::kTrailing);
         });
}

bool mayPrefetch(scf::ForOp loop) {
  // A shorter loop does not repay the barriers and the start of a ring.
  constexpr uint64_t kFewestTrips = 5;
  if (!loop.getOps<MmaOp>().empty())
    return getNumStages(loop) > 1;
  if (std::optional<APInt> trips = loop.getStaticTripCount();
      trips && trips->ult(kFewestTrips))
    return false;
  // As in Triton, a kernel's own number of stages is about products alone.
  if (loop->hasAttr(attr::kNumStages))
    return getNumStages(loop) > 1;
  // If the loop has none of these ops, ptxas unrolls it and overlaps its loads
  // at less cost.
  return contains(
      loop, llvm::IsaPred<StoreOp, AtomicOp, ReduceOp, ScanOp, scf::IfOp>);
}

Operation *getFirstUse(Operation *op, Block *block) {
  block = block ? block : op->getBlock();
  Operation *first = block->getTerminator();
  for (Operation *user : op->getUsers())
    if (user = block->findAncestorOpInBlock(*user);
        user->isBeforeInBlock(first))
      first = user;
  return first;
}

ValueRange getControl(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return op->getOperands().take_front(loop.getNumControlOperands());
  return op->getOperands();
}

SmallVector<Operation *> getDeviceOps(func::FuncOp kernel) {
  SetVector<Operation *> roots;
  SmallVector<Value> operands;
  for (Operation &op : kernel.front())
    if (isa<TensorMapOp, RequireOp, GridOp, func::ReturnOp>(op)) {
      roots.insert(&op);
      llvm::append_range(operands, op.getOperands());
    }
  SetVector<Operation *> host = getSlice(operands);
  host.insert_range(roots);
  return llvm::filter_to_vector(
      llvm::make_pointer_range(kernel.front()),
      [&](Operation *op) { return !host.contains(op); });
}

SmallVector<Operation *> reorder(ArrayRef<Operation *> order) {
  if (order.empty())
    return {};
  Block *block = order.front()->getBlock();
  SmallVector<Operation *> before(
      llvm::make_pointer_range(block->without_terminator()));
  for (Operation *op : order)
    op->moveBefore(block->getTerminator());
  return before;
}

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace tile
