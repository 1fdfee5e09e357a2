#include "Resources.h"

#include "Uses.h"

#include "mlir/Transforms/RegionUtils.h"
#include "tile/Analysis/Layout/Assembly.h"
#include "tile/Analysis/Memory/Dependences.h"
#include "tile/Support/Occupancy.h"

using namespace mlir;

namespace tile {

/// What a thread needs beside its tiles, at the least, and all that it can
/// have.
constexpr int64_t kOtherRegisters = 24, kMostRegisters = 255;

int64_t estimateWords(Value value) {
  Type type = value.getType();
  int64_t threads =
      int64_t{kWarpSize} * getNumWarps(value.getParentBlock()->getParentOp());
  int64_t each =
      llvm::divideCeilSigned(llvm::product_of(getShape(type)), threads);
  // Only 16-bit elements share a register.
  unsigned bytes = getElementBytes(type);
  return bytes == 1 ? each : llvm::divideCeilSigned(each * bytes, 4);
}

namespace {
/// Finds the peak of each block from its last op to its first.
class Pressure {
public:
  explicit Pressure(func::FuncOp kernel) {
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) { classify(op); });
  }
  /// `outside` has the tiles that are live all through `block`.
  int64_t findPeak(Block &block, const DenseSet<Value> &outside);

  /// The peak at products alone, once `findPeak` has passed them.
  int64_t atProducts = 0;
  DenseMap<Operation *, int64_t> during;

private:
  void classify(Operation *op);
  Value findSpreadVector(Operation *op);

  /// For each tile that is in registers, the one whose registers those are.
  DenseMap<Value, Value> homes;
};
} // namespace

/// Whether a loaded tile is needed only in shared memory.
static bool goesToShared(Operation *op) {
  return llvm::all_of(op->getUsers(), [](Operation *user) {
    return isa<ShareOp, DotOp>(user) ||
           (isa<TransposeOp, ReshapeOp>(user) && goesToShared(user));
  });
}

/// Addresses and masks that spread a loaded vector over a matrix are made from
/// that vector where they are used.
Value Pressure::findSpreadVector(Operation *op) {
  Type type = op->getResult(0).getType(), element = getElementTypeOrSelf(type);
  if (!isElementwise(op) || !(isa<PointerType>(element) || element.isInteger()))
    return {};
  Value found;
  for (Value operand : op->getOperands())
    if (Value home = homes.lookup(operand)) {
      if (llvm::product_of(getShape(home.getType())) >=
          llvm::product_of(getShape(type)))
        return {};
      found = home;
    }
  return found;
}

void Pressure::classify(Operation *op) {
  for (Region &region : op->getRegions())
    for (Value argument : region.getArguments())
      if (isTile(argument.getType()))
        homes[argument] = argument;
  auto isHeld = [&](Value operand) { return homes.contains(operand); };
  for (Value result : op->getResults()) {
    if (!isTile(result.getType()))
      continue;
    // An instruction negates its operand for nothing.
    if (isRearrangement(op) || isa<MmaWaitOp, arith::NegFOp>(op)) {
      if (Value home = homes.lookup(op->getOperand(0)))
        homes[result] = home;
    } else if (Value vector = findSpreadVector(op)) {
      homes[result] = vector;
    } else if (isa<LoadOp>(op) ? !goesToShared(op)
               : isElementwise(op)
                   ? llvm::any_of(op->getOperands(), isHeld)
                   : !isa<arith::ConstantOp, ArangeOp, JunkOp, SplatOp>(op)) {
      homes[result] = result;
    }
  }
}

int64_t Pressure::findPeak(Block &block, const DenseSet<Value> &outside) {
  DenseSet<Value> live = outside;
  int64_t words = 0, peak = 0;
  for (Value value : live)
    words += estimateWords(value);
  auto use = [&](Value value) {
    if (Value home = homes.lookup(value); home && live.insert(home).second)
      words += estimateWords(home);
  };
  for (Operation &op : llvm::reverse(block)) {
    int64_t after = words;
    if (isa<DotOp, MmaOp>(op))
      atProducts = std::max(atProducts, words);
    for (Value result : op.getResults())
      if (live.erase(result))
        words -= estimateWords(result);
    // What a loop reads from outside must last for all its iterations.
    if (isa<LoopLikeOpInterface>(op))
      visitUsedValuesDefinedAbove(op.getRegions(),
                                  [&](OpOperand *read) { use(read->get()); });
    for (Region &region : op.getRegions())
      if (!region.empty())
        peak = std::max(peak, findPeak(region.front(), live));
    llvm::for_each(getInputs(&op), use);
    peak = std::max(peak, words);
    during[&op] = std::max(words, after);
  }
  return peak;
}

LiveWords estimateLiveWords(func::FuncOp kernel) {
  Pressure pressure(kernel);
  int64_t peak = pressure.findPeak(kernel.front(), {});
  return {std::move(pressure.during), peak, pressure.atProducts};
}

bool isLight(func::FuncOp kernel) {
  constexpr int64_t kMostWords = 40;
  return estimateProductWords(kernel) <= kMostWords;
}

int64_t getLoadedBytes(scf::ForOp loop) {
  int64_t bytes = 0;
  for (LoadOp load : loop.getOps<LoadOp>())
    bytes += llvm::product_of(getShape(load.getType())) *
             getElementBytes(load.getType());
  return bytes;
}

unsigned estimateBlocks(func::FuncOp kernel) {
  int64_t rings = 0;
  kernel.walk([&](scf::ForOp loop) {
    if (contains(loop, llvm::IsaPred<DotOp, MmaOp>))
      rings = std::max(rings, getLoadedBytes(loop) * getNumStages(loop));
  });
  return getOccupancy(getTarget(kernel), getNumThreads(kernel), rings,
                      std::min(estimateProductWords(kernel) + kOtherRegisters,
                               kMostRegisters))
      .blocks;
}

bool tradesRegisters(func::FuncOp kernel) {
  // Two blocks of five warps get 168 registers a thread, which hold fewer.
  constexpr int64_t kLoneWords = 96;
  return getTarget(kernel).hasSetmaxnreg() &&
         (getNumWarps(kernel) > kWarpgroupWarps
              ? !isLight(kernel)
              : estimateProductWords(kernel) >= kLoneWords);
}

int64_t getIdleSharedBytes(func::FuncOp kernel, int64_t words) {
  constexpr int64_t kFewest = 32, kRegisterFile = 65536;
  int64_t registers =
      std::clamp(words + kOtherRegisters, kFewest, kMostRegisters) *
      getNumWarps(kernel) * kWarpSize;
  return int64_t{getTarget(kernel).getSharedBytes()} *
         std::min(registers, kRegisterFile) / kRegisterFile;
}

bool needsExactBlock(func::FuncOp kernel) {
  return contains(kernel, [](Operation *op) {
    if (auto assembly = dyn_cast<AsmOp>(op);
        assembly && isWrittenForThreads(assembly))
      return true;
    auto load = dyn_cast<LoadOp>(op);
    return op->getParentOfType<scf::WhileOp>() && !op->use_empty() &&
           (isa<AtomicOp, AsmOp>(op) || (load && load.getIsVolatile()));
  });
}

bool needsOwnBlock(func::FuncOp kernel) {
  Dependences dependences;
  return contains(kernel, [&](Operation *op) {
    if (auto assembly = dyn_cast<AsmOp>(op))
      for (StringRef name : {"ctaid", "cluster"})
        if (assembly.getText().contains(name))
          return true;
    std::optional<Effect> effect = dependences.effectOf(op);
    return isa<PrintOp>(op) || (isa<AtomicOp>(op) && !op->use_empty()) ||
           (effect && effect->acquires);
  });
}

} // namespace tile
