// Reductions and scans: within a thread, then by shuffles, then across warps.

#include "SharedTile.h"

using namespace mlir;

namespace tile {
namespace {

/// One element of each source.
using Item = Values;

class Combining {
public:
  Combining(Thread &t, Operation *op, unsigned axis)
      : t(t), op(op), axis(static_cast<int>(axis)),
        spread(t.spreadOf(op->getOperand(0))), layout(spread.layout),
        extent(spread.shape[axis]), items(layout.numRegisters()) {
    for (unsigned reg : spread.live)
      for (Value source : op->getOperands())
        items[reg].push_back(t.get(source, reg));
  }

  void reduce();
  void scan(bool reverse);

private:
  Item combine(const Item &a, const Item &b);
  Item select(Value condition, const Item &a, const Item &b);
  Item shuffle(const Item &item, int64_t lanes);
  /// Whether `start`, plus this thread's `bits` of the axis, is in range; null
  /// if always.
  Value exists(int64_t start, int64_t bits);
  Value hasBit(int bit);
  int64_t positionOf(unsigned reg) const {
    return layout.coordinates(reg)[axis];
  }
  unsigned moved(unsigned reg, int64_t position) const;
  /// Returns a function from coordinates to the items that every thread then
  /// has.
  std::function<Item(Shape)>
  shareAcrossWarps(ArrayRef<Item> parts,
                   function_ref<Coordinates(Coordinates)> origin);
  void scanBit(int bit, bool reverse, SmallVector<Item> &totals);
  void scanAcrossWarps(int firstBit, bool reverse, ArrayRef<Item> totals);
  void setResults(function_ref<Item(Shape)> itemAt);

  Thread &t;
  Operation *op;
  int axis;
  const Spread &spread;
  const Layout &layout;
  int64_t extent;
  SmallVector<Item> items;
};

Item Combining::combine(const Item &a, const Item &b) {
  Block &body = op->getRegion(0).front();
  for (auto [argument, value] :
       llvm::zip(body.getArguments(), llvm::concat<const Value>(a, b)))
    t.set(argument, {value});
  t.lowerBlock(body);
  return t.flatten(body.getTerminator()->getOperands());
}

Item Combining::select(Value condition, const Item &a, const Item &b) {
  Item result;
  for (auto [yes, no] : llvm::zip(a, b))
    result.push_back(t.select(condition, yes, no));
  return result;
}

Item Combining::shuffle(const Item &item, int64_t lanes) {
  return llvm::map_to_vector(item, [&](Value value) {
    return t.shuffle(value, t.integer(lanes), true);
  });
}

Value Combining::exists(int64_t start, int64_t bits) {
  bits &= layout.threadMask(axis);
  if (start + bits < extent)
    return {};
  return t.compare(Compare::slt, t.bitAnd(t.coordinate(layout, axis), bits),
                   extent - start);
}

Value Combining::hasBit(int bit) {
  return t.compare(Compare::ne,
                   t.bitAnd(t.coordinate(layout, axis), int64_t{1} << bit), 0);
}

unsigned Combining::moved(unsigned reg, int64_t position) const {
  Coordinates at = layout.coordinates(reg);
  at[axis] = position;
  return layout.registerAt(at);
}

std::function<Item(Shape)>
Combining::shareAcrossWarps(ArrayRef<Item> parts,
                            function_ref<Coordinates(Coordinates)> origin) {
  Exchange how = getExchange(op).value_or(Exchange());
  SmallVector<Values> tiles(op->getNumResults(),
                            Values(how.from.numRegisters()));
  for (unsigned reg : how.from.liveRegisters(how.shape))
    for (auto [tile, value] :
         llvm::zip(tiles,
                   parts[layout.registerAt(origin(how.from.coordinates(reg)))]))
      tile[reg] = value;
  return [to = how.to, tiles = exchange(t, op, tiles)](Shape at) {
    return llvm::map_to_vector(
        tiles, [&](const Values &tile) { return tile[to.registerAt(at)]; });
  };
}

void Combining::setResults(function_ref<Item(Shape)> itemAt) {
  const Spread &result = t.spreadOf(op->getResult(0));
  SmallVector<Values> tiles(op->getNumResults(),
                            Values(result.layout.numRegisters()));
  for (unsigned reg : result.live)
    for (auto [tile, value] :
         llvm::zip(tiles, itemAt(result.layout.coordinates(reg))))
      tile[reg] = value;
  for (auto [value, tile] : llvm::zip(op->getResults(), tiles))
    t.set(value, tile);
}

/// There is no identity to pad with. Instead, a part exists if its first
/// element does.
void Combining::reduce() {
  for (const Basis &basis : layout.registers)
    for (unsigned reg : spread.live) {
      int64_t position = positionOf(reg);
      if (basis.axis != axis || !(position & basis.step()) ||
          items[reg].empty())
        continue;
      Item &low = items[moved(reg, position - basis.step())];
      low = select(exists(position, -1),
                   combine(low, std::exchange(items[reg], {})), low);
    }

  int64_t apart = layout.threadMask(axis);
  for (auto [lane, basis] : llvm::enumerate(layout.lanes())) {
    if (basis.axis != axis)
      continue;
    apart -= basis.step();
    for (Item &own : llvm::make_filter_range(
             items, [](const Item &item) { return !item.empty(); })) {
      Item other = shuffle(own, 1 << lane);
      // Both lanes must get the same bits, even from a combiner that favours a
      // side.
      Value upperExists = exists(basis.step(), apart);
      if (!upperExists &&
          op->getRegion(0).front().getOperations().size() == 2 &&
          op->getRegion(0).front().front().hasTrait<OpTrait::IsCommutative>()) {
        own = combine(own, other);
        continue;
      }
      Item low = select(hasBit(basis.bit), other, own),
           high = select(hasBit(basis.bit), own, other);
      own = select(upperExists, combine(low, high), low);
    }
  }

  auto withAxis = [&](Shape at, int64_t position) {
    Coordinates whole(at);
    whole.insert(whole.begin() + axis, position);
    return whole;
  };
  std::optional<Exchange> how = getExchange(op);
  if (!how)
    return setResults(
        [&](Shape at) { return items[layout.registerAt(withAxis(at, 0))]; });
  auto partAt = shareAcrossWarps(items, [](Coordinates at) { return at; });
  setResults([&](Shape at) {
    auto parts =
        llvm::map_to_vector(llvm::seq(how->shape[axis]),
                            [&](int64_t i) { return partAt(withAxis(at, i)); });
    for (size_t gap = 1; gap < parts.size(); gap *= 2)
      for (size_t i = 0; i + gap < parts.size(); i += 2 * gap)
        parts[i] = combine(parts[i], parts[i + gap]);
    return parts[0];
  });
}

/// Joins neighbouring stretches of 2^bit elements. A stretch's total is kept in
/// its first register.
void Combining::scanBit(int bit, bool reverse, SmallVector<Item> &totals) {
  int64_t half = int64_t{1} << bit;
  size_t lane =
      llvm::find(layout.lanes(), Basis{axis, bit}) - layout.lanes().begin();
  bool isLane = lane < kLaneBits;
  // What comes before the elements of a stretch's later half, and whether it
  // exists.
  SmallVector<std::pair<Item, Value>> carries(items.size());
  for (unsigned reg : spread.live) {
    int64_t start = positionOf(reg);
    // Backwards, every lane needs the total of a stretch that has no high half.
    if (start % (2 * half) != 0 ||
        (start + half >= extent && !(isLane && reverse)))
      continue;
    Item other = isLane ? shuffle(totals[reg], 1 << lane)
                        : totals[moved(reg, start + half)];
    Value isHigh = isLane ? hasBit(bit) : t.boolean(false),
          highExists = exists(start + half, -2 * half);
    Item low = select(isHigh, other, totals[reg]),
         high = select(isHigh, totals[reg], other);
    totals[reg] = select(
        highExists, reverse ? combine(high, low) : combine(low, high), low);
    Value applies = isLane ? (reverse ? t.bitXor(isHigh, 1) : isHigh) : Value();
    carries[reg] = {reverse ? high : low,
                    reverse ? t.both(applies, highExists) : applies};
  }
  for (unsigned reg : spread.live) {
    int64_t position = positionOf(reg);
    auto &[carry, applies] = carries[moved(reg, position & -2 * half)];
    if (!carry.empty() && (isLane || ((position & half) != 0) != reverse))
      items[reg] = select(applies, combine(carry, items[reg]), items[reg]);
  }
}

void Combining::scanAcrossWarps(int firstBit, bool reverse,
                                ArrayRef<Item> totals) {
  auto totalAt = shareAcrossWarps(
      totals, [&](Coordinates at) { return at[axis] <<= firstBit, at; });
  int64_t count = ((extent - 1) >> firstBit) + 1,
          threadBits = layout.threadMask(axis) >> firstBit;
  Value own = t.shiftRight(t.coordinate(layout, axis), firstBit);
  for (unsigned line : llvm::make_filter_range(
           spread.live, [&](unsigned reg) { return positionOf(reg) == 0; })) {
    // The carry of each stretch goes to the register in which it starts.
    DenseMap<int64_t, Item> carries;
    Coordinates at = layout.coordinates(line);
    Item running;
    for (int64_t step = 1; step < count; ++step) {
      int64_t stretch = reverse ? count - 1 - step : step;
      at[axis] = reverse ? stretch + 1 : stretch - 1;
      running = running.empty() ? totalAt(at) : combine(running, totalAt(at));
      Item &carry = carries[stretch & ~threadBits];
      carry = carry.empty()
                  ? running
                  : select(t.compare(Compare::eq, own, stretch & threadBits),
                           running, carry);
    }
    int64_t first = reverse ? count - 1 : 0;
    for (unsigned reg : spread.live) {
      int64_t start = positionOf(reg) >> firstBit;
      if (moved(reg, 0) != line || !carries.contains(start))
        continue;
      Value applies = start == (first & ~threadBits)
                          ? t.compare(Compare::ne, own, first & threadBits)
                          : Value();
      items[reg] =
          select(applies, combine(carries[start], items[reg]), items[reg]);
    }
  }
}

void Combining::scan(bool reverse) {
  SmallVector<Item> totals = items;
  std::optional<int> firstWarpBit = getFirstWarpBit(layout, axis);
  for (int bit = 0;
       bit < std::min(bitsFor(extent), firstWarpBit.value_or(INT_MAX)); ++bit)
    scanBit(bit, reverse, totals);
  if (firstWarpBit)
    scanAcrossWarps(*firstWarpBit, reverse, totals);
  setResults([&](Shape at) { return items[layout.registerAt(at)]; });
}

} // namespace

bool lowerCombining(Thread &t, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](ReduceOp reduce) {
        return Combining(t, op, reduce.getAxis()).reduce(), true;
      })
      .Case([&](ScanOp scan) {
        return Combining(t, op, scan.getAxis()).scan(scan.getReverse()), true;
      })
      .Default(false);
}

} // namespace tile
