// Builtins that combine the elements of a tile.

#include "Builtin.h"
#include "mlir/IR/Iterators.h"

namespace tile::frontend {

using Tiles = SmallVector<Tile, 2>;

static Expected<Tiles> inputsOf(Call &call) {
  Tiles tiles;
  for (const Value &member : call.list(0)) {
    std::optional<Tile> tile = orNothing(call.emitter().typed(member));
    if (!tile || tile->element.isPointer ||
        (!tiles.empty() && tile->shape() != tiles[0].shape()))
      return call.mismatch(0, "tiles of numbers, all of one shape", member,
                           "has");
    tiles.push_back(*tile);
  }
  if (tiles.empty())
    return call.mismatch(0, "a tile, or a tuple of them");
  return tiles;
}

static Expected<Value> resultOf(Call &call, ArrayRef<Tile> tiles) {
  if (!call[0].is<Tuple>())
    return Value(tiles[0]);
  return makeTuple({tiles.begin(), tiles.end()});
}

/// Fills the op's region from the function that is argument 2.
static Error emitCombiner(Call &call, mlir::Operation *op,
                          ArrayRef<Tile> tiles) {
  Emitter &emit = call.emitter();
  mlir::OpBuilder::InsertionGuard guard(emit.builder);
  mlir::Block *block = emit.builder.createBlock(&op->getRegion(0));
  Arguments arguments;
  for (Tile tile : llvm::concat<const Tile>(tiles, tiles))
    arguments.positional.push_back(
        Tile{block->addArgument(emit.lower({tile.element}), op->getLoc()),
             tile.element});
  Value result = TRY(call.interpreter.call(call[2], std::move(arguments)));

  const Tuple *tuple = result.asSequence();
  ArrayRef<Value> members = tuple ? ArrayRef(tuple->members) : ArrayRef(result);
  if (members.size() != tiles.size())
    return fail("the combining function must return {} values, but returns {}",
                tiles.size(), describe(result));
  SmallVector<mlir::Value> yielded;
  for (auto [member, input] : llvm::zip(members, tiles)) {
    Tile scalar = TRY(emit.typed(member));
    if (scalar.type() != Type{input.element})
      return fail("the combining function must return the {} that it is given, "
                  "but returns {}",
                  input.element.name(), describe(scalar));
    yielded.push_back(scalar.ir);
  }
  emit.create<YieldOp>(yielded);

  // A helper may make a tile only to ask for its type.
  op->walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>(
      [&](mlir::Operation *inner) {
        if (inner != op && mlir::isOpTriviallyDead(inner))
          inner->erase();
      });
  auto isNumber = [](mlir::Type type) { return type.isIntOrFloat(); };
  mlir::WalkResult walk = block->walk([&](mlir::Operation *inner) {
    return mlir::WalkResult(
        mlir::success(llvm::all_of(inner->getResultTypes(), isNumber) &&
                      llvm::all_of(inner->getOperandTypes(), isNumber) &&
                      !mlir::isa<BarrierOp>(inner)));
  });
  if (walk.wasInterrupted())
    return fail("the combining function can only compute on scalar numbers");
  return Error::success();
}

/// Replaces each tile with what the op makes of it, which has `shape`.
template <typename Op, typename... Attributes>
static Error combine(Call &call, Tiles &tiles, Shape shape,
                     Attributes... attributes) {
  Emitter &emit = call.emitter();
  auto sources = llvm::map_to_vector(tiles, [](Tile tile) { return tile.ir; });
  auto types = llvm::map_to_vector(
      tiles, [&](Tile tile) { return emit.lower({tile.element, shape}); });
  auto op = emit.create<Op>(types, sources, attributes...);
  TRY(emitCombiner(call, op, tiles));
  for (auto [tile, result] : llvm::zip(tiles, op.getResults()))
    tile.ir = result;
  return Error::success();
}

static Expected<Value> reduce(Call &call) {
  Emitter &emit = call.emitter();
  Tiles tiles = TRY(inputsOf(call));
  Extents kept(tiles[0].shape());
  if (call.has(1)) {
    unsigned axis = TRY(call.axis(1, kept.size()));
    Extents rest = kept;
    rest.erase(rest.begin() + axis);
    kept[axis] = 1;
    TRY(combine<ReduceOp>(call, tiles, rest, axis));
  } else {
    // One reduction will do where making the tile flat moves no data.
    if (int64_t size = tiles[0].size();
        kept.size() > 1 && isBitReshape(kept, size))
      for (Tile &tile : tiles)
        tile = emit.reshape(tile, size);
    while (!tiles[0].isScalar())
      TRY(combine<ReduceOp>(call, tiles, tiles[0].shape().drop_front(), 0U));
    llvm::fill(kept, 1);
  }
  if (TRY(call.flag(3)))
    for (Tile &tile : tiles)
      tile = emit.reshape(tile, kept);
  return resultOf(call, tiles);
}

static Expected<Value> scan(Call &call) {
  Tiles tiles = TRY(inputsOf(call));
  Shape shape = tiles[0].shape();
  unsigned axis = TRY(call.axis(1, shape.size()));
  TRY(combine<ScanOp>(call, tiles, shape, axis, TRY(call.flag(3))));
  return resultOf(call, tiles);
}

static Expected<Value> histogram(Call &call) {
  Emitter &emit = call.emitter();
  Tile values = TRY(call.tile(0, &Element::isInteger, "integers"));
  int64_t bins = TRY(call.integer(1, 1, kMaxTileElements));
  // What is masked, or too large for an i32, becomes -1 and is not counted.
  Tile narrow = emit.convert(values, DType::I32);
  if (values.element.bits() > 32)
    narrow = TRY(emit.select(TRY(emit.binary(Operator::Equal, narrow, values)),
                             narrow, Integer(-1)));
  if (call.has(2))
    narrow = TRY(emit.select(TRY(call.tile(2, &Element::isBool, "bools")),
                             narrow, Integer(-1)));
  if (narrow.isScalar())
    narrow = emit.reshape(narrow, 1);
  return Value(
      Tile{emit.create<HistogramOp>(emit.lower({DType::I32, bins}), narrow.ir),
           DType::I32});
}

/// Lets a library function check an axis as a builtin would.
static Expected<Value> checkAxis(Call &call) {
  std::string name = TRY(call.string(0));
  call.name = name;
  return Value(Integer(TRY(call.axis(2, TRY(call.tile(1)).shape().size()))));
}

ArrayRef<Builtin> reductionBuiltins() {
  static const Builtin table[] = {
      {"reduce(input, axis, combine_fn, keep_dims=False)", reduce},
      {"associative_scan(input, axis, combine_fn, reverse=False)", scan},
      {"histogram(input, num_bins, mask=None)", histogram},
      {"_axis(name, input, axis)", checkAxis},
      {"_numbers(name, input)",
       [](Call &call) -> Expected<Value> {
         std::string name = TRY(call.string(0));
         call.name = name;
         return Value(TRY(call.numbers(1)));
       }},
  };
  return table;
}

} // namespace tile::frontend
