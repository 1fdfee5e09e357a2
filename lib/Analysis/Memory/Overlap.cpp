#include "Overlap.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Dialect/MachineOps.h"

using namespace mlir;

namespace tile {

//===--- Parameters -------------------------------------------------------===//

SmallVector<Value, 1> findRoots(Value pointer) {
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(pointer);
  SmallVector<Value, 1> roots;
  for (size_t i = 0; i < reached.size(); ++i) {
    Value value = reached[i];
    Operation *op = value.getDefiningOp();
    SmallVector<OpOperand *, 2> incoming = getIncoming(value);
    if (auto map = dyn_cast<MapOp>(value.getParentBlock()->getParentOp());
        map && !op)
      incoming.push_back(&map->getOpOperand(
          cast<BlockArgument>(value).getArgNumber() / map.getPack()));
    for (OpOperand *operand : incoming)
      reached.insert(operand->get());
    if (!incoming.empty())
      continue;
    if (op &&
        (isRearrangement(op) || isa<OffsetOp, SplatOp, PointerCastOp,
                                    MultipleOfOp, ConvertOp, TensorMapOp>(op)))
      reached.insert(op->getOperand(0));
    else if (isa_and_present<arith::SelectOp>(op))
      reached.insert_range(op->getOperands().drop_front());
    else if (op || !isa<PointerType>(value.getType()))
      return {};
    else
      roots.push_back(value);
  }
  return roots;
}

static ArrayRef<int32_t> getDisjointPairs(Operation *kernel) {
  auto pairs = kernel->getAttrOfType<DenseI32ArrayAttr>(attr::kDisjoint);
  return pairs ? pairs.asArrayRef() : ArrayRef<int32_t>();
}

void assumeDisjoint(BlockArgument a, BlockArgument b) {
  Operation *kernel = a.getOwner()->getParentOp();
  SmallVector<int32_t> pairs(getDisjointPairs(kernel));
  for (BlockArgument parameter : {a, b})
    pairs.push_back(static_cast<int32_t>(parameter.getArgNumber()));
  kernel->setAttr(attr::kDisjoint, Builder(kernel).getDenseI32ArrayAttr(pairs));
}

static bool isAssumedDisjoint(BlockArgument a, BlockArgument b) {
  ArrayRef<int32_t> pairs = getDisjointPairs(a.getOwner()->getParentOp());
  for (; pairs.size() >= 2; pairs = pairs.drop_front(2))
    if (llvm::is_contained(pairs.take_front(2), a.getArgNumber()) &&
        llvm::is_contained(pairs.take_front(2), b.getArgNumber()))
      return true;
  return false;
}

static std::optional<Dependence::Cause> findOverlap(Value a, Value b) {
  if (a == b)
    return Dependence::OnePointer;
  if (getParameterAttr(a, attr::kRestrict) ||
      getParameterAttr(b, attr::kRestrict) ||
      isAssumedDisjoint(cast<BlockArgument>(a), cast<BlockArgument>(b)))
    return std::nullopt;
  Attribute first = getParameterAttr(a, attr::kArray),
            second = getParameterAttr(b, attr::kArray);
  if (!first || !second)
    return Dependence::Unknown;
  return first == second ? std::optional(Dependence::Overlap) : std::nullopt;
}

Dependences::Found findOverlap(const Effect &earlier, const Effect &later,
                               Operation *carrier) {
  if (earlier.roots.empty() || later.roots.empty())
    return Dependence{earlier, later, carrier, Dependence::Untraced};
  for (auto [i, a] : llvm::enumerate(earlier.roots))
    for (auto [j, b] : llvm::enumerate(later.roots))
      if (std::optional<Dependence::Cause> cause = findOverlap(a, b)) {
        Dependence found{earlier, later, carrier, *cause};
        std::swap(found.earlier.roots[0], found.earlier.roots[i]);
        std::swap(found.later.roots[0], found.later.roots[j]);
        return found;
      }
  return std::nullopt;
}

//===--- Accesses ---------------------------------------------------------===//

std::pair<Value, Polynomial> splitAddress(const Polynomial &address,
                                          IndexAnalysis &analysis) {
  Polynomial base = address.termsWith([&](AtomId id) {
    Value value = analysis.atom(id).value;
    return value && isa<PointerType>(value.getType());
  });
  if (!base.asAtom())
    return {{}, address};
  Value pointer = analysis.atom(*base.asAtom()).value;
  while (auto hint = pointer.getDefiningOp<MultipleOfOp>())
    pointer = hint.getSource();
  return {pointer, address - base};
}

/// The form of an access's address, in which parameters that hold the same
/// address are one.
static Polynomial getAddress(const Access &access, IndexAnalysis &analysis) {
  auto [pointer, offset] =
      splitAddress(*analysis.form(access.ptr, Overflow::Undefined), analysis);
  if (!pointer)
    return offset;
  if (auto twin = dyn_cast_if_present<IntegerAttr>(
          getParameterAttr(pointer, attr::kSameAs)))
    pointer = pointer.getParentBlock()->getArgument(twin.getInt());
  return *analysis.form(pointer, Overflow::Undefined) + offset;
}

/// The terms of `address` that may change from one iteration to the next.
static Polynomial getMoving(const Polynomial &address, Operation *loop,
                            IndexAnalysis &analysis) {
  return address.termsWith([&](AtomId id) {
    Value value = analysis.atom(id).value;
    return loop && value &&
           loop->isAncestor(value.getParentRegion()->getParentOp());
  });
}

/// Whether the mask keeps a column `c + axis`, with c >= 0, below `pitch`.
static bool staysInRow(const Access &access, AtomId column,
                       const Polynomial &pitch, IndexAnalysis &analysis) {
  if (!access.mask)
    return false;
  return llvm::any_of(
      analysis.conjuncts(analysis.form(access.mask, Overflow::Excluded)),
      [&](Form condition) {
        std::optional<AtomId> id = condition->asAtom();
        if (!id || analysis.atom(*id).kind != Atom::Less ||
            analysis.atom(*id).negated)
          return false;
        const Polynomial &index = *analysis.atom(*id).operands[0],
                         &bound = *analysis.atom(*id).operands[1];
        return analysis.varying(index) == Polynomial::atom(column) &&
               analysis.range(index).low >= 0 &&
               bound * access.elementBytes() == pitch;
      });
}

/// Whether no two elements of the access share an address.
static bool isInjective(const Access &access, IndexAnalysis &analysis) {
  Polynomial rest =
      analysis.varying(*analysis.form(access.ptr, Overflow::Undefined));
  SmallVector<std::pair<int64_t, AtomId>> constant;
  SmallVector<Polynomial> pitches;
  for (auto [axis, extent] : llvm::enumerate(getShape(access.ptr.getType()))) {
    if (extent == 1)
      continue;
    AtomId id = analysis.axisAtom(axis, extent);
    Polynomial stride = rest.coefficientOf(id);
    rest = rest - stride * Polynomial::atom(id);
    if (std::optional<int64_t> step = stride.asConstant())
      constant.emplace_back(
          std::abs(std::clamp<int64_t>(*step, -INT32_MAX, INT32_MAX)), id);
    else
      pitches.push_back(stride);
  }
  llvm::sort(constant);
  int64_t covered = access.elementBytes();
  for (auto [step, id] : constant) {
    if (step < covered || step == INT32_MAX)
      return false;
    covered += step * (analysis.atom(id).extent - 1);
  }
  if (rest != 0 || pitches.empty())
    return rest == 0;
  return pitches.size() == 1 && constant.size() == 1 &&
         constant[0].first == access.elementBytes() &&
         staysInRow(access, constant[0].second, pitches[0], analysis);
}

bool mayMeet(const Access &earlier, const Access &later, Operation *carrier,
             IndexAnalysis &analysis) {
  Polynomial first = getAddress(earlier, analysis),
             second = getAddress(later, analysis);
  Polynomial firstPart = analysis.varying(first),
             secondPart = analysis.varying(second);
  Range gap = analysis.range((second - secondPart) - (first - firstPart));

  // Of what changes from one iteration to the next, only the counter is
  // understood.
  Polynomial moving = getMoving(first, carrier, analysis);
  if (moving != 0) {
    const Term &term = moving.terms()[0];
    const Atom &counter = analysis.atom(term.atoms[0]);
    if (moving.terms().size() > 1 || term.atoms.size() > 1 ||
        counter.kind != Atom::Counter ||
        scf::getForInductionVarOwner(counter.value) != carrier)
      return true;
    int64_t most = analysis.range(Polynomial::atom(term.atoms[0])).high;
    gap = gap + Range{term.coefficient, term.coefficient} *
                    Range{1, std::max<int64_t>(most, 1)};
  }

  // The starts of two elements that meet are this far apart.
  Range near{1 - int64_t{later.elementBytes()}, earlier.elementBytes() - 1};
  auto getDistance = [&](const Polynomial &row) {
    return gap + analysis.range(secondPart - row) +
           analysis.range((firstPart - row) * -1);
  };
  if (Range distance = getDistance(0);
      distance.low > near.high || distance.high < near.low)
    return false;
  // Tiles that lie side by side are apart by less than a whole row.
  return llvm::none_of(firstPart.terms(), [&](const Term &row) {
    if (row.atoms.size() != 1 || row.coefficient <= 0)
      return false;
    Range within = getDistance(row);
    if (within.high < near.low)
      within = within + Range{row.coefficient, row.coefficient};
    return within.low > near.high && within.high < row.coefficient + near.low;
  });
}

bool meetWithinThreads(const Access &earlier, const Access &later,
                       Operation *carrier, IndexAnalysis &analysis) {
  // Where threads hold copies of an element, all of them load it, and only the
  // first one writes it.
  bool bothWrite =
      isa<StoreOp, AtomicOp>(earlier.op) && isa<StoreOp, AtomicOp>(later.op);
  auto isSingle = [](const Access &access) {
    return llvm::product_of(getShape(access.ptr.getType())) == 1;
  };
  if (bothWrite && isSingle(earlier) && isSingle(later))
    return true;
  Polynomial address = getAddress(earlier, analysis);
  return address == getAddress(later, analysis) &&
         getMoving(address, carrier, analysis) == 0 &&
         getShape(earlier.ptr.getType()) == getShape(later.ptr.getType()) &&
         getLayout(earlier.ptr) == getLayout(later.ptr) &&
         (bothWrite || !getLayout(earlier.ptr).copyMask()) &&
         isInjective(earlier, analysis) && isInjective(later, analysis);
}

} // namespace tile
