#include "Overlap.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Dialect/MachineOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tile {

//===--- Effects ----------------------------------------------------------===//

static bool isVolatile(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  return load && load.getIsVolatile();
}

bool onlyAdds(Operation *op) {
  if (auto store = dyn_cast_if_present<ViewStoreOp>(op))
    return store.getAdds();
  auto atomic = dyn_cast_if_present<AtomicOp>(op);
  return atomic && atomic.getKind() == AtomicKind::Add && op->use_empty() &&
         getElementTypeOrSelf(atomic.getType()).isF32();
}

std::optional<Effect> Dependences::effectOf(Operation *op) {
  auto assembly = dyn_cast<AsmOp>(op);
  if (isa<BarrierOp>(op) || (assembly && !assembly.getPure()))
    return Effect{op, {}, /*writes=*/isa<AsmOp>(op), true, true};

  Value pointer;
  if (std::optional<Access> access = Access::of(op))
    pointer = access->ptr;
  else if (isa<ViewLoadOp, ViewStoreOp>(op))
    pointer = op->getOperand(0);
  else
    return std::nullopt;
  auto [root, isNew] = roots.try_emplace(pointer);
  if (isNew)
    root->second = findRoots(pointer);

  // An atomic load counts as a write, so that a later one cannot see an older
  // value.
  Effect effect{op, root->second, isa<StoreOp, ViewStoreOp, AtomicOp>(op),
                isVolatile(op)};
  if (auto atomic = dyn_cast<AtomicOp>(op)) {
    auto hasOrder = [&](Order order) {
      return atomic.getOrder() == order || atomic.getOrder() == Order::Acq_Rel;
    };
    // A program learns nothing from an update whose result it does not look
    // at. A load that it does not look at can be there only to acquire.
    effect.acquires =
        hasOrder(Order::Acquire) &&
        (!op->use_empty() || atomic.getKind() == AtomicKind::Load);
    effect.releases = hasOrder(Order::Release);
  }
  return effect;
}

SmallVector<Effect> Dependences::effectsIn(Operation *scope) {
  SmallVector<Effect> effects;
  scope->walk([&](Operation *op) {
    if (std::optional<Effect> effect = effectOf(op))
      effects.push_back(*effect);
  });
  return effects;
}

//===--- Pairs ------------------------------------------------------------===//

static std::optional<Access> getAccess(const Effect &effect) {
  return effect.op ? Access::of(effect.op) : std::nullopt;
}

Dependences::Found Dependences::find(const Effect &earlier, const Effect &later,
                                     Operation *carrier) {
  if (earlier.acquires || later.releases)
    return Dependence{earlier, later, carrier, Dependence::Fence};
  if ((!earlier.writes && !later.writes) ||
      (onlyAdds(earlier.op) && onlyAdds(later.op)))
    return std::nullopt;
  Found found = findOverlap(earlier, later, carrier);
  std::optional<Access> first = getAccess(earlier), second = getAccess(later);
  if (found && first && second && !mayMeet(*first, *second, carrier, indices))
    return std::nullopt;
  return found;
}

Dependences::Found Dependences::findAcrossThreads(const Effect &earlier,
                                                  const Effect &later,
                                                  Operation *carrier) {
  // A write becomes a view store only if it depends on no other write, and
  // nothing depends on it. The view has lost the forms that showed this.
  if (isa_and_present<ViewStoreOp>(earlier.op) ||
      (isa_and_present<ViewStoreOp>(later.op) && earlier.writes))
    return std::nullopt;
  Found found = find(earlier, later, carrier);
  std::optional<Access> first = getAccess(earlier), second = getAccess(later);
  if (found && found->cause != Dependence::Fence && first && second &&
      meetWithinThreads(*first, *second, carrier, indices))
    return std::nullopt;
  return found;
}

/// Whether `a` may run before `b` in one iteration of the loops around both.
static bool mayPrecede(Operation *a, Operation *b) {
  Operation *common = a->getParentOp();
  while (!common->isAncestor(b))
    common = common->getParentOp();
  auto findChild = [&](Operation *op) {
    while (op->getParentOp() != common)
      op = op->getParentOp();
    return op;
  };
  Operation *first = findChild(a), *second = findChild(b);
  if (first->getBlock() == second->getBlock())
    return first->isBeforeInBlock(second);
  return isa<scf::WhileOp>(common) &&
         first->getParentRegion() == &common->getRegion(0);
}

/// The programs that a persistent block runs in a loop have no order.
static bool ordersIterations(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp>(op) && !op->hasAttr(attr::kPersistent);
}

Dependences::Found Dependences::findWithin(const Effect &earlier,
                                           const Effect &later,
                                           Operation *scope, Filter counts) {
  auto test = [&](Operation *carrier) {
    Found found = find(earlier, later, carrier);
    return found && (!counts || counts(*found)) ? found : std::nullopt;
  };
  Found found = mayPrecede(earlier.op, later.op) ? test(nullptr) : Found();
  for (Operation *op = earlier.op; !found && op != scope;)
    if (op = op->getParentOp();
        ordersIterations(op) && op->isAncestor(later.op))
      found = test(op);
  return found;
}

//===--- Questions about one op -------------------------------------------===//

/// A volatile load happens where it stands, and only there.
static Dependences::Found findPinned(const Effect &effect) {
  return isVolatile(effect.op) ? Dependences::Found({effect, effect})
                               : std::nullopt;
}

Dependences::Found Dependences::findEarlier(Operation *op, Operation *scope,
                                            Filter counts) {
  Effect own = *effectOf(op);
  for (const Effect &other : effectsIn(scope))
    if (Found found = findWithin(other, own, scope, counts))
      return found;
  return findPinned(own);
}

Dependences::Found Dependences::findLater(Operation *op, Operation *scope) {
  Effect own = *effectOf(op);
  for (const Effect &other : effectsIn(scope))
    if (Found found = findWithin(own, other, scope))
      return found;
  return findPinned(own);
}

Dependences::Found Dependences::findBefore(Operation *op, Operation *end) {
  Effect own = *effectOf(op);
  for (Operation *next = op->getNextNode(); next != end;
       next = next->getNextNode())
    for (const Effect &other : effectsIn(next))
      if (Found found = find(own, other, nullptr))
        return found;
  return findPinned(own);
}

Dependences::Found Dependences::findWriter(Operation *load) {
  Effect own = *effectOf(load);
  for (const Effect &other : effectsIn(getKernel(load))) {
    if (other.acquires && other.op != load)
      return Dependence{other, own};
    if (!other.writes)
      continue;
    // Forms are no help here, since they compare accesses of one program.
    if (Found found = findOverlap(own, other, nullptr))
      return found;
  }
  return findPinned(own);
}

void Dependences::forEach(Operation *scope,
                          function_ref<void(const Dependence &)> visit) {
  SmallVector<Effect> effects = effectsIn(scope);
  for (const Effect &later : effects)
    for (const Effect &earlier : effects)
      findWithin(earlier, later, scope,
                 [&](const Dependence &found) { return visit(found), false; });
}

//===--- In words ---------------------------------------------------------===//

static std::string nameOp(Operation *op) {
  if (!op)
    return "an access";
  StringRef kind = isa<ViewStoreOp>(op)              ? "store"
                   : isa<ViewLoadOp, RingCopyOp>(op) ? "load"
                   : isa<AsmOp>(op) ? "inline assembly"
                                    : op->getName().stripDialect();
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  return ("the " + kind).str() +
         (place ? " on line " + std::to_string(place.getLine()) : "");
}

static std::string nameParameter(Value parameter) {
  auto name =
      dyn_cast_if_present<StringAttr>(getParameterAttr(parameter, attr::kName));
  return name ? "'" + name.str() + "'"
              : "parameter " +
                    std::to_string(
                        cast<BlockArgument>(parameter).getArgNumber());
}

std::string Dependence::describe(Operation *subject) const {
  if (earlier.op == later.op && !carrier)
    return "it is volatile";
  bool isLater = subject == later.op;
  std::string order = isLater ? "it must follow " + nameOp(earlier.op)
                              : "it must precede " + nameOp(later.op);
  if (carrier)
    order += isLater ? " of an earlier iteration" : " of a later iteration";
  if (cause == Fence)
    return order + (earlier.acquires ? " (an acquire)" : " (a release)");
  if (cause == Untraced)
    return order + " (a pointer may come from any parameter)";
  const char *reason = cause == OnePointer ? "{0} (both go through {1})"
                       : cause == Overlap
                           ? "{0} ({1} and {2} overlap)"
                           : "{0} ({1} and {2} are not known to be disjoint)";
  return llvm::formatv(/*Validate=*/false, reason, order,
                       nameParameter(earlier.roots[0]),
                       nameParameter(later.roots[0]));
}

} // namespace tile
