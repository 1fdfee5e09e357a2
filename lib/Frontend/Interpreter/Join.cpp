#include "Join.h"

namespace tile::frontend {

std::optional<Value> Join::add(const Value &left, const Value &right) {
  size_t count = lefts.size();
  std::optional<Value> joined = match(left, right);
  if (!joined) {
    lefts.truncate(count);
    rights.truncate(count);
  }
  return joined;
}

std::optional<Value> Join::match(const Value &left, const Value &right) {
  const Tuple *a = left.as<Tuple>(), *b = right.as<Tuple>();
  if (a && b) {
    if (a->kind != b->kind || a->members.size() != b->members.size() ||
        !llvm::equal(a->keys, b->keys, equal))
      return std::nullopt;
    Tuple joined = *a;
    for (auto [member, other] : llvm::zip(joined.members, b->members)) {
      std::optional<Value> both = match(member, other);
      if (!both)
        return std::nullopt;
      member = std::move(*both);
    }
    return share(std::move(joined));
  }
  if (isSame(left, right))
    return left;
  std::optional<Tile> x = orNothing(emitter.typed(left));
  std::optional<Tile> y = orNothing(emitter.typed(right));
  if (!x || !y || x->type() != y->type())
    return std::nullopt;
  lefts.push_back(x->ir);
  rights.push_back(y->ir);
  return Tile{nullptr, x->element};
}

Value Join::fill(const Value &value, mlir::ValueRange &results) {
  return mapTiles(value, [&](Tile tile) {
    if (!tile.ir) {
      tile.ir = results.front();
      results = results.drop_front();
    }
    return tile;
  });
}

} // namespace tile::frontend
