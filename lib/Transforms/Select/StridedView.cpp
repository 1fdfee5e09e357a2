// `recover` works on the forms of the address and the mask, and adds only dead
// ops:
//
//  1. The coefficient of each of the tile's axes is that axis's stride.
//  2. Each comparison in the mask bounds one axis. An upper bound gives the
//     axis its coordinate and an extent.
//  3. Each remaining term that changes within a launch joins the coordinate of
//     an axis whose stride divides it, or else becomes a new axis. If the host
//     cannot bound them all, their sum is the free offset.
//  4. What is left is the base, which must be aligned, as must the strides.
//
// `build` then writes the coordinates at the access, and the tensor map and its
// conditions at the top of the entry.

#include "StridedView.h"

#include "../Common/Require.h"

using namespace mlir;

namespace tile {

constexpr int kAlignmentBits = 4;
constexpr size_t kMaxRank = 5;
constexpr int64_t kMaxStride = (int64_t{1} << 40) - 1;
/// A coordinate leaves room to add a tile's extent.
constexpr int64_t kMaxCoordinate = INT32_MAX - kMaxTileElements;
/// Such a coordinate lies beyond the view, whose extent is at most this.
constexpr int64_t kOutside = int64_t{1} << 30;
/// How far a view may start before its pointer, and still at an address.
constexpr int64_t kLeastBaseOffset = -(int64_t{1} << 32);

/// A free offset takes two coordinates of this many bits, in units of 16 bytes.
/// That makes 64 bits, and addresses wrap there, so it may be negative too.
constexpr int kDigitBits = 30, kDigits = 2;

constexpr StringRef kNoBound = "its mask is not a bound on each axis";
constexpr StringRef kTooManyAxes = "its address has more than five axes";
constexpr StringRef kUnaligned =
    "its rows are not known to start at multiples of 16 bytes";
constexpr StringRef kUnbounded =
    "its place depends on values that neither the host nor its mask can bound";

static bool isNegative(const Polynomial &stride) {
  return llvm::all_of(stride.terms(),
                      [](const Term &term) { return term.coefficient < 0; });
}

/// Whether an atom may take several values within one launch.
bool StridedView::isDynamic(AtomId id) {
  const Atom &atom = analysis.atom(id);
  return atom.axes || !bounds.isFixed(atom.value);
}

Polynomial StridedView::dynamicPart(const Polynomial &form) {
  return form.termsWith([&](AtomId id) { return isDynamic(id); });
}

/// For `i % n`, `min(i, n - 1)` and `where(i < n, i, ...)`, which keep an index
/// in range in place of a mask: i and n.
static std::optional<std::pair<Polynomial, Polynomial>>
readGuard(const Atom &atom, IndexAnalysis &analysis) {
  // The launcher rules out that i or n has wrapped, but only in 32 bits.
  auto isNarrow = [](Value value) {
    return getElementBytes(value.getType()) < 4;
  };
  if (!atom.value || isNarrow(atom.value))
    return std::nullopt;
  if (atom.kind == Atom::Rem)
    return {{*atom.operands[0], *atom.operands[1]}};
  if (atom.kind != Atom::Opaque)
    return std::nullopt;
  if (atom.value.getDefiningOp<arith::MinSIOp>()) {
    bool isSwapped = analysis.varying(*atom.operands[0]) == 0;
    return {{*atom.operands[isSwapped], *atom.operands[!isSwapped] + 1}};
  }
  std::optional<AtomId> id = atom.value.getDefiningOp<arith::SelectOp>()
                                 ? atom.operands[0]->asAtom()
                                 : std::nullopt;
  if (!id)
    return std::nullopt;
  const Atom &less = analysis.atom(*id);
  if (less.kind != Atom::Less ||
      isNarrow(less.value.getDefiningOp()->getOperand(0)) ||
      less.operands[0] != atom.operands[1 + less.negated])
    return std::nullopt;
  return {{*less.operands[0], *less.operands[1]}};
}

/// Drops each such guard on an axis, on condition that it never takes effect.
Polynomial StridedView::unguarded(const Polynomial &form) {
  Polynomial result;
  for (const Term &term : form.terms()) {
    Polynomial product = term.coefficient;
    for (AtomId id : term.atoms) {
      const Atom &atom = analysis.atom(id);
      Polynomial factor = Polynomial::atom(id);
      if (auto guard = atom.axes ? readGuard(atom, analysis) : std::nullopt;
          guard && dynamicPart(guard->second) == 0) {
        factor = guard->first;
        Polynomial along = analysis.varying(factor), start = factor - along;
        Range reach = analysis.range(along);
        if (reach.low != 0 || reach.high > INT32_MAX)
          return form;
        conditions.push_back({start, 0, INT32_MAX});
        conditions.push_back({guard->second, 0, INT32_MAX});
        conditions.push_back(
            {guard->second - start, reach.high + 1, INT32_MAX});
      }
      product = product * factor;
    }
    result = result + product;
  }
  return result;
}

/// The part of the address, less the tile's own indices, that no coordinate
/// accounts for.
Polynomial StridedView::unplaced() const {
  Polynomial rest = address;
  for (const Axis &axis : axes)
    rest = rest - axis.stride * axis.coordinate;
  return rest;
}

/// The axis that `excess < 0` bounds, and whether it does so from above. A
/// scalar that moves the address is an axis of one element.
std::pair<StridedView::Axis *, bool>
StridedView::findAxis(const Polynomial &excess) {
  Polynomial along = analysis.varying(excess), moving = dynamicPart(excess);
  for (auto [number, axis] : llvm::enumerate(axes))
    for (int sign : {1, -1})
      if (number < axisAtoms.size()
              ? along * sign == Polynomial::atom(axisAtoms[number])
              : moving * sign == dynamicPart(axis.coordinate))
        return {&axis, sign > 0};
  if (along != 0 || axes.size() == kMaxRank)
    return {};
  // Its stride is what multiplies its first term.
  Polynomial stride;
  Term first = moving.terms()[0];
  int64_t firstSign = first.coefficient < 0 ? -1 : 1;
  first = (Polynomial(first) * firstSign).terms()[0];
  for (Polynomial rest = unplaced(); const Term &term : rest.terms())
    if (std::optional<Term> factor = term.dividedBy(first);
        factor && dynamicPart(*factor) == 0)
      stride = stride + Polynomial(*factor) * firstSign;
  if (stride == 0)
    return {};
  int64_t sign = isNegative(stride) ? -1 : 1;
  return {&axes.emplace_back(Axis{stride * sign, 1, moving * sign}), sign > 0};
}

/// What is negative where the comparison holds.
static Polynomial getExcess(const Atom &less) {
  Polynomial excess = *less.operands[0] - *less.operands[1];
  return less.negated ? excess * -1 - 1 : excess;
}

static unsigned getComparedBits(const Atom &less) {
  Operation *op = less.value.getDefiningOp();
  return isa<PadOp>(op) ? 64 : 8 * getElementBytes(op->getOperand(0).getType());
}

bool StridedView::readBound(AtomId id) {
  const Atom &less = analysis.atom(id);
  Polynomial excess = getExcess(less);
  Polynomial along = analysis.varying(excess), rest = excess - along;
  if (dynamicPart(excess) == 0) {
    for (Form side : less.operands)
      conditions.push_back({*side, INT32_MIN, INT32_MAX});
    conditions.push_back({excess, INT64_MIN, -1});
    return true;
  }
  auto [axis, isUpper] = findAxis(excess);
  if (!axis)
    return false;
  for (Form side : less.operands)
    axis->compared.push_back(*side - analysis.varying(*side));
  axis->bits = std::min(axis->bits, getComparedBits(less));
  if (!isUpper) {
    axis->floors.push_back(rest * -1 - 1);
    return true;
  }
  // An index keeps its fixed start: taken from the bound instead, it would
  // leave no extent for a loop that happens not to run.
  Polynomial start = *less.operands[less.negated] - along;
  Polynomial coordinate = dynamicPart(rest);
  if (analysis.varying(start) == 0)
    coordinate = coordinate + start - dynamicPart(start);
  bool disagrees = !axis->extents.empty() && axis->coordinate != coordinate;
  axis->coordinate = coordinate;
  axis->extents.push_back(coordinate - rest);
  axis->ends.push_back(id);
  // A bound that moves has become part of the coordinate, and left no extent.
  axis->isRagged |=
      along != 0 &&
      (disagrees || axis->extents.back().asConstant().value_or(1) <= 0);
  return along != 0 || !disagrees;
}

/// Whether the host can bound `form` for some launch. In a branch that only
/// some programs take, the others may already break the conditions of that.
bool StridedView::canBound(const Polynomial &form) {
  if (!bounds.isBounded(form, analysis))
    return false;
  if (!access.op->getParentOfType<scf::IfOp>())
    return true;
  LaunchBounds trial(&*bounds.builder().getInsertionPoint());
  trial.of(trial.evaluate(form, analysis, &b));
  return !trial.condition() || !matchPattern(trial.condition(), m_Zero());
}

void StridedView::settleRaggedness(Axis &axis) {
  axis.isRagged |= !axis.isTwoSided() && !canBound(axis.coordinate);
  if (axis.isRagged) {
    axis.coordinate = 0;
    axis.extents = {axis.size};
  }
}

bool StridedView::readMask() {
  SmallVector<Form> all =
      analysis.conjuncts(analysis.form(access.mask, Overflow::Excluded));
  auto read = [&](bool ofScalars) {
    return llvm::all_of(all, [&](Form condition) {
      if (*condition == 1 || (analysis.varying(*condition) == 0) != ofScalars)
        return true;
      std::optional<AtomId> id = condition->asAtom();
      return id && analysis.atom(*id).kind == Atom::Less &&
             analysis.atom(*id).isSigned && readBound(*id);
    });
  };
  if (!read(/*ofScalars=*/false))
    return false;
  for (Axis &axis : axes)
    settleRaggedness(axis);
  // A scalar's stride is what the tile's own coordinates leave of the address.
  return read(/*ofScalars=*/true);
}

bool StridedView::isAligned(const Polynomial &bytes) const {
  return analysis.zeros(bytes) >= kAlignmentBits;
}

/// Whether one thread can evaluate `form`.
bool StridedView::areScalars(const Polynomial &form) const {
  return form.termsWith([&](AtomId id) {
    return !analysis.atom(id).value.getType().isInteger();
  }) == 0;
}

StringRef StridedView::checkRagged(const Axis &axis) {
  for (const Polynomial &floor : axis.floors)
    conditions.push_back({floor, 0, INT32_MAX});
  if (axis.bits < 32 ||
      !llvm::all_of(
          axis.compared,
          [&](const Polynomial &side) { return areScalars(side); }))
    return kUnbounded;
  for (AtomId id : axis.ends) {
    Polynomial excess = getExcess(analysis.atom(id));
    if (!isAligned((excess - analysis.varying(excess)) * axis.stride) ||
        !isAligned(axis.stride * axis.size))
      return "its rows are not known to end at multiples of 16 bytes";
  }
  return {};
}

/// Whether a tile that starts before the view also ends before it.
bool StridedView::isNeverCutBelow(const Axis &axis) {
  return analysis.zeros(axis.coordinate) >= bitsFor(axis.size);
}

/// Adds a condition for each bound of the mask that the view's edges do not
/// enforce. Returns why the axis cannot be bounded; empty if it can.
StringRef StridedView::checkBounds(Axis &axis) {
  axis.isClamped = !bounds.isBounded(axis.coordinate, analysis);
  for (const Polynomial &floor : axis.floors) {
    if (floor == axis.coordinate && axis.isTwoSided())
      continue;
    // A test such as `i > 0` is there to fail, and so would every launch.
    if (axis.size == 1)
      return kNoBound;
    conditions.push_back({floor, 0, INT32_MAX});
  }
  for (const Polynomial &side : axis.compared)
    if (side != axis.coordinate || !axis.isClamped)
      conditions.push_back(
          {side, INT32_MIN + kMaxTileElements, kMaxCoordinate});
  if (!axis.isClamped)
    return {};
  if (!axis.isTwoSided() || axis.bits < 32 || !areScalars(axis.coordinate))
    return kUnbounded;
  // The copy engine stores to no negative coordinate.
  return isa<LoadOp>(access.op) || isNeverCutBelow(axis)
             ? ""
             : "it may start before its array and end within it";
}

/// Finds a coordinate for a part of the address that the host cannot compute.
StringRef StridedView::placeTerm(const Term &term) {
  Term stride{{}, term.coefficient}, count{{}, 1};
  for (AtomId id : term.atoms)
    (isDynamic(id) ? count : stride).atoms.push_back(id);
  for (Axis &axis : llvm::reverse(axes)) {
    if (!axis.extents.empty() || axis.stride.terms().size() != 1)
      continue;
    std::optional<Term> steps = stride.dividedBy(axis.stride.terms()[0]);
    // A run-time stride gets an axis of its own, where it cannot overflow.
    if (steps && steps->atoms.empty()) {
      axis.coordinate = axis.coordinate + Polynomial(*steps) * count;
      axis.descends |= steps->coefficient < 0;
      return {};
    }
  }
  // Strides are positive, so the sign goes to the coordinate.
  int64_t sign = term.coefficient < 0 ? -1 : 1;
  axes.push_back({Polynomial(stride) * sign, 1, Polynomial(count) * sign});
  axes.back().descends = sign < 0;
  return axes.size() > kMaxRank ? kTooManyAxes : "";
}

StringRef StridedView::recover() {
  Shape shape = getShape(access.ptr.getType());
  address = unguarded(*analysis.form(access.ptr, Overflow::Excluded));
  // Any further axes have one element.
  SmallVector<unsigned, 4> order = axisOrder(shape.size(), inner);
  for (unsigned axis : ArrayRef(order).take_front(2)) {
    AtomId id = axisAtoms.emplace_back(analysis.axisAtom(axis, shape[axis]));
    axes.push_back({address.coefficientOf(id), shape[axis], 0});
    address = address - axes.back().stride * Polynomial::atom(id);
  }
  // A vector is the one row of a matrix.
  if (shape.size() == 1)
    axes.push_back({1 << kAlignmentBits, 1, 0, {1}});
  if (axes[0].stride != access.elementBytes())
    return "its rows are not known to be contiguous";
  if (analysis.varying(address) != 0 || axes[1].stride == 0 ||
      dynamicPart(axes[1].stride) != 0)
    return "its rows are not one stride apart that the host can compute";
  if (isNegative(axes[1].stride))
    return "its rows run backwards";
  if (access.mask && !readMask())
    return kNoBound;

  Polynomial moving = dynamicPart(unplaced()), base = unplaced() - moving;
  if (!canBound(moving) ||
      llvm::any_of(axes, [](const Axis &axis) { return axis.isRagged; })) {
    freeOffset = std::exchange(moving, 0);
    if (!areScalars(*freeOffset))
      return kUnbounded;
    if (axes.size() + kDigits > kMaxRank)
      return kTooManyAxes;
  }
  for (const Term &term : moving.terms())
    if (StringRef obstacle = placeTerm(term); !obstacle.empty())
      return obstacle;
  for (Axis &axis : axes)
    if (StringRef obstacle =
            axis.isRagged ? checkRagged(axis) : checkBounds(axis);
        !obstacle.empty())
      return obstacle;

  Polynomial origin = base.termsWith([&](AtomId id) {
    return isa<PointerType>(analysis.atom(id).value.getType());
  });
  if (!origin.asAtom() ||
      llvm::any_of(conditions, [&](const Condition &condition) {
        return !bounds.isBounded(condition.value, analysis);
      }))
    return kUnbounded;
  pointer = analysis.atom(*origin.asAtom()).value;
  baseOffset = base - origin;

  if (!isAligned(base) || !isAligned(freeOffset.value_or(0)) ||
      !isAligned(axes[0].coordinate * axes[0].stride) ||
      !llvm::all_of(llvm::drop_begin(axes),
                    [&](const Axis &axis) { return isAligned(axis.stride); }))
    return kUnaligned;
  return {};
}

bool StridedView::hasAlignedEnds() const {
  auto endsWell = [&](const Polynomial &elements) {
    return isAligned(elements * axes[0].stride);
  };
  return endsWell(axes[0].size) && llvm::all_of(axes[0].extents, endsWell);
}

SmallVector<Value> StridedView::getUnboundedScalars() {
  SmallVector<Polynomial> forms{freeOffset.value_or(0)};
  for (const Axis &axis : axes) {
    forms.push_back(axis.coordinate);
    if (axis.isRagged)
      llvm::append_range(forms, axis.compared);
  }
  SmallVector<Value> scalars;
  for (const Polynomial &form : forms)
    for (const Term &term : form.terms())
      for (AtomId id : term.atoms)
        if (Value value = analysis.atom(id).value; !bounds.isBounded(value))
          scalars.push_back(value);
  return scalars;
}

/// The elements at the end of a ragged axis that the mask leaves out.
Value StridedView::countMasked(const Axis &axis) {
  Value size = b.integer(axis.size, b.getI64Type()), kept = size;
  for (AtomId id : axis.ends) {
    const Atom &less = analysis.atom(id);
    // A side wraps as it did in the mask.
    auto atFirstIndex = [&](Form side) {
      Value exact =
          bounds.evaluate(*side - analysis.varying(*side), analysis, &b);
      return b.resize(b.resize(exact, getComparedBits(less)), 64);
    };
    Value low = atFirstIndex(less.operands[less.negated]),
          high = atFirstIndex(less.operands[!less.negated]);
    Value room = b.add(b.binary<arith::MinUIOp>(b.sub(high, low), size),
                       b.like(size, less.negated));
    kept = b.select(b.compare(Predicate::sle, low, high), b.min(kept, room),
                    b.like(size, 0));
  }
  return b.sub(size, kept);
}

StridedView::Placement StridedView::placeClamped(const Axis &axis) {
  // It wraps as it did in the mask.
  Value coordinate =
      b.resize(bounds.evaluate(axis.coordinate, analysis, &b), axis.bits);
  Value outside = b.like(coordinate, kOutside);
  coordinate =
      isNeverCutBelow(axis)
          ? b.binary<arith::MinUIOp>(coordinate, outside)
          : b.min(b.max(coordinate, b.like(outside, -kOutside)), outside);
  TileBuilder &host = bounds.builder();
  Value extent = bounds.evaluate(axis.extents[0], analysis);
  for (const Polynomial &bound : llvm::drop_begin(axis.extents))
    extent = host.min(extent, bounds.evaluate(bound, analysis));
  bounds.requireWithin({extent, extent}, 1, kOutside);
  return {coordinate, host.like(extent, 0), extent};
}

StridedView::Placement StridedView::placeBounded(const Axis &axis) {
  TileBuilder &host = bounds.builder();
  Value coordinate = bounds.evaluate(axis.coordinate, analysis, &b);
  auto [low, high] = bounds.of(coordinate);
  Value start = host.like(low, 0);
  if (axis.descends) {
    // The view starts at the least coordinate, or at the aligned one below it.
    start = host.min(low, start);
    if (&axis == axes.begin())
      start = host.binary<arith::AndIOp>(
          start,
          host.like(low, -int64_t{kVectorBytes / access.elementBytes()}));
    coordinate = b.sub(coordinate, start);
    low = host.sub(low, start);
    high = host.sub(high, start);
  }
  bool mayBeNegative = axis.isTwoSided() && isa<LoadOp>(access.op);
  bounds.requireWithin({low, high}, mayBeNegative ? -kOutside : 0,
                       kMaxCoordinate);
  Value extent = host.add(high, host.like(high, axis.size));
  for (const Polynomial &bound : axis.extents)
    extent = host.min(extent, bounds.evaluate(bound, analysis));
  bounds.requireWithin({extent, extent}, 1, INT32_MAX);
  return {coordinate, start, extent};
}

StridedView::Box StridedView::build(int32_t columns, int32_t rows) {
  TileBuilder &host = bounds.builder();
  for (const Condition &condition : conditions)
    bounds.require(condition, analysis, b);

  Box box;
  SmallVector<Value> extents, strides;
  Value bytes = bounds.evaluate(baseOffset, analysis);
  Value offset = bounds.evaluate(freeOffset.value_or(0), analysis, &b);
  for (const Axis &axis : axes) {
    auto [coordinate, start, extent] =
        axis.isClamped ? placeClamped(axis) : placeBounded(axis);
    Value stride = bounds.evaluate(axis.stride, analysis);
    if (axis.isRagged) {
      coordinate = countMasked(axis);
      offset = b.sub(offset, b.mul(coordinate, stride));
    }
    box.coordinates.push_back(b.resize(coordinate, 32));
    extents.push_back(extent);
    bytes = host.add(bytes, host.mul(start, stride));
    if (&axis == axes.begin())
      continue;
    strides.push_back(stride);
    bounds.requireWithin({stride, stride}, 1, kMaxStride);
  }
  for (int digit = 0; freeOffset && digit < kDigits; ++digit) {
    int shift = kAlignmentBits + digit * kDigitBits;
    box.coordinates.push_back(
        b.resize(b.binary<arith::AndIOp>(
                     b.binary<arith::ShRUIOp>(offset, b.like(offset, shift)),
                     b.like(offset, (1 << kDigitBits) - 1)),
                 32));
    extents.push_back(host.like(bytes, 1 << kDigitBits));
    strides.push_back(host.like(bytes, int64_t{1} << shift));
  }
  if (llvm::any_of(axes, [](const Axis &axis) { return axis.descends; }))
    bounds.require(Predicate::sge, bytes, kLeastBaseOffset);
  Value base = host.createOrFold<PointerCastOp>(
      getElementTypeOrSelf(access.ptr), bounds.fixed(pointer));
  base = host.createOrFold<OffsetOp>(
      base, host.div(bytes, host.like(bytes, access.elementBytes())));
  SmallVector<int32_t> sides{columns, rows};
  sides.resize(extents.size(), 1);
  requireAtLaunch(
      host, access.op->getLoc(), bounds.condition(),
      "the coordinates, extents and strides of this access to suit TMA");
  box.map = TensorMapOp::create(host, access.op->getLoc(), base, extents,
                                strides, sides);
  return box;
}

} // namespace tile
