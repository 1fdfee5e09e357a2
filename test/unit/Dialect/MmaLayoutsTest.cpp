#include "tile/Dialect/MmaLayouts.h"

#include "Enumerate.h"

using namespace tile;
using namespace tile::test;

/// Calls `check(random, shape, warps)` on many products.
template <typename Check>
static void forRandomProducts(Check check) {
  for (unsigned seed = 0; seed < 100 && !testing::Test::HasFailure(); ++seed) {
    Random random(seed);
    Coordinates shape = random.shape(2);
    if (seed % 4 == 0)
      shape.insert(shape.begin(), random.among({1, 2, 3}));
    check(random, shape, 1U << random.below(5));
  }
}

TEST(FmaLayout, EachThreadHasTheOperandsOfItsSums) {
  forRandomProducts([](Random &random, Shape shape, unsigned warps) {
    bool rowsFirst = random.below(2), columnsFirst = random.below(2);
    Layout product = getFmaLayout(shape, warps, random.among({4U, 8U}),
                                  rowsFirst, columnsFirst);
    expectCovers(product, shape);
    for (Side side : {Side::A, Side::B}) {
      Layout operand = getFmaOperandLayout(product, side, 5);
      forEachRegister(product, [&](unsigned thread, unsigned, Coordinates at) {
        at.end()[side == Side::A ? -1 : -2] = random.below(5);
        EXPECT_EQ(elementOf(operand, thread, operand.registerAt(at)), at);
      });
    }
  });
}

// The places below are those of the PTX manual's figures for mma.m16n8.

static Coordinates moved(Coordinates corner, int64_t rows, int64_t columns) {
  corner.end()[-2] += rows;
  corner.back() += columns;
  return corner;
}

static void expectFragments(const Layout &product, unsigned bytes) {
  unsigned packed = 4 / bytes, step = kMmaDepthBytes / bytes;
  Layout a = getFragmentLayout(product, Side::A, 2 * step, bytes);
  Layout b = getFragmentLayout(product, Side::B, 2 * step, bytes);
  forEachRegister(product, [&](unsigned thread, unsigned reg, Shape at) {
    unsigned group = thread % kWarpSize / 4, member = thread % 4, i = reg % 4;
    Coordinates corner =
        elementOf(product, thread / kWarpSize * kWarpSize, reg - i);
    EXPECT_EQ(at, Shape(moved(corner, group + i / 2 * 8, 2 * member + i % 2)));

    // Word i of each operand, in the second step of the sum.
    Coordinates ofA = corner, ofB = corner;
    ofA.back() = ofB.end()[-2] = step;
    unsigned byte = thread % packed, k = member * packed + byte;
    EXPECT_EQ(elementOf(a, thread, a.registerAt(ofA) + i * packed + byte),
              moved(ofA, group + i % 2 * 8, k + i / 2 * step / 2));
    EXPECT_EQ(elementOf(b, thread, b.registerAt(ofB) + i % 2 * packed + byte),
              moved(ofB, k + i % 2 * step / 2, group));
  });
}

TEST(MmaLayout, IsWhatTheInstructionTakesAndGives) {
  forRandomProducts([](Random &random, Shape shape, unsigned warps) {
    Layout product = getMmaLayout(shape, warps, random.below(2));
    expectCovers(product, shape);
    expectFragments(product, random.among({1U, 2U, 4U}));
  });
}

TEST(WgmmaLayout, GivesAWarpgroup64RowsOfAdjacentColumns) {
  for (Coordinates shape :
       {Coordinates{64, 8}, {40, 72}, {64, 128}, {128, 24}, {200, 64}})
    for (unsigned warps : {4, 8, 16}) {
      std::optional<Layout> product = getWgmmaLayout(shape, warps);
      ASSERT_TRUE(product || warps > 4);
      if (!product)
        continue;
      expectCovers(*product, shape);
      expectFragments(*product, 2);
      int64_t columns = getWarpgroupColumns(*product, shape);
      forEachRegister(*product, [&](unsigned thread, unsigned, Shape at) {
        EXPECT_EQ(at[0] % 64 / 16, thread / kWarpSize % 4);
        int64_t first = elementOf(*product, thread / 128 * 128, 0)[1];
        EXPECT_TRUE(at[1] >= shape[1] ||
                    (at[1] >= first && at[1] < first + columns));
      });
    }
}

TEST(WgmmaLayout, NeedsAWarpgroupAndAMatrix) {
  EXPECT_FALSE(getWgmmaLayout({64, 64}, 2));
  EXPECT_FALSE(getWgmmaLayout({2, 64, 64}, 4));
}
