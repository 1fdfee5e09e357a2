// For each loop that may prefetch, the pass estimates the shared memory that is
// spare, and hands it to the loop's loads in order, at two slots for each:
//
//     %x = load %p    =>    %x = unshare (share (load %p))
//
// It skips a load that an address depends on, and one whose vectors are too
// narrow for cp.async. If a product already shares the load, the other users
// read that copy.

#include "../Common/Resources.h"
#include "../Common/SharedBudget.h"
#include "../Common/Uses.h"

#include "tile/Analysis/Layout/SharedMemory.h"
#include "tile/Analysis/Memory/Access.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_STAGELOADS
#include "tile/Transforms/Passes.h.inc"

/// What is left for more rings if the loop's own have two slots each. A quarter
/// is kept for changes of layout, whose needs are not yet known.
static int64_t getSpareBytes(scf::ForOp loop) {
  SetVector<Operation *> shares;
  loop.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (auto share = operand.getDefiningOp<ShareOp>())
        shares.insert(share);
  });
  int64_t spare = int64_t{getTarget(loop).getSharedBytes()} * 3 / 4;
  for (Operation *share : shares)
    spare -=
        getSharedBytes(share) *
        (loop->isAncestor(share) && share->getOperand(0).getDefiningOp<LoadOp>()
             ? 2
             : 1);
  return spare;
}

/// What the addresses and masks in a loop are computed from.
static SetVector<Operation *> getAddressOps(scf::ForOp loop) {
  SmallVector<Value> places;
  loop.walk([&](Operation *op) {
    if (std::optional<Access> access = Access::of(op))
      for (Value value : {access->ptr, access->mask})
        if (value)
          places.push_back(value);
  });
  // An access in an inner loop or a branch has its address made there.
  for (Operation *op : getSlice(places, [&](Operation *op) {
         return loop->isProperAncestor(op) && op->getParentOp() != loop;
       }))
    llvm::append_range(places, getInputs(op));
  return LoopSlice(loop, places).ops;
}

/// Makes all other users of a load read its copy in shared memory, if there is
/// room to make the copy before them.
static void readFrom(ShareOp share, LoadOp load) {
  if (Operation *first = getFirstUse(load); first != share) {
    Operation *next = share->getNextNode();
    share->moveBefore(first);
    if (!SharedBudget(getKernel(load)).fits())
      return share->moveBefore(next);
  }
  OpBuilder b(share->getNextNode());
  auto copy = UnshareOp::create(b, load.getLoc(), load.getType(), share);
  load.getResult().replaceAllUsesExcept(copy, share);
  copy->moveBefore(getFirstUse(copy));
}

/// Stages a load in some of the `spare` bytes, if it can be copied there.
static void stage(LoadOp load, int64_t &spare, IndexAnalysis &analysis) {
  auto tile = cast<RankedTensorType>(load.getType());
  Access access = *Access::of(load);
  Vectors vectors = Vectors::find(access, analysis);
  unsigned span =
      getSpanFor(tile.getDimSize(vectors.axis) * access.elementBytes());
  auto type = SharedType::get(load.getContext(), tile, vectors.axis,
                              std::max(span, 32U));
  if (!vectors.copiesWords(access) || 2 * getSlotBytes(type) > spare)
    return;
  spare -= 2 * getSlotBytes(type);
  OpBuilder b(getFirstUse(load));
  // A copy can fill only with zeros.
  if (load.getOther()) {
    auto filled = arith::SelectOp::create(b, load.getLoc(), load.getMask(),
                                          load, load.getOther());
    load.getResult().replaceAllUsesExcept(filled, filled);
    load.getOtherMutable().clear();
  }
  readFrom(ShareOp::create(b, load.getLoc(), type, load), load);
}

static bool isCandidate(LoadOp load) {
  return isTile(load.getType()) &&
         !getElementTypeOrSelf(load.getType()).isInteger(1) &&
         !load.getIsVolatile() && !load->use_empty() &&
         (load.getMask() || !load.getOther());
}

/// The copy that a product reads, if the load has one.
static ShareOp findOperand(LoadOp load) {
  ShareOp first;
  for (Operation *user : load->getUsers())
    if (isa<ShareOp>(user) && user->getBlock() == load->getBlock() &&
        llvm::any_of(user->getUsers(), llvm::IsaPred<MmaOp>) &&
        (!first || user->isBeforeInBlock(first)))
      first = cast<ShareOp>(user);
  return first;
}

/// Whether the loop steps along one row of unknown length, in tiles that give
/// each thread whole vectors. Such a loop usually has few iterations, so the
/// kernel hides latency by occupancy, which a ring would lower.
static bool walksAlongRow(scf::ForOp loop, IndexAnalysis &analysis) {
  if (loop->hasAttr(attr::kNumStages) || loop.getStaticTripCount() ||
      !matchPattern(loop.getLowerBound(), m_Zero()))
    return false;
  return llvm::any_of(loop.getOps<LoadOp>(), [&](LoadOp load) {
    if (!isTile(load.getType()) || 4 * estimateWords(load) < kVectorBytes)
      return false;
    Polynomial moving =
        analysis.form(load.getPtr(), Overflow::Undefined)
            ->termsWith([&](AtomId id) {
              return analysis.atom(id).value == loop.getInductionVar();
            });
    return moving.terms().size() == 1 && moving.terms()[0].atoms.size() == 1 &&
           moving.terms()[0].coefficient == getShape(load.getType()).back() *
                                                getElementBytes(load.getType());
  });
}

static void stageLoads(scf::ForOp loop, int64_t spare,
                       IndexAnalysis &analysis) {
  SetVector<Operation *> addressOps = getAddressOps(loop);
  for (LoadOp load :
       llvm::filter_to_vector(loop.getOps<LoadOp>(), isCandidate)) {
    if (addressOps.contains(load))
      continue;
    if (llvm::none_of(load->getUsers(), llvm::IsaPred<ShareOp>))
      stage(load, spare, analysis);
    else if (ShareOp share = findOperand(load); share && !load->hasOneUse())
      readFrom(share, load);
  }
}

namespace {
struct StageLoads : impl::StageLoadsBase<StageLoads> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    bool isExact = needsExactBlock(kernel);
    IndexAnalysis analysis;
    std::optional<int64_t> idle;
    for (scf::ForOp loop : getKernelLoops(kernel)) {
      if (!mayPrefetch(loop))
        continue;
      if (!loop.getOps<MmaOp>().empty()) {
        stageLoads(loop, getSpareBytes(loop), analysis);
      } else if (!isExact && !hasInnerLoop(loop) &&
                 !contains(loop, llvm::IsaPred<MmaOp>) &&
                 !walksAlongRow(loop, analysis)) {
        if (!idle)
          idle = getPlainRingBytes(kernel, estimatePeakWords(kernel));
        stageLoads(loop, *idle, analysis);
      }
    }
  }
};
} // namespace
} // namespace tile
