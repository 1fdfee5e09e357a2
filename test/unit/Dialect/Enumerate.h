// Random layouts, and what a layout means, spelled out element by element.

#ifndef TILE_TEST_DIALECT_ENUMERATE_H
#define TILE_TEST_DIALECT_ENUMERATE_H

#include "tile/Dialect/Layout.h"
#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>
#include <map>
#include <random>

namespace tile::test {

/// Gives the same numbers with every standard library.
class Random {
public:
  explicit Random(unsigned seed)
      : engine(seed),
        trace(__FILE__, __LINE__, "seed " + std::to_string(seed)) {}

  unsigned below(size_t bound) { return engine() % bound; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <typename Items>
  void shuffle(Items &items) {
    llvm::shuffle(items.begin(), items.end(), engine);
  }

  Coordinates shape(unsigned rank) {
    Coordinates extents;
    while (extents.size() < rank)
      extents.push_back(rank < 3 ? among({1, 2, 3, 8, 16, 24, 33, 64})
                                 : among({1, 2, 3, 6, 8, 16}));
    return extents;
  }
  /// A blocked layout, or one with its bits in any order and threads to spare.
  Layout layout(Shape shape, unsigned warps) {
    auto order = axisOrder(shape.size(), below(shape.size()));
    Layout layout = Layout::blocked(shape, order, 1U << below(4), warps);
    if (below(2))
      return layout;
    Bases bits = layout.registers;
    bits.append(layout.threads);
    shuffle(bits);
    layout.threads.assign(bits.begin(), bits.begin() + layout.threads.size());
    layout.registers.clear();
    layout.cover(shape, order);
    return layout;
  }

private:
  std::mt19937 engine;
  testing::ScopedTrace trace;
};

inline Coordinates elementOf(const Layout &layout, unsigned thread,
                             unsigned reg) {
  Coordinates at(layout.rank, 0);
  for (auto [bases, number] :
       {std::pair(&layout.threads, thread), {&layout.registers, reg}})
    for (size_t bit = 0; bit < bases->size(); ++bit)
      if (Basis basis = (*bases)[bit]; number >> bit & 1 && !basis.isZero())
        at[basis.axis] ^= basis.step();
  return at;
}

inline bool isInside(Shape at, Shape shape) {
  return llvm::equal(at, shape, std::less<>());
}

/// Calls `visit(thread, register, coordinates)`, beyond the tile too.
template <typename Visit>
void forEachRegister(const Layout &layout, Visit visit) {
  for (unsigned thread = 0; thread < 1U << layout.threads.size(); ++thread)
    for (unsigned reg = 0; reg < layout.numRegisters(); ++reg)
      visit(thread, reg, elementOf(layout, thread, reg));
}

inline Coordinates unflatten(int64_t index, Shape shape) {
  Coordinates at(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    at[axis] = index % shape[axis];
  return at;
}

inline int64_t flatten(Shape at, Shape shape) {
  int64_t index = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    index = index * shape[axis] + at[axis];
  return index;
}

/// Every element must have one owner: a thread with no bit of `copyMask`.
inline void expectCovers(const Layout &layout, Shape shape) {
  std::vector<int> owners(llvm::product_of(shape));
  forEachRegister(layout, [&](unsigned thread, unsigned, Shape at) {
    if (isInside(at, shape) && !(thread & layout.copyMask()))
      ++owners[flatten(at, shape)];
  });
  EXPECT_EQ(owners, std::vector<int>(owners.size(), 1));
}

} // namespace tile::test

#endif // TILE_TEST_DIALECT_ENUMERATE_H
