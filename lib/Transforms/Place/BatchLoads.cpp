// This cannot be left to ptxas, since the code for arithmetic may hold
// branches, and ptxas moves no load across a branch.
//
// The pass scans each block once, and keeps a batch of loads. A new load joins
// the batch by moving up to its end, with the arithmetic that its address
// needs. If it needs a load of the batch, depends on a store in between, or
// does not fit, it starts a new batch. An op with a region, or with any other
// effect, ends the batch.
//
// Before that, a small load that repeats an earlier one takes its value, if
// nothing can have written there. Loads that needed it can then batch further.

#include "../Common/Resources.h"
#include "../Common/Uses.h"

#include "tile/Analysis/Memory/Access.h"
#include "tile/Analysis/Memory/Dependences.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_BATCHLOADS
#include "tile/Transforms/Passes.h.inc"

namespace {
/// Loads that follow one another, and what has been passed since the last.
class Batch {
public:
  explicit Batch(func::FuncOp kernel) : threads(getNumThreads(kernel)) {}

  void gather(Block &block);

  /// A thread's bytes in the largest batch so far.
  int64_t mostBytes = 0;

private:
  bool tryToAdd(LoadOp load);
  int64_t bytesOf(LoadOp load) const {
    return llvm::divideCeilSigned(llvm::product_of(getShape(load.getType())),
                                  threads) *
           getElementBytes(load.getType());
  }
  void clear() {
    loads.clear();
    passed.clear();
    stores.clear();
    bytes = 0;
  }

  int64_t threads, bytes = 0;
  SetVector<Operation *> loads;
  DenseSet<Operation *> passed;
  SmallVector<Operation *> stores;
  Dependences dependences;
};
} // namespace

bool Batch::tryToAdd(LoadOp load) {
  if (loads.empty() || bytes + bytesOf(load) > getMostBytesInFlight(threads) ||
      llvm::any_of(stores, [&](Operation *store) {
        return dependences.findBefore(store, load->getNextNode()).has_value();
      }))
    return false;
  SetVector<Operation *> needed =
      getSlice(load->getOperands(), [&](Operation *op) {
        return passed.contains(op) || loads.contains(op);
      });
  if (llvm::any_of(needed, llvm::IsaPred<LoadOp>))
    return false;
  needed.insert(load);
  Operation *last = loads.back();
  for (Operation *op : needed) {
    op->moveAfter(std::exchange(last, op));
    passed.erase(op);
  }
  return true;
}

void Batch::gather(Block &block) {
  // Each store that is passed costs a question for each later load.
  constexpr size_t kMaxStores = 4;
  clear();
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto load = dyn_cast<LoadOp>(op); load && !load.getIsVolatile()) {
      if (!tryToAdd(load))
        clear();
      loads.insert(load);
      bytes += bytesOf(load);
      mostBytes = std::max(mostBytes, bytes);
    } else if (isa<StoreOp>(op) && stores.size() < kMaxStores) {
      stores.push_back(&op);
    } else if (isMemoryEffectFree(&op) && !op.getNumRegions()) {
      passed.insert(&op);
    } else {
      clear();
    }
  }
}

static void reuseLoads(Block &block, Dependences &dependences) {
  constexpr int64_t kMostWordsEach = 2, kMostWords = 32;
  constexpr size_t kMostCandidates = 128;
  SmallVector<LoadOp> candidates;
  DenseMap<Operation *, bool> isKept;
  int64_t room = kMostWords;
  for (LoadOp load : block.getOps<LoadOp>()) {
    int64_t words = estimateWords(load);
    if (words > kMostWordsEach)
      continue;
    auto *same = llvm::find_if(candidates, [&](LoadOp other) {
      return OperationEquivalence::isEquivalentTo(
          load, other, OperationEquivalence::IgnoreLocations);
    });
    if (same == candidates.end()) {
      if (candidates.size() < kMostCandidates)
        candidates.push_back(load);
      continue;
    }
    auto [kept, isNew] = isKept.try_emplace(*same);
    if (isNew && words <= room && !dependences.findWriter(load)) {
      kept->second = true;
      room -= words;
    }
    if (kept->second)
      load.replaceAllUsesWith(same->getResult());
  }
}

namespace {
struct BatchLoads : impl::BatchLoadsBase<BatchLoads> {
  void runOnOperation() override {
    // Beside a product's sums, registers are too scarce.
    if (contains(getOperation(), llvm::IsaPred<MmaOp>))
      return;
    Dependences dependences;
    getOperation().walk([&](Block *block) { reuseLoads(*block, dependences); });
    eraseDeadOps(getOperation());
    Batch batch(getOperation());
    getOperation().walk([&](Block *block) { batch.gather(*block); });
    // ptxas would break up a large batch again, to save registers.
    constexpr int64_t kLargeBytes = 192, kRegisters = 128;
    if (batch.mostBytes >= kLargeBytes &&
        estimatePeakWords(getOperation()) <= kRegisters)
      setIntAttr(getOperation(), attr::kWantedRegisters, kRegisters);
  }
};
} // namespace
} // namespace tile
