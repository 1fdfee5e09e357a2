// Where two paths meet, a variable's two values become one.

#ifndef TILE_LIB_FRONTEND_INTERPRETER_JOIN_H
#define TILE_LIB_FRONTEND_INTERPRETER_JOIN_H

#include "../Values/Emitter.h"

namespace tile::frontend {

/// Collects the pairs of IR values that differ between two paths.
class Join {
public:
  explicit Join(Emitter &emitter) : emitter(emitter) {}

  /// A value like both, in which each tile that differs is a hole: a Tile
  /// without IR. Nothing, if their types differ.
  std::optional<Value> add(const Value &left, const Value &right);

  /// Puts the first of `results` into the holes, and drops them.
  static Value fill(const Value &value, mlir::ValueRange &results);

  SmallVector<mlir::Value> lefts, rights;

private:
  std::optional<Value> match(const Value &left, const Value &right);

  Emitter &emitter;
};

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_INTERPRETER_JOIN_H
