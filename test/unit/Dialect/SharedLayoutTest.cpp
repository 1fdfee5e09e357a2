#include "tile/Dialect/SharedLayout.h"

#include "Enumerate.h"
#include "tile/Dialect/MmaLayouts.h"

#include <set>

using namespace tile;
using namespace tile::test;

static int64_t addressOf(const SharedLayout &memory, Shape at) {
  return memory.rowOffset(at) + memory.columnOffset(at);
}

static void expectRoomForEach(const SharedLayout &memory) {
  std::set<int64_t> taken;
  for (int64_t i = 0; i < llvm::product_of(memory.shape); ++i) {
    int64_t address = addressOf(memory, unflatten(i, memory.shape));
    ASSERT_TRUE(taken.insert(address).second);
    ASSERT_EQ(address % memory.bytes, 0);
    ASSERT_LT(address, memory.size());
  }
}

/// Lowering adds a thread's part of an address to a register's, and moves a
/// thread's run as one vector.
static void expectReachable(const SharedLayout &memory, const Layout &layout) {
  unsigned width = std::min(layout.run(memory.inner),
                            std::min(16U, memory.span) / memory.bytes);
  forEachRegister(layout, [&](unsigned thread, unsigned reg, Coordinates at) {
    Coordinates own = elementOf(layout, thread, 0),
                step = layout.coordinates(reg);
    int64_t address = addressOf(memory, at), place = at[memory.inner] % width;
    EXPECT_EQ(address,
              memory.rowOffset(own) + memory.rowOffset(step) +
                  (memory.columnOffset(own) ^ memory.columnOffset(step)));
    EXPECT_EQ(address % (width * memory.bytes), place * memory.bytes);
    at[memory.inner] -= place;
    EXPECT_EQ(address, addressOf(memory, at) + place * memory.bytes);
  });
}

/// Calls `check(random, shape, bytes)` on many tiles.
template <typename Check>
static void forRandomTiles(Check check) {
  for (unsigned seed = 0; seed < 120 && !testing::Test::HasFailure(); ++seed) {
    Random random(seed);
    Coordinates shape = random.shape(1 + seed % 3);
    check(random, shape, 1U << random.below(4));
  }
}

TEST(SharedLayout, StandardHoldsAnyTileForAnyLayout) {
  forRandomTiles([](Random &random, Shape shape, unsigned bytes) {
    unsigned inner = random.below(shape.size());
    auto memory =
        SharedLayout::standard(shape, bytes, inner, 16U << random.below(4));
    expectRoomForEach(memory);
    expectReachable(memory, random.layout(shape, 2));
  });
}

TEST(SharedLayout, StandardIsTheHardwaresSwizzle) {
  Coordinates shape{24, 192};
  for (unsigned span : {16, 32, 64, 128}) {
    auto memory = SharedLayout::standard(shape, 2, 1, span);
    for (int64_t i = 0; i < llvm::product_of(shape); ++i) {
      Coordinates at = unflatten(i, shape);
      int64_t plain =
          (2 * at[1] / span * shape[0] + at[0]) * span + 2 * at[1] % span;
      ASSERT_EQ(addressOf(memory, at),
                plain ^ (plain / 128 % (span / 16) * 16));
    }
  }
}

TEST(SharedLayout, BetweenSuitsBothSides) {
  forRandomTiles([](Random &random, Shape shape, unsigned bytes) {
    Layout writer = random.layout(shape, 2), reader = random.layout(shape, 2);
    auto memory = SharedLayout::between(writer, reader, shape, bytes);
    expectRoomForEach(memory);
    expectReachable(memory, writer);
    expectReachable(memory, reader);
  });
}

TEST(SharedLayout, ATransposeMeetsNoBankConflict) {
  Coordinates shape{64, 64};
  Layout rows = Layout::blocked(shape, {1, 0}, 1, 4),
         columns = Layout::blocked(shape, {0, 1}, 1, 4);
  auto memory = SharedLayout::between(rows, columns, shape, 4);
  for (const Layout &layout : {rows, columns}) {
    std::map<std::pair<unsigned, unsigned>, std::set<int64_t>> banks;
    forEachRegister(layout, [&](unsigned thread, unsigned reg, Shape at) {
      EXPECT_TRUE((banks[{thread / kWarpSize, reg}]
                       .insert(addressOf(memory, at) / 4 % 32)
                       .second));
    });
  }
}

TEST(MatrixAccess, TakesFragmentsAlongTheSumOrOf16Bits) {
  Layout product = getMmaLayout({64, 64}, 4, false);
  for (unsigned bytes : {1, 2, 4})
    for (auto [side, depthAxis] : {std::pair(Side::A, 1U), {Side::B, 0U}}) {
      Layout operand = getFragmentLayout(product, side, 64, bytes);
      std::optional<MatrixAccess> along =
          getMatrixAccess(operand, depthAxis, bytes);
      std::optional<MatrixAccess> across =
          getMatrixAccess(operand, 1 - depthAxis, bytes);
      EXPECT_TRUE(along && !along->transposed);
      EXPECT_EQ(across && across->transposed, bytes == 2);
    }
  EXPECT_FALSE(getMatrixAccess(Layout::blocked({64, 64}, {1, 0}, 2, 4), 1, 2));
}
