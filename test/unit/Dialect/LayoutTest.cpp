#include "Enumerate.h"

#include <numeric>
#include <set>

using namespace tile;
using namespace tile::test;

/// Calls `check(random, shape, layout)` on many of each.
template <typename Check>
static void forRandomLayouts(Check check) {
  for (unsigned seed = 0; seed < 150 && !testing::Test::HasFailure(); ++seed) {
    Random random(seed);
    Coordinates shape = random.shape(1 + seed % 3);
    check(random, shape, random.layout(shape, 1U << random.below(4)));
  }
}

TEST(Layout, GivesEachElementOneOwner) {
  forRandomLayouts([](Random &, Shape shape, const Layout &layout) {
    expectCovers(layout, shape);
  });
}

TEST(Layout, BlockedIsCoalesced) {
  Layout layout = Layout::blocked({16, 256}, {1, 0}, 4, 4);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    for (unsigned reg = 0; reg < 4; ++reg)
      EXPECT_EQ(elementOf(layout, lane, reg), (Coordinates{0, 4 * lane + reg}));
}

TEST(Layout, AnOddExtentCostsOnlyItsOwnRegisters) {
  Coordinates shape{64, 96};
  EXPECT_EQ(Layout::blocked(shape, {1, 0}, 1, 4).liveRegisters(shape).size(),
            64U * 96 / 128);
}

TEST(Layout, QueriesAgreeWithEnumeration) {
  forRandomLayouts([](Random &random, Shape shape, const Layout &layout) {
    unsigned axis = random.below(shape.size());
    std::set<unsigned> live;
    int64_t threadBits = 0, reach = 0;
    forEachRegister(layout, [&](unsigned thread, unsigned reg, Shape at) {
      EXPECT_EQ(layout.registerAt(at), reg);
      EXPECT_EQ(Shape(elementOf(layout, thread & ~layout.copyMask(), reg)), at);
      if (isInside(at, shape))
        live.insert(reg);
      if (isInside(layout.coordinates(reg), shape))
        reach = std::max(reach, at[axis] + 1);
      threadBits |= at[axis] - layout.coordinates(reg)[axis];
    });
    EXPECT_TRUE(llvm::equal(layout.liveRegisters(shape), live));
    EXPECT_EQ(layout.threadMask(axis), threadBits);
    EXPECT_EQ(layout.reach(shape, axis), reach);

    Coordinates next(shape.size(), 0);
    while (layout.coordinates(layout.registerAt(next)) == next)
      ++next[axis];
    EXPECT_EQ(layout.run(axis), next[axis]);
  });
}

TEST(Layout, TransposingMovesNoData) {
  forRandomLayouts([](Random &random, Shape shape, const Layout &layout) {
    std::vector<int32_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    random.shuffle(order);
    Layout turned = layout.transposed(order);
    forEachRegister(turned, [&](unsigned thread, unsigned reg, Shape at) {
      for (size_t axis = 0; axis < at.size(); ++axis)
        EXPECT_EQ(at[axis], elementOf(layout, thread, reg)[order[axis]]);
    });
  });
}

TEST(Layout, EachThreadKeepsItsRowsWithoutAnAxis) {
  forRandomLayouts([](Random &random, Shape shape, const Layout &layout) {
    unsigned axis = random.below(shape.size());
    Layout reduced = layout.without(axis);
    Coordinates single(shape);
    single[axis] = 1;
    EXPECT_EQ(layout.clipped(single), layout.collapsed(axis));
    forEachRegister(layout, [&](unsigned thread, unsigned, Coordinates at) {
      at.erase(at.begin() + axis);
      EXPECT_EQ(elementOf(reduced, thread, reduced.registerAt(at)), at);
    });
  });
}

TEST(Layout, ABitReshapeMovesNoData) {
  unsigned found = 0;
  forRandomLayouts([&](Random &random, Shape from, const Layout &layout) {
    Coordinates to{llvm::product_of(from)};
    for (unsigned cuts = random.below(4); cuts > 0; --cuts) {
      int64_t inner =
          std::gcd(to[0], random.among<int64_t>({1, 2, 3, 4, 12, 16}));
      to[0] /= inner;
      to.insert(to.begin() + 1, inner);
    }
    if (!isBitReshape(from, to))
      return;
    ++found;
    Layout reshaped = layout.reshaped(from, to);
    forEachRegister(layout, [&](unsigned thread, unsigned reg, Shape at) {
      Coordinates there = elementOf(reshaped, thread, reg);
      EXPECT_EQ(isInside(at, from) ? flatten(at, from) : -1,
                isInside(there, to) ? flatten(there, to) : -1);
    });
  });
  EXPECT_GT(found, 50U);
}

TEST(Layout, AReshapeAcrossAnOddInnerExtentIsNoBitReshape) {
  EXPECT_TRUE(isBitReshape({24}, {3, 8}));
  EXPECT_TRUE(isBitReshape({4, 2, 5}, {8, 1, 5}));
  EXPECT_FALSE(isBitReshape({24}, {8, 3}));
  EXPECT_FALSE(isBitReshape({3, 5}, {15}));
}
