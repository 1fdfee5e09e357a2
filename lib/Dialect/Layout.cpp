#include "tile/Dialect/Layout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace tile {

int bitsFor(int64_t extent) { return static_cast<int>(Log2_64_Ceil(extent)); }

SmallVector<unsigned, 4> axisOrder(unsigned rank, unsigned first) {
  SmallVector<unsigned, 4> order{first};
  for (unsigned axis = rank; axis-- > 0;)
    if (axis != first)
      order.push_back(axis);
  return order;
}

Layout Layout::blocked(Shape shape, ArrayRef<unsigned> order, unsigned vector,
                       unsigned warps) {
  Layout layout{static_cast<unsigned>(shape.size()), {}, {}};
  SmallVector<int, 4> used(shape.size(), 0);
  auto take = [&](unsigned axis) {
    return Basis{static_cast<int>(axis), used[axis]++};
  };
  auto isOpen = [&](unsigned axis) {
    return used[axis] < bitsFor(shape[axis]);
  };
  // The threads on such a bit would leave over a quarter of their work undone.
  auto isWasteful = [&](unsigned axis) {
    return alignTo(shape[axis], uint64_t{2} << used[axis]) * 3 >=
           static_cast<uint64_t>(shape[axis]) * 4;
  };
  auto addThreadBit = [&](ArrayRef<unsigned> axes, bool isLane) {
    const auto *best = find_if(axes, [&](unsigned axis) {
      bool coalesces = isLane && axis == order[0];
      return isOpen(axis) && (coalesces || !isWasteful(axis));
    });
    if (best == axes.end())
      best = find_if(axes, isOpen);
    layout.threads.push_back(best == axes.end() ? Basis{} : take(*best));
  };

  for (unsigned n = 1; n < vector && isOpen(order[0]); n *= 2)
    layout.registers.push_back(take(order[0]));
  for (unsigned i = 0; i < kLaneBits; ++i)
    addThreadBit(order, true);
  // Warps prefer other rows: a thread's addresses then differ by constants, and
  // a row is reduced by shuffles alone.
  SmallVector<unsigned, 4> outerFirst(order.drop_front());
  outerFirst.push_back(order[0]);
  for (unsigned n = 1; n < warps; n *= 2)
    addThreadBit(outerFirst, false);
  layout.cover(shape, order);
  return layout;
}

void Layout::cover(Shape shape, ArrayRef<unsigned> order) {
  for (unsigned axis : order)
    for (int bit = 0; bit < bitsFor(shape[axis]); ++bit) {
      Basis basis{static_cast<int>(axis), bit};
      if (!is_contained(registers, basis) && !is_contained(threads, basis))
        registers.push_back(basis);
    }
}

ArrayRef<Basis> Layout::lanes() const {
  return ArrayRef(threads).take_front(kLaneBits);
}

ArrayRef<Basis> Layout::warps() const {
  return ArrayRef(threads).drop_front(kLaneBits);
}

Coordinates Layout::coordinates(unsigned reg) const {
  Coordinates at(rank, 0);
  for (const Basis &basis : registers) {
    if (reg & 1)
      at[basis.axis] += basis.step();
    reg >>= 1;
  }
  return at;
}

unsigned Layout::registerAt(Shape at) const {
  unsigned reg = 0;
  for (size_t i = 0; i < registers.size(); ++i)
    if (at[registers[i].axis] & registers[i].step())
      reg |= 1U << i;
  return reg;
}

SmallVector<unsigned> Layout::liveRegisters(Shape shape) const {
  SmallVector<unsigned> live;
  for (unsigned reg = 0; reg < numRegisters(); ++reg)
    if (equal(coordinates(reg), shape, std::less<>()))
      live.push_back(reg);
  return live;
}

int64_t Layout::threadMask(unsigned axis) const {
  int64_t mask = 0;
  for (const Basis &basis : threads)
    if (basis.axis == static_cast<int>(axis))
      mask |= basis.step();
  return mask;
}

unsigned Layout::copyMask() const {
  unsigned mask = 0;
  for (size_t i = 0; i < threads.size(); ++i)
    if (threads[i].isZero())
      mask |= 1U << i;
  return mask;
}

unsigned Layout::run(unsigned axis) const {
  int bit = 0;
  while (is_contained(registers, Basis{static_cast<int>(axis), bit}))
    ++bit;
  return 1U << bit;
}

int64_t Layout::reach(Shape shape, unsigned axis) const {
  int64_t mask = threadMask(axis), last = shape[axis] - 1;
  while (last & mask)
    --last;
  return (last | mask) + 1;
}

Layout Layout::mapped(unsigned newRank, function_ref<Basis(Basis)> move) const {
  Layout result{newRank, {}, {}};
  for (const Basis &basis : registers)
    if (Basis moved = move(basis); !moved.isZero())
      result.registers.push_back(moved);
  for (const Basis &basis : threads)
    result.threads.push_back(basis.isZero() ? basis : move(basis));
  return result;
}

Layout Layout::clipped(Shape shape) const {
  return mapped(rank, [&](Basis basis) {
    return basis.step() < shape[basis.axis] ? basis : Basis{};
  });
}

Layout Layout::collapsed(unsigned axis) const {
  return mapped(rank, [&](Basis basis) {
    return basis.axis == static_cast<int>(axis) ? Basis{} : basis;
  });
}

Layout Layout::without(unsigned axis) const {
  return collapsed(axis).mapped(rank - 1, [&](Basis basis) {
    basis.axis -= basis.axis > static_cast<int>(axis);
    return basis;
  });
}

Layout Layout::transposed(ArrayRef<int32_t> order) const {
  return mapped(rank, [&](Basis basis) {
    basis.axis = static_cast<int>(find(order, basis.axis) - order.begin());
    return basis;
  });
}

/// The bits of all coordinates, least significant first.
static Bases rowMajorBits(Shape shape) {
  Bases bits;
  for (int axis = static_cast<int>(shape.size()); axis-- > 0;)
    for (int bit = 0; bit < bitsFor(shape[axis]); ++bit)
      bits.push_back({axis, bit});
  return bits;
}

/// The extents, innermost first, with each power of two merged into the extent
/// outside it.
static Coordinates mergedExtents(Shape shape) {
  Coordinates extents{1};
  for (int64_t extent : reverse(shape)) {
    extents.back() *= extent;
    if (!isPowerOf2_64(extent))
      extents.push_back(1);
  }
  return extents;
}

bool isBitReshape(Shape from, Shape to) {
  return mergedExtents(from) == mergedExtents(to);
}

Layout Layout::reshaped(Shape from, Shape to) const {
  Bases before = rowMajorBits(from), after = rowMajorBits(to);
  return clipped(from).mapped(to.size(), [&](Basis basis) {
    return after[find(before, basis) - before.begin()];
  });
}

hash_code hash_value(const Layout &layout) {
  hash_code hash = hash_combine(layout.rank, layout.registers.size());
  for (const Basis &basis :
       concat<const Basis>(layout.registers, layout.threads))
    hash = hash_combine(hash, basis.axis, basis.bit);
  return hash;
}

} // namespace tile
