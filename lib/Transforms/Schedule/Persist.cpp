// The pass first checks that a fixed share of the programs suits each block,
// and whether blocks can pair up. It then wraps the body in a loop:
//
//     for program in range(this block, all programs, number of blocks):
//       x, y, z = the program's coordinates in the grid
//       body, with x, y and z for the program ids
//
// Blocks 2n and 2n + 1 form a pair, and must make the same number of trips. If
// the number of programs is odd, both run the last one, and a branch around
// each store lets only one of them write. `tile-split-roles` later works out
// which tiles the two have in common.

#include "../Common/Remarks.h"
#include "../Common/Require.h"
#include "../Common/Resources.h"
#include "../Common/TileBuilder.h"
#include "../Common/Uses.h"

#include "tile/Analysis/Layout/SharedMemory.h"
#include "tile/Analysis/Memory/Dependences.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_PERSIST
#include "tile/Transforms/Passes.h.inc"

/// Whether every program makes the same number of view loads. If not, as in
/// causal attention, a fixed share of the programs would leave blocks idle.
static bool isEven(ArrayRef<ViewLoadOp> views) {
  for (Operation *op : views)
    while (op = op->getParentOp(), !isa<func::FuncOp>(op))
      if (llvm::any_of(getSources(getControl(op)),
                       llvm::IsaPred<ProgramIdOp, LoadOp>))
        return false;
  return true;
}

static SetVector<Operation *> getCoordinateSources(ArrayRef<ViewLoadOp> views) {
  SmallVector<Value> coordinates;
  for (ViewLoadOp view : views)
    llvm::append_range(coordinates, view.getCoordinates());
  return getSources(coordinates);
}

/// Both blocks of a pair run an odd last program, and only one of them writes.
/// The other repeats each load that is not fetched once for both.
static bool mayRepeatLoads(func::FuncOp kernel, Dependences &dependences,
                           bool remarks) {
  return !contains(kernel, [&](Operation *op) {
    auto view = dyn_cast<ViewLoadOp>(op);
    if (view ? canMulticast(view) : !isa<LoadOp>(op))
      return false;
    Dependences::Found found = dependences.findWriter(op);
    if (found && remarks)
      explain(op, "load: blocks do not pair up to share tiles, since " +
                      found->describe(op));
    return found.has_value();
  });
}

/// Keeping step has a cost. Large tiles repay it, and so does a lone product of
/// small ones, which waits only for its loads. That leaves the middle: a
/// warpgroup that has a multiprocessor to itself is bound by its own latency.
static bool gainsFromPairing(func::FuncOp kernel) {
  if (getNumWarps(kernel) > kWarpgroupWarps && !isLight(kernel))
    return true;
  SmallVector<MmaOp> products;
  int64_t ringBytes = 0;
  kernel.walk([&](Operation *op) {
    if (auto mma = dyn_cast<MmaOp>(op))
      products.push_back(mma);
    if (auto view = dyn_cast<ViewLoadOp>(op))
      ringBytes += getSlotBytes(view.getType()) * getNumStages(op);
  });
  return products.size() == 1 && isWgmma(products[0]) &&
         (isLight(kernel) ||
          4 * ringBytes <= getTarget(kernel).getSharedBytes());
}

/// Most grids are one row, so a branch spares them the slow division.
static std::pair<Value, Value> divide(TileBuilder b, Value dividend,
                                      Value divisor) {
  auto branch = scf::IfOp::create(b, dividend.getType(),
                                  b.compare(Predicate::ult, dividend, divisor),
                                  /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, b.like(dividend, 0));
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, b.binary<arith::DivUIOp>(dividend, divisor));
  b.setInsertionPointAfter(branch);
  Value quotient = branch.getResult(0);
  return {quotient, b.sub(dividend, b.mul(quotient, divisor))};
}

/// Wraps all but the launcher's own arithmetic in a loop over this block's
/// programs. A cluster is never more than a pair: an H100 holds only 30
/// clusters of four, which leaves 12 multiprocessors idle.
static void persist(func::FuncOp kernel, bool paired) {
  Block &top = kernel.front();
  SmallVector<Operation *> body = getDeviceOps(kernel);

  TileBuilder b(top.getTerminator());
  b.setLoc(kernel.getLoc());
  Value extents[] = {NumProgramsOp::create(b, 0), NumProgramsOp::create(b, 1),
                     NumProgramsOp::create(b, 2)};
  Value wide = b.mul(b.mul(b.resize(extents[0], 64), b.resize(extents[1], 64)),
                     b.resize(extents[2], 64));
  requireAtLaunch(b, kernel.getLoc(), b.compare(Predicate::slt, wide, 1 << 30),
                  "fewer than 2**30 programs");
  Value count = b.resize(wide, 32), one = b.like(count, 1);
  // The two blocks of a pair keep step, so an odd last program is run by both.
  Value end =
      paired ? b.add(count, b.binary<arith::AndIOp>(count, one)) : count;
  auto block = BlockOp::create(b);
  auto loop = scf::ForOp::create(b, block.getId(), end, block.getCount());
  for (Operation *marked : {loop.getOperation(), kernel.getOperation()})
    marked->setAttr(attr::kPersistent, b.getUnitAttr());
  if (paired)
    kernel->setAttr(attr::kPaired, b.getUnitAttr());

  b.setInsertionPointToStart(loop.getBody());
  Value rest = paired ? b.min(loop.getInductionVar(), b.sub(count, one))
                      : loop.getInductionVar();
  Value isReal = b.compare(Predicate::slt, loop.getInductionVar(), count),
        ids[3];
  for (auto [id, extent] : llvm::zip(ids, extents))
    std::tie(rest, id) = divide(b, rest, extent);
  for (Operation *op : body)
    op->moveBefore(loop.getBody()->getTerminator());
  loop.walk([&](Operation *op) {
    if (auto id = dyn_cast<ProgramIdOp>(op))
      id.replaceAllUsesWith(ids[id.getAxis()]);
    if (paired && isa<StoreOp, ViewStoreOp, AssertOp>(op)) {
      b.setInsertionPoint(op);
      op->moveBefore(
          scf::IfOp::create(b, isReal, /*withElseRegion=*/false).thenYield());
    }
  });
}

namespace {
struct Persist : impl::PersistBase<Persist> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    SmallVector<ViewLoadOp> views;
    kernel.walk([&](ViewLoadOp view) { views.push_back(view); });
    if (views.empty())
      return;
    Dependences dependences;
    SetVector<Operation *> indices = getCoordinateSources(views);
    StringRef obstacle;
    if (!isEven(views))
      obstacle = "programs may differ in length";
    else if (needsOwnBlock(kernel))
      obstacle =
          "a program prints, waits for another, or reads its block's number";
    // Such an index must be loaded before the roles split. They split once for
    // the block, and not once for each program.
    else if (llvm::any_of(indices, [&](Operation *op) {
               return isa<LoadOp>(op) && dependences.findWriter(op);
             }))
      obstacle = "an index that steers a load may be overwritten";
    if (!obstacle.empty()) {
      if (remarks)
        explain(kernel, "blocks are not persistent, since " + obstacle);
      return;
    }
    // A block must compute its peer's coordinates too. It cannot if they pass
    // through a loop or a branch, as an index that is loaded in a loop may.
    bool knowsPeer = llvm::none_of(indices, [](Operation *op) {
      return op->getNumRegions() ||
             (isa<LoadOp>(op) && op->getParentOfType<scf::ForOp>());
    });
    // Ordinary writes would delay the signal by which a block tells its peer
    // that a slot is free.
    bool holdsUpPeer = contains(kernel, [](Operation *op) {
      return isa<AtomicOp>(op) ||
             (isa<StoreOp>(op) &&
              getShape(op->getOperand(0).getType()).size() > 1);
    });
    persist(kernel, getTarget(kernel).hasMulticast() && !holdsUpPeer &&
                        knowsPeer && gainsFromPairing(kernel) &&
                        mayRepeatLoads(kernel, dependences, remarks));
    if (remarks)
      explain(kernel, Twine("blocks are persistent") +
                          (kernel->hasAttr(attr::kPaired)
                               ? ", and pair up to share tiles"
                               : ""));
    eraseDeadOps(kernel);
  }
};
} // namespace
} // namespace tile
