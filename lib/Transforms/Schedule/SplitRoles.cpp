// For a loop with one view load, the rewrite is:
//
//                              producer:          consumer:
//     for k:                     for k:             for k:
//       a = view_load     =>       ring_acquire       a = ring_wait
//       mma a                      ring_fetch         mma a
//                                  ring_commit        ring_release
//
//  1. Fetches.h groups the view loads into slots and rings. The pass makes
//     those rings and chooses their length, which allocation may still reduce.
//  2. The whole body moves into the consumer.
//  3. `need` and `enclose` mark what the producer must repeat: the scalars that
//     the coordinates come from, and the loops and branches around the loads.
//  4. `produce` copies those ops into the producer, and fills a slot where the
//     consumer first uses it. In a pair, it also computes the other block's
//     coordinates, so that a tile which both need is fetched once.
//  5. The consumer waits for each slot before its first use, and releases it
//     after its last.

#include "../Common/Fetches.h"
#include "../Common/TileBuilder.h"
#include "../Common/Uses.h"
#include "Schedule.h"

#include "tile/Analysis/Layout/SharedMemory.h"
#include "tile/Analysis/Memory/Dependences.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_SPLITROLES
#include "tile/Transforms/Passes.h.inc"

namespace {

/// Whether the slot is read by products that stay in flight into the next trip.
bool trails(const Fetch &fetch) {
  return llvm::any_of(fetch.tiles, [&](Value tile) {
    return llvm::any_of(tile.getUsers(), [&](Operation *user) {
      return user->hasAttr(attr::kTrailing) &&
             user->getBlock() == fetch.firstUse->getBlock();
    });
  });
}

/// A wgmma's wait speaks for the whole warp, and to the copy engine too.
bool feedsOnlyWgmma(Value tile) {
  return llvm::all_of(tile.getUsers(), [](Operation *user) {
    return isWgmma(user) || isa<MmaWaitOp>(user);
  });
}

SmallVector<ViewLoadOp> getLoads(const Fetch &fetch) {
  return llvm::map_to_vector(
      fetch.tiles, [](Value tile) { return tile.getDefiningOp<ViewLoadOp>(); });
}

/// The op before which the producer knows all that it needs to fill the slot.
Operation *getFillPoint(const Fetch &fetch) {
  Operation *point = fetch.firstUse;
  for (ViewLoadOp load : getLoads(fetch))
    if (point->isBeforeInBlock(load))
      point = load;
  return point;
}

class RoleSplitter {
public:
  explicit RoleSplitter(func::FuncOp kernel) : kernel(kernel) {}
  void run();

private:
  void provideRing(const Fetch &fetch, TileBuilder &b);
  void need(ValueRange values);
  void enclose(Operation *op);
  void loadBeforeParting();
  void produce(Block &block, TileBuilder b);
  void produceControl(Operation *op, TileBuilder &b);
  void fill(const Fetch &fetch, TileBuilder &b);
  void release(const Fetch &fetch, TileBuilder &b);
  Value shareWithPeer(ViewLoadOp load, ValueRange coordinates, TileBuilder &b);

  func::FuncOp kernel;
  RolesOp roles;
  /// By their fill points.
  llvm::MapVector<Operation *, Fetch> fetches;
  SmallVector<RingOp> rings;
  /// What the producer repeats: the loops and branches around view loads, and
  /// scalars.
  DenseSet<Operation *> enclosing, needed;
  /// The results of those loops and branches that it repeats too. An index that
  /// is loaded an iteration ahead passes through such results.
  DenseSet<Value> merged;
  /// The producer's values, and what they are in the other block of a pair.
  IRMapping copies, peer;
};

void RoleSplitter::provideRing(const Fetch &fetch, TileBuilder &b) {
  if (fetch.ring == rings.size())
    rings.push_back(RingOp::create(b, fetch.tiles[0].getLoc(),
                                   b.getTypeArrayAttr(fetch.types()), 1, 1,
                                   true));
  RingOp ring = rings[fetch.ring];
  if (fetch.tiles.size() > ring.getBuffers().size())
    ring.setBuffersAttr(b.getTypeArrayAttr(fetch.types()));
  auto loop = fetch.firstUse->getParentOfType<scf::ForOp>();
  if (loop && !loop->hasAttr(attr::kPersistent))
    ring.setSlots(std::max(ring.getSlots(), getNumStages(loop)));
  if (trails(fetch))
    ring.setLeastSlots(2);
  // A loop that only accumulates waits for nothing but memory, so it asks for
  // twice its stages. Allocation takes back the slots that do not fit.
  if (allWaitsTrail(fetch.firstUse->getParentOp()))
    ring.setSlots(
        std::clamp(2 * getNumStages(loop), ring.getSlots(), kMostSlots));
}

/// Whether the other block of the pair has the same `coordinates` for `load`.
/// Each block fetches half of a common tile, so this also halves the map's box
/// if the tile has an odd number of boxes.
Value RoleSplitter::shareWithPeer(ViewLoadOp load, ValueRange coordinates,
                                  TileBuilder &b) {
  auto programs = load->getParentOfType<scf::ForOp>();
  while (programs && !programs->hasAttr(attr::kPersistent))
    programs = programs->getParentOfType<scf::ForOp>();
  if (!kernel->hasAttr(attr::kPaired) || !programs || !canMulticast(load))
    return b.integer(0, b.getI1Type());
  if (getNumBoxes(load) % 2 != 0) {
    auto map = load.getMap().getDefiningOp<TensorMapOp>();
    SmallVector<int32_t> box(map.getBox());
    box[1] /= 2;
    map.setBox(box);
  }

  // Each of the peer's values is computed beside this block's own, so that it
  // is in no deeper a loop. Nothing later would hoist a division, which might
  // trap.
  TileBuilder beside = b;
  Value own = copies.lookup(programs.getInductionVar());
  beside.setInsertionPointAfterValue(own);
  if (!peer.contains(own))
    peer.map(own, beside.binary<arith::XOrIOp>(own, beside.like(own, 1)));
  Operation *loop = own.getParentBlock()->getParentOp();
  for (Operation *op : getSlice(coordinates, [&](Operation *op) {
         return loop->isAncestor(op) && !peer.contains(op);
       })) {
    beside.setInsertionPointAfter(op);
    beside.clone(*op, peer);
  }
  Value same;
  for (Value coordinate : coordinates)
    same = b.both(same, b.compare(Predicate::eq, coordinate,
                                  peer.lookupOrDefault(coordinate)));
  return same;
}

void RoleSplitter::fill(const Fetch &fetch, TileBuilder &b) {
  int64_t bytes = 0;
  for (ViewLoadOp load : getLoads(fetch))
    bytes += getNumPanels(load) * load.getType().getSpan() * load.getRows();
  RingOp ring = rings[fetch.ring];
  RingAcquireOp::create(b, ring, bytes);
  unsigned index = 0;
  for (ViewLoadOp load : getLoads(fetch)) {
    auto coordinates =
        llvm::map_to_vector(load.getCoordinates(), [&](Value value) {
          return copies.lookupOrDefault(value);
        });
    RingFetchOp::create(b, load.getLoc(), ring, index++, load.getMap(),
                        coordinates, load.getRows(),
                        shareWithPeer(load, coordinates, b),
                        load.getSparePanels());
  }
  RingCommitOp::create(b, ring);
}

void RoleSplitter::need(ValueRange values) {
  for (Value value : values) {
    SmallVector<OpOperand *, 2> incoming = getIncoming(value);
    if (incoming.empty()) {
      if (Operation *op = value.getDefiningOp();
          op && roles->isAncestor(op) && needed.insert(op).second)
        need(getInputs(op).getArrayRef());
      continue;
    }
    if (auto carried = dyn_cast<BlockArgument>(value))
      value = cast<scf::ForOp>(carried.getOwner()->getParentOp())
                  .getTiedLoopResult(carried);
    if (!merged.insert(value).second)
      continue;
    enclose(value.getDefiningOp());
    need({incoming[0]->get(), incoming[1]->get()});
  }
}

void RoleSplitter::enclose(Operation *op) {
  if (enclosing.insert(op).second)
    need(getControl(op));
}

void RoleSplitter::produce(Block &block, TileBuilder b) {
  for (Operation &op : block) {
    b.setLoc(op.getLoc());
    if (auto *found = fetches.find(&op); found != fetches.end())
      fill(found->second, b);
    if (enclosing.contains(&op))
      produceControl(&op, b);
    else if (needed.contains(&op))
      b.clone(op, copies);
  }
}

/// Repeats a loop or a branch with only the results that the producer needs.
void RoleSplitter::produceControl(Operation *op, TileBuilder &b) {
  auto kept = [&](ValueRange all) {
    SmallVector<Value> values;
    for (auto [value, result] : llvm::zip(all, op->getResults()))
      if (merged.contains(result))
        values.push_back(value);
    return values;
  };
  auto copiesOf = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return copies.lookupOrDefault(value); });
  };
  SmallVector<Value> control = copiesOf(getControl(op)),
                     results = kept(op->getResults());
  Operation *copy = nullptr;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    auto own = scf::ForOp::create(b, control[0], control[1], control[2],
                                  copiesOf(kept(loop.getInitArgs())));
    copies.map(loop.getInductionVar(), own.getInductionVar());
    copies.map(kept(loop.getRegionIterArgs()), own.getRegionIterArgs());
    copy = own;
  } else {
    copy = scf::IfOp::create(b, ValueRange(results).getTypes(), control[0],
                             !op->getRegion(1).empty());
  }
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    if (!results.empty()) {
      OpBuilder end = OpBuilder::atBlockEnd(&to.front());
      scf::YieldOp::create(end, op->getLoc());
    }
    Operation *yield = to.front().getTerminator();
    produce(from.front(), TileBuilder(yield));
    yield->setOperands(copiesOf(kept(from.front().back().getOperands())));
  }
  copies.map(results, copy->getResults());
}

/// If both roles need a loaded scalar, and a write could give them different
/// values, this moves the load before the point where the roles split.
void RoleSplitter::loadBeforeParting() {
  Dependences dependences;
  SmallVector<Value> steering;
  for (LoadOp load : roles.getConsumer().getOps<LoadOp>())
    if (needed.contains(load) && dependences.findWriter(load))
      steering.push_back(load);
  for (Operation *op :
       getSlice(steering, [&](Operation *op) { return roles->isAncestor(op); }))
    op->moveBefore(roles);
}

/// A slot that trailing products read is released in the next trip, as soon as
/// a wait shows that they are done. The last one is released after the loop.
void RoleSplitter::release(const Fetch &fetch, TileBuilder &b) {
  auto releaseAfter = [&](Operation *op, bool keepsNewest) {
    b.setInsertionPointAfter(op);
    RingReleaseOp::create(b, rings[fetch.ring], keepsNewest ? 1 : 0);
  };
  if (!trails(fetch))
    return releaseAfter(fetch.lastUse, /*keepsNewest=*/false);
  auto loop = cast<scf::ForOp>(fetch.lastUse->getParentOp());
  auto waits = loop.getOps<MmaWaitOp>();
  auto timely = llvm::find_if(
      waits, [](MmaWaitOp wait) { return !wait->hasAttr(attr::kTrailing); });
  Operation *inTrip = timely == waits.end() ? fetch.lastUse : *timely;
  // Until a trip has its own slot, the newest is that of the trip before.
  releaseAfter(inTrip,
               /*keepsNewest=*/!inTrip->isBeforeInBlock(fetch.firstUse));
  Operation *afterLoop = loop;
  for (Operation *user : loop->getUsers())
    if (isa<MmaWaitOp>(user) && afterLoop->isBeforeInBlock(user))
      afterLoop = user;
  releaseAfter(afterLoop, /*keepsNewest=*/false);
}

void RoleSplitter::run() {
  for (const Fetch &fetch : findFetches(kernel))
    fetches[getFillPoint(fetch)] = fetch;
  if (fetches.empty())
    return;
  Block &top = kernel.front();
  SmallVector<Operation *> body = getDeviceOps(kernel);
  TileBuilder b(top.getTerminator());
  b.setLoc(kernel.getLoc());
  for (Fetch &fetch : llvm::make_second_range(fetches))
    provideRing(fetch, b);
  roles = RolesOp::create(b);
  Block &consumer = roles.getConsumer().emplaceBlock();
  for (Operation *op : body)
    op->moveBefore(&consumer, consumer.end());

  for (Fetch &fetch : llvm::make_second_range(fetches)) {
    for (ViewLoadOp load : getLoads(fetch))
      need(load.getCoordinates());
    for (Operation *op = fetch.firstUse->getParentOp(); op != roles;
         op = op->getParentOp())
      enclose(op);
  }
  loadBeforeParting();
  b.setInsertionPointToStart(&roles.getProducer().emplaceBlock());
  produce(consumer, b);

  for (Fetch &fetch : llvm::make_second_range(fetches)) {
    b.setLoc(fetch.tiles[0].getLoc());
    release(fetch, b);
    // The fence takes a while, which costs nothing before a wait.
    if (!llvm::all_of(fetch.tiles, feedsOnlyWgmma)) {
      b.setInsertionPointAfter(fetch.lastUse);
      if (isa<MmaWaitOp>(fetch.lastUse))
        b.setInsertionPoint(fetch.lastUse);
      ReadsDoneOp::create(b);
    }
    b.setInsertionPoint(fetch.firstUse);
    RingOp ring = rings[fetch.ring];
    auto wait = RingWaitOp::create(
        b, llvm::to_vector(ring.getBuffers().getAsValueRange<TypeAttr>()),
        ring);
    for (auto [view, tile] : llvm::zip(fetch.tiles, wait.getTiles()))
      view.replaceAllUsesWith(tile);
  }
  eraseDeadOps(kernel);
}

struct SplitRoles : impl::SplitRolesBase<SplitRoles> {
  void runOnOperation() override { RoleSplitter(getOperation()).run(); }
};

} // namespace
} // namespace tile
