#include "Fetches.h"

#include "tile/Analysis/Layout/SharedMemory.h"

using namespace mlir;

namespace tile {

/// Whether the slot of `earlier` may be held while `later` waits for its own.
static bool overlap(const Fetch &earlier, const Fetch &later) {
  Block *block = earlier.firstUse->getBlock();
  Operation *there = block->findAncestorOpInBlock(*later.firstUse);
  if (!there)
    return false;
  // A loop's last slot may be released only in its next iteration.
  auto loop = dyn_cast<scf::ForOp>(block->getParentOp());
  return (loop && !loop->hasAttr(attr::kPersistent)) ||
         !earlier.lastUse->isBeforeInBlock(there);
}

static bool fitInOneRing(const Fetch &a, const Fetch &b) {
  return llvm::all_of(llvm::zip(a.types(), b.types()), [](auto types) {
    return std::get<0>(types) == std::get<1>(types);
  });
}

/// Moves the tiles of `guest` to the slot of `host`, if they are small, as
/// vectors are, and are done with no later. A slot of their own would cost more
/// than reading them.
static bool join(Fetch &host, const Fetch &guest) {
  constexpr int64_t kMostBytes = 1024;
  if (host.firstUse->getBlock() != guest.firstUse->getBlock() ||
      host.lastUse->isBeforeInBlock(guest.lastUse) ||
      llvm::any_of(guest.types(), [](Type type) {
        return getSlotBytes(cast<SharedType>(type)) > kMostBytes;
      }))
    return false;
  host.tiles.append(guest.tiles);
  return true;
}

static void assignRings(MutableArrayRef<Fetch> fetches) {
  unsigned count = 0;
  for (auto [index, fetch] : llvm::enumerate(fetches)) {
    SetVector<unsigned> idle, busy;
    for (const Fetch &earlier : fetches.take_front(index))
      (fitInOneRing(earlier, fetch) && !overlap(earlier, fetch) ? idle : busy)
          .insert(earlier.ring);
    idle.set_subtract(busy);
    fetch.ring = idle.empty() ? count++ : idle.back();
  }
}

SmallVector<Fetch> findFetches(func::FuncOp kernel, ArrayRef<ShareOp> planned) {
  DenseMap<Operation *, Fetch> byFirstUse;
  auto add = [&](Value tile, Block *block) {
    auto users = llvm::map_to_vector(tile.getUsers(), [&](Operation *user) {
      return block->findAncestorOpInBlock(*user);
    });
    llvm::sort(users, [](Operation *a, Operation *b) {
      return a->isBeforeInBlock(b);
    });
    if (users.empty())
      return;
    Fetch &fetch = byFirstUse[users.front()];
    fetch.tiles.push_back(tile);
    fetch.firstUse = users.front();
    if (!fetch.lastUse || fetch.lastUse->isBeforeInBlock(users.back()))
      fetch.lastUse = users.back();
  };
  kernel.walk([&](Operation *op) {
    if (isa<ViewLoadOp>(op))
      add(op->getResult(0), op->getBlock());
    // A view takes the place of the load, and not of its copy.
    if (isa<LoadOp>(op) && op->hasOneUse() &&
        llvm::is_contained(planned, dyn_cast<ShareOp>(*op->user_begin())))
      add(op->user_begin()->getResult(0), op->getBlock());
  });
  SmallVector<Fetch> fetches;
  if (!byFirstUse.empty())
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
      auto found = byFirstUse.find(op);
      if (found != byFirstUse.end() &&
          (fetches.empty() || !join(fetches.back(), found->second)))
        fetches.push_back(found->second);
    });
  assignRings(fetches);
  return fetches;
}

} // namespace tile
