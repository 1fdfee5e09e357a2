// StridedView.h turns one access into a view. This file decides which accesses
// should become views, and checks that a producer can make them:
//
//  1. It collects the shared loads that feed a product which gains from a
//     producer, and takes those in loops first.
//  2. `findObstacle` checks each one. The load must be free to start early, a
//     single thread must be able to work out when it runs and where it reads,
//     and its tile must consist of whole boxes.
//  3. `findVeto` checks them together, since a producer takes registers and
//     shared memory. If no load in a loop remains, the entry gets no views.
//  4. It rewrites those loads, then the ones outside loops while there is room,
//     and last the stores and atomic additions of wgmma results.
//
//     share (load %pointers mask %m)   =>   view_load %map[%column, %row]
//
// The launcher's arithmetic for a map and its condition goes to the top of the
// entry, where it can take hundreds of ops.

#include "../Common/Remarks.h"
#include "../Common/Resources.h"
#include "../Common/SharedBudget.h"
#include "../Common/Uses.h"
#include "StridedView.h"

#include "tile/Analysis/Layout/SharedMemory.h"
#include "tile/Analysis/Memory/Dependences.h"
#include "tile/Dialect/MmaLayouts.h"
#include "tile/Support/Occupancy.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_RECOVERVIEWS
#include "tile/Transforms/Passes.h.inc"

constexpr int64_t kMaxBoxRows = 256;
constexpr StringRef kNoRoom = "TMA's buffers would not fit in shared memory";

/// Whether `op`, which reads a shared tile, is faster if a producer fetches
/// that tile. A wgmma is. Multiply-adds need several blocks on a
/// multiprocessor, so they gain only in a block of one warpgroup, where the
/// producer spares them the instructions that copy. With few sums, that does
/// not repay the fence on each slot. An mma.sync gains only on a target without
/// wgmma, since elsewhere it serves only small products.
static bool gainsFromProducer(Operation *op) {
  if (isa<UnshareOp>(op))
    return llvm::any_of(op->getBlock()->getOps<MmaOp>(), gainsFromProducer);
  auto mma = dyn_cast<MmaOp>(op);
  if (!mma || !getTarget(op).hasTMA() || mma.getType().getRank() != 2)
    return false;
  constexpr int64_t kFewSums = 8;
  if (mma.getUnit() == DotUnit::FMA)
    return getNumWarps(op) == kWarpgroupWarps && estimateWords(mma) > kFewSums;
  return isWgmma(op) ||
         (!getTarget(op).hasWgmma() && getNumWarps(op) >= kWarpgroupWarps);
}

/// Without setmaxnreg, a producer warp takes as many registers as any other.
/// With it, the consumers may take more than the user allows.
static bool hasRegistersForProducer(func::FuncOp kernel, unsigned limit) {
  TargetInfo target = getTarget(kernel);
  if (target.hasSetmaxnreg())
    return !limit || limit >= getConsumerRegisters(getNumWarps(kernel)) ||
           !tradesRegisters(kernel);
  return getOccupancy(target, getNumThreads(kernel) + kWarpSize, 0,
                      estimateProductWords(kernel) + kSpareRegisters)
             .blocks > 0;
}

/// The wgmma whose accumulator `value` is computed from, element by element.
static MmaOp findAccumulator(Value value) {
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t i = 0; i < reached.size(); ++i) {
    Operation *op = reached[i].getDefiningOp();
    if (isWgmma(op))
      return cast<MmaOp>(op);
    for (OpOperand *incoming : getIncoming(reached[i]))
      reached.insert(incoming->get());
    if (op && (isElementwise(op) || isa<MmaWaitOp>(op)))
      for (Value operand : op->getOperands())
        if (isTile(operand.getType()))
          reached.insert(operand);
  }
  return {};
}

/// What TMA could write for `op`, without the leading unit axes that a reshape
/// gave it. Null for any other op.
static Value getStoredMatrix(Operation *op) {
  if (!isa<StoreOp>(op) && !onlyAdds(op))
    return {};
  Value value = isa<StoreOp>(op) ? cast<StoreOp>(op).getValue()
                                 : cast<AtomicOp>(op).getValue();
  auto reshape = value.getDefiningOp<ReshapeOp>();
  return reshape && reshape.getType().getShape().take_back(2) ==
                        getShape(reshape.getSource().getType())
             ? reshape.getSource()
             : value;
}

static bool isInnermost(Operation *op) {
  return !contains(op->getParentOp(), [&](Operation *other) {
    return isa<scf::ForOp>(other) && other != op->getParentOp();
  });
}

static LoadOp getLoad(ShareOp share) {
  return share.getSource().getDefiningOp<LoadOp>();
}

static std::pair<int64_t, int64_t> getRowsAndColumns(ShareOp share) {
  RankedTensorType tile = share.getSource().getType();
  int64_t columns = tile.getDimSize(share.getType().getInner());
  return {tile.getNumElements() / columns, columns};
}

static int32_t getBoxColumns(SharedType type) {
  return static_cast<int32_t>(type.getSpan() / getElementBytes(type.getTile()));
}

/// Whether the warps need other blocks to fill the time while they copy `share`
/// themselves. A vector is soon copied, and matters only to very small blocks.
/// A computed tile waits for no memory, and matters only to a loop that is too
/// short to repay the producer.
static bool needsOtherBlocks(ShareOp share, unsigned blocks) {
  constexpr uint64_t kFewTrips = 4, kFewBlocks = 3;
  if (getLoad(share))
    return blocks > (share.getType().getTile().getRank() == 1 ? kFewBlocks : 1);
  std::optional<APInt> trips =
      share->getParentOfType<scf::ForOp>().getStaticTripCount();
  return getNumWarps(share) == kWarpgroupWarps && trips &&
         trips->ule(kFewTrips);
}

namespace {

/// A tile that a product needs in shared memory.
struct Candidate {
  ShareOp share;
  /// Ready to be built, if the tile can go by TMA.
  std::optional<StridedView> view = {};
  std::string obstacle = {};
};

SmallVector<ShareOp> getPlanned(ArrayRef<Candidate> candidates) {
  SmallVector<ShareOp> planned;
  for (const Candidate &candidate : candidates)
    if (candidate.view)
      planned.push_back(candidate.share);
  return planned;
}

class ViewRecovery {
public:
  ViewRecovery(func::FuncOp kernel, unsigned maxRegisters, bool remarks)
      : kernel(kernel), top(&kernel.front().front()),
        maxRegisters(maxRegisters), remarks(remarks) {}

  /// Returns whether the kernel has views.
  bool run();

private:
  std::string whyUnrepeatable(ValueRange scalars, StringRef subject);
  std::string whyUnpredictable(Operation *op);
  std::string findObstacle(ShareOp share, StridedView &view);
  Candidate study(ShareOp share);
  StringRef findVeto(ArrayRef<Candidate> inLoops);
  bool recoverLoad(Candidate &candidate, StringRef veto);
  std::string recoverStore(Operation *store, MmaOp product);
  void explainPath(Operation *op, StringRef obstacle) const;

  func::FuncOp kernel;
  Operation *top;
  unsigned maxRegisters;
  bool remarks;
  IndexAnalysis analysis;
  Dependences dependences;
  /// The accesses that views have taken over, and that are yet to be erased.
  DenseSet<Operation *> fetched;
  SmallVector<Operation *> replaced;
};

/// Why the producer cannot compute `scalars` by itself and get the same values
/// as the consumers; empty if it can. `subject` says what the scalars decide,
/// for the remark.
std::string ViewRecovery::whyUnrepeatable(ValueRange scalars,
                                          StringRef subject) {
  for (Operation *step : getSources(scalars)) {
    if (isa<scf::ForOp, scf::IfOp>(step))
      continue;
    // Even pure assembly may read which thread runs it.
    if (llvm::any_of(step->getOperandTypes(), isTile) ||
        isa<AsmOp, scf::WhileOp>(step) ||
        !(isa<LoadOp>(step) || isMemoryEffectFree(step)))
      return ("tiles, atomics or a `while` loop decide " + subject).str();
    if (!isa<LoadOp>(step))
      continue;
    // Both roles make this load, so no write may come between the two. At the
    // kernel's top level it can be made once, before the roles split.
    Dependences::Found found = dependences.findEarlier(step, kernel);
    if (!found && step->getParentOp() != kernel)
      found = dependences.findWriter(step);
    if (found)
      return ("a load steers " + subject + ", and " + found->describe(step))
          .str();
  }
  return {};
}

/// Why one thread cannot tell, by itself, when and how often `op` runs.
std::string ViewRecovery::whyUnpredictable(Operation *op) {
  std::string obstacle;
  while (obstacle.empty() && (op = op->getParentOp()) != kernel)
    obstacle = isa<scf::ForOp, scf::IfOp>(op)
                   ? whyUnrepeatable(getControl(op),
                                     "the loops and branches around it")
                   : "it is in a loop whose length is not known at its start";
  return obstacle;
}

/// Why a shared load cannot go by TMA. If it can, `view` is ready to be built.
std::string ViewRecovery::findObstacle(ShareOp share, StridedView &view) {
  LoadOp load = getLoad(share);
  if (getNumWarps(kernel) > 16)
    return "a producer would not fit beside 32 warps";
  if (!load->hasOneUse())
    return "its value is also used outside the product";
  if (load.getOther())
    return "its masked elements are not zero";
  // The producer may start it at any time, and it is in flight until its use.
  Dependences::Found found = dependences.findEarlier(load, kernel);
  if (!found)
    found = dependences.findBefore(load, getFirstUse(share, load->getBlock()));
  if (found)
    return found->describe(load);
  if (std::string obstacle = whyUnpredictable(load); !obstacle.empty())
    return obstacle;
  SharedType type = share.getType();
  Shape room = type.getTile().getShape();
  if (room.size() > 2)
    return "it has more than two axes";
  if (type.getSpan() < 32)
    return "its rows are shorter than 32 bytes";
  if (StringRef obstacle = view.recover(); !obstacle.empty())
    return obstacle.str();
  if (std::string obstacle =
          whyUnrepeatable(view.getUnboundedScalars(), "its place");
      !obstacle.empty())
    return obstacle;

  auto [rows, columns] = getRowsAndColumns(share);
  if ((columns % getBoxColumns(type) != 0 && !view.endsWithTile()) ||
      (rows > kMaxBoxRows && rows % kMaxBoxRows != 0) ||
      (room.size() == 2 && room[1 - type.getInner()] % 8 != 0))
    return "the tile is not made of whole boxes";
  return {};
}

Candidate ViewRecovery::study(ShareOp share) {
  if (!getLoad(share))
    return {share};
  StridedView view(*Access::of(getLoad(share)), share.getType().getInner(),
                   analysis, top);
  if (std::string obstacle = findObstacle(share, view); !obstacle.empty())
    return {share, {}, obstacle};
  return {share, std::move(view)};
}

/// Why even the loads that could go by TMA should not.
StringRef ViewRecovery::findVeto(ArrayRef<Candidate> inLoops) {
  SmallVector<ShareOp> planned = getPlanned(inLoops);
  if (planned.empty())
    return {};
  unsigned blocks = estimateBlocks(kernel);
  if (getNumWarps(kernel) == kWarpgroupWarps && blocks > 1 &&
      estimateProductWords(kernel) > kMostLoneWords)
    return "a producer's registers would displace a second block";
  // The copy engine takes as long for a short row as for a full one.
  if (isLight(kernel) && llvm::all_of(planned, [](ShareOp share) {
        return share.getType().getSpan() < 64;
      }))
    return "cp.async is faster for small tiles with rows of 32 bytes";
  for (const Candidate &candidate : inLoops)
    if (!candidate.view && isInnermost(candidate.share) &&
        needsOtherBlocks(candidate.share, blocks))
      return "a producer would displace blocks that hide the loop's other "
             "copies";
  if (!hasRegistersForProducer(kernel, maxRegisters))
    return "the sums need the registers that a producer would take";
  return SharedBudget(kernel, planned).fits() ? "" : kNoRoom;
}

bool ViewRecovery::recoverLoad(Candidate &candidate, StringRef veto) {
  auto &[share, view, obstacle] = candidate;
  if (getLoad(share))
    explainPath(getLoad(share), view ? veto : obstacle);
  if (!view || !veto.empty())
    return false;
  auto [rows, columns] = getRowsAndColumns(share);
  // Memory beside the tile may not be the program's to read.
  int64_t spare =
      getSharedLayout(share.getType()).numPanels() -
      llvm::divideCeilSigned(columns, getBoxColumns(share.getType()));
  StridedView::Box box =
      view->build(getBoxColumns(share.getType()),
                  static_cast<int32_t>(std::min(rows, kMaxBoxRows)));
  TileBuilder b(getLoad(share));
  share.replaceAllUsesWith(ViewLoadOp::create(b, share.getType(), box.map,
                                              box.coordinates, rows, spare)
                               .getResult());
  fetched.insert(getLoad(share));
  return true;
}

/// Makes a view store for `store`, or returns why it cannot.
std::string ViewRecovery::recoverStore(Operation *store, MmaOp product) {
  if (auto atomic = dyn_cast<AtomicOp>(store);
      atomic && atomic.getScope() == Scope::Sys)
    return "its scope includes other devices";
  // It is in flight until the kernel ends. A barrier and a proxy fence can put
  // it after plain loads, but after nothing else. It cannot release.
  bool followsLoads = false;
  Dependences::Found found = dependences.findLater(store, kernel);
  if (!found)
    found = dependences.findEarlier(store, kernel, [&](const Dependence &one) {
      if (one.earlier.writes || one.earlier.acquires)
        return true;
      bool isPlain =
          isa<LoadOp>(one.earlier.op) && !fetched.contains(one.earlier.op);
      followsLoads |= isPlain;
      return isPlain && one.later.releases;
    });
  if (found)
    return found->describe(store);
  Access access = *Access::of(store);
  StridedView view(access, getShape(access.ptr.getType()).size() - 1, analysis,
                   top);
  if (StringRef obstacle = view.recover(); !obstacle.empty())
    return obstacle.str();
  if (!view.hasAlignedEnds())
    return "its rows are not known to end at multiples of 16 bytes";
  Shape shape = product.getType().getShape();
  int64_t bytes = access.elementBytes();
  int64_t columns = getWarpgroupColumns(product.getLayout().getValue(), shape);
  int64_t span = std::gcd(columns * bytes, int64_t{128});
  if (span < 64 && columns == shape[1] && view.endsWithTile())
    span = 128;
  if (span < 32 || shape[0] % kWarpRows != 0)
    return "the tile is not made of whole boxes";
  // A store in a loop must not take the slots of that loop's loads.
  auto loop = store->getParentOfType<scf::ForOp>();
  int64_t furtherSlots =
      loop && isa<StoreOp>(store)
          ? getLoadedBytes(loop) * (std::max(getNumStages(loop), 2U) - 2)
          : 0;
  if (SharedBudget budget(kernel);
      !budget.fits(budget.getStoreBytes(span) + furtherSlots))
    return kNoRoom.str();
  StridedView::Box box =
      view.build(static_cast<int32_t>(span / bytes), kWarpRows);
  TileBuilder b(store);
  auto copy = ViewStoreOp::create(
      b, box.map, box.coordinates, getStoredMatrix(store), product.getLayout(),
      std::min<int64_t>(llvm::divideCeilSigned(columns * bytes, span), 4),
      /*part=*/IntegerAttr(), onlyAdds(store));
  if (followsLoads)
    copy->setAttr(attr::kAfterReads, b.getUnitAttr());
  replaced.push_back(store);
  return {};
}

void ViewRecovery::explainPath(Operation *op, StringRef obstacle) const {
  if (remarks)
    explain(op, op->getName().stripDialect() +
                    (obstacle.empty()
                         ? ": by TMA, where the launcher's conditions hold"
                         : ": not by TMA, since ") +
                    obstacle);
}

bool ViewRecovery::run() {
  // A producer pays only if it has a loop to run ahead in.
  SmallVector<ShareOp> inLoops, elsewhere;
  kernel.walk([&](ShareOp share) {
    Operation *source = getLoad(share) ? getLoad(share) : share.getOperation();
    if (llvm::any_of(share->getUsers(), gainsFromProducer))
      (source->getParentOfType<scf::ForOp>() && getNumStages(source) > 1
           ? inLoops
           : elsewhere)
          .push_back(share);
  });
  auto candidates = llvm::map_to_vector<0>(
      inLoops, [&](ShareOp share) { return study(share); });
  StringRef veto = findVeto(candidates);
  if (llvm::count_if(candidates, [&](Candidate &candidate) {
        return recoverLoad(candidate, veto);
      }) == 0) {
    eraseDeadOps(kernel);
    return false;
  }
  // All of them may fit where one more would not, since they can share rings.
  auto others = llvm::map_to_vector<0>(
      elsewhere, [&](ShareOp share) { return study(share); });
  bool allFit = SharedBudget(kernel, getPlanned(others)).fits();
  for (Candidate &candidate : others)
    recoverLoad(candidate, allFit || !candidate.view ||
                                   SharedBudget(kernel, candidate.share).fits()
                               ? ""
                               : kNoRoom);
  kernel.walk([&](Operation *op) {
    if (Value matrix = isa<ViewStoreOp>(op) ? Value() : getStoredMatrix(op))
      if (MmaOp product = findAccumulator(matrix))
        explainPath(op, recoverStore(op, product));
  });
  for (Operation *store : replaced)
    store->erase();
  eraseDeadOps(kernel);
  return true;
}

/// `tile-specialize` adds an entry before it can know whether TMA will serve
/// it.
void settleWithoutViews(func::FuncOp variant, SymbolTable &symbols,
                        bool remarks) {
  bool isKept = variant->hasAttr(attr::kDisjoint);
  StringRef name = variant.getSymName();
  bool wasForTMA = name.consume_back("_tma");
  if (remarks && wasForTMA)
    explain(variant,
            Twine("no load goes by TMA, so this entry ") +
                (isKept ? "becomes the disjoint entry" : "is left out"));
  if (!isKept)
    return symbols.erase(variant);
  if (wasForTMA) {
    symbols.remove(variant);
    variant.setSymName((name + "_disjoint").str());
    symbols.insert(variant);
  }
}

struct RecoverViews : impl::RecoverViewsBase<RecoverViews> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto kernel : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (kernel->hasAttr(attr::kConditional) &&
          !ViewRecovery(kernel, maxRegisters, remarks).run() &&
          kernel->hasAttr(attr::kVariantOf))
        settleWithoutViews(kernel, symbols, remarks);
  }
};

} // namespace
} // namespace tile
