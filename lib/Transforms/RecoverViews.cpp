#include "Dependencies.h"
#include "Remarks.h"
#include "StridedView.h"

#include "tile/Analysis/Aliasing.h"
#include "tile/Dialect/MmaLayouts.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_RECOVERVIEWS
#include "tile/Transforms/Passes.h.inc"

constexpr int64_t kMaxBoxRows = 256;

/// Products that run on every warp's own cores need several blocks on a
/// multiprocessor. Multiply-adds on one warpgroup keep those, and are spared
/// the issue slots that copies take.
static bool gainsFromProducer(Operation *op) {
  auto mma = dyn_cast<MmaOp>(op);
  return isWgmma(op) ||
         (mma && mma.getUnit() == DotUnit::FMA && getArch(op) == 90 &&
          mma.getType().getRank() == 2 && getNumWarps(op) == kWarpgroupWarps);
}

/// Whether something that runs before `load` may write what it reads.
static bool followsClobber(LoadOp load) {
  Value root = getRoot(load.getPtr());
  for (Operation *op = load; !isa<func::FuncOp>(op); op = op->getParentOp()) {
    if ((op == load || isa<scf::ForOp>(op)) && mayClobber(op, root))
      return true;
    for (Operation *before = op->getPrevNode(); before;
         before = before->getPrevNode())
      if (mayClobber(before, root))
        return true;
  }
  return false;
}

/// Whether one thread can tell, by itself, when and how often `op` runs.
static bool isPredictable(Operation *op) {
  auto isPlain = [](Value value) {
    return !isTile(value.getType()) && getIncoming(value).empty();
  };
  for (Operation *parent = op->getParentOp(); !isa<func::FuncOp>(parent);
       parent = parent->getParentOp()) {
    if (!isa<scf::ForOp, scf::IfOp>(parent))
      return false;
    ValueRange control = getControl(parent);
    if (!llvm::all_of(control, isPlain))
      return false;
    for (Operation *step : getSlice(control)) {
      auto load = dyn_cast<LoadOp>(step);
      if (!llvm::all_of(step->getOperands(), isPlain) ||
          (load ? followsClobber(load) : !isMemoryEffectFree(step)))
        return false;
    }
  }
  return true;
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

/// Whether anything would have to wait for `store` to have reached memory.
static bool isAwaited(StoreOp store) {
  if (store->getParentOfType<LoopLikeOpInterface>())
    return true;
  Value root = getRoot(store.getPtr());
  bool isPast = false;
  auto awaits = [&](Operation *op) {
    std::optional<Access> access = Access::of(op);
    Value other = access ? getRoot(access->ptr) : Value();
    bool mayAlias = access && (!root || !other || root == other);
    isPast |= op == store;
    return isFence(op) ||
           (op != store && mayAlias && (isPast || isa<StoreOp>(op)));
  };
  return contains(getKernel(store), awaits);
}

namespace {

class ViewRecovery {
public:
  ViewRecovery(func::FuncOp kernel, bool remarks)
      : kernel(kernel), top(&kernel.front().front()), remarks(remarks) {}

  /// Returns whether the kernel has views.
  bool run();

private:
  StringRef recoverLoad(ShareOp share, LoadOp load);
  StringRef recoverStore(StoreOp store, MmaOp product);
  void explainPath(Operation *op, StringRef obstacle) const;

  func::FuncOp kernel;
  Operation *top;
  bool remarks;
  IndexAnalysis analysis;
  SmallVector<StoreOp> replaced;
};

StringRef ViewRecovery::recoverLoad(ShareOp share, LoadOp load) {
  if (getNumWarps(kernel) > 16)
    return "a producer would not fit beside 32 warps";
  if (!load->hasOneUse())
    return "its value is also used outside the product";
  if (load.getOther())
    return "its masked elements are not zero";
  if (followsClobber(load))
    return "it follows a fence, or a store that may write what it reads";
  if (isOverwrittenBefore(load, share))
    return "a store may overwrite it before the product";
  if (!isPredictable(load))
    return "the loops and branches around it depend on tiles or earlier "
           "iterations";
  SharedType type = share.getType();
  StridedView view(*Access::of(load), type.getInner(), analysis, top);
  if (StringRef obstacle = view.recover(); !obstacle.empty())
    return obstacle;

  Shape shape = getShape(load.getType());
  int64_t columns = type.getSpan() / getElementBytes(load.getType()),
          rows = shape[1 - type.getInner()];
  if ((shape[type.getInner()] % columns != 0 && !view.endsWithTile()) ||
      (rows > kMaxBoxRows && rows % kMaxBoxRows != 0) ||
      type.getTile().getDimSize(1 - type.getInner()) % 8 != 0)
    return "the tile is not made of whole boxes";
  StridedView::Box box =
      view.build(static_cast<int32_t>(columns),
                 static_cast<int32_t>(std::min(rows, kMaxBoxRows)));
  TileBuilder b(load);
  share.replaceAllUsesWith(
      ViewLoadOp::create(b, type, box.map, box.coordinates, rows).getResult());
  return {};
}

StringRef ViewRecovery::recoverStore(StoreOp store, MmaOp product) {
  if (isAwaited(store))
    return "it is in a loop, or other accesses are ordered with it";
  StridedView view(*Access::of(store), 1, analysis, top);
  if (StringRef obstacle = view.recover(); !obstacle.empty())
    return obstacle;
  if (!view.hasAlignedEnds())
    return "its rows are not known to end at multiples of 16 bytes";
  Shape shape = product.getType().getShape();
  int64_t bytes = getElementBytes(store.getValue().getType());
  int64_t columns = getWarpgroupColumns(product.getLayout().getValue(), shape);
  int64_t span = std::gcd(columns * bytes, int64_t{128});
  if (span < 64 && columns == shape[1] && view.endsWithTile())
    span = 128;
  if (span < 32 || shape[0] % kWarpRows != 0)
    return "the tile is not made of whole boxes";
  StridedView::Box box =
      view.build(static_cast<int32_t>(span / bytes), kWarpRows);
  TileBuilder b(store);
  ViewStoreOp::create(
      b, box.map, box.coordinates, store.getValue(), product.getLayout(),
      std::min<int64_t>(llvm::divideCeilSigned(columns * bytes, span), 4));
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
    auto load = share.getSource().getDefiningOp<LoadOp>();
    if (load && llvm::any_of(share->getUsers(), gainsFromProducer))
      (load->getParentOfType<scf::ForOp>() && getNumStages(load) > 1
           ? inLoops
           : elsewhere)
          .push_back(share);
  });
  auto recovers = [&](ShareOp share) {
    auto load = share.getSource().getDefiningOp<LoadOp>();
    StringRef obstacle = recoverLoad(share, load);
    explainPath(load, obstacle);
    return obstacle.empty();
  };
  if (llvm::count_if(inLoops, recovers) == 0)
    return false;
  llvm::for_each(elsewhere, recovers);
  kernel.walk([&](StoreOp store) {
    if (MmaOp product = findAccumulator(store.getValue()))
      explainPath(store, recoverStore(store, product));
  });
  for (StoreOp store : replaced)
    store.erase();
  eraseDeadOps(kernel);
  return true;
}

struct RecoverViews : impl::RecoverViewsBase<RecoverViews> {
  using Base::Base;

  void runOnOperation() override {
    for (auto kernel :
         llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>()))
      if (kernel->hasAttr(attr::kConditional) &&
          !ViewRecovery(kernel, remarks).run() &&
          kernel->hasAttr(attr::kVariantOf))
        kernel.erase();
  }
};

} // namespace
} // namespace tile
