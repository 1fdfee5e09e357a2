// A thread's view of a ring.

#ifndef TILE_CONVERSION_RING_H
#define TILE_CONVERSION_RING_H

#include "SharedTile.h"

namespace tile {

/// Each thread counts the slots that it has committed, waited for and released.
/// A ring between roles has two mbarriers a slot, whose phases flip on each
/// lap.
class Ring {
  using Value = mlir::Value;

public:
  enum Counter : uint8_t { Committed, Awaited, Released, kNumCounters };
  enum State : uint8_t { Full, Empty };

  Ring(Thread &t, Value ring) : t(t), op(ring.getDefiningOp<RingOp>()) {}

  Value count(Counter counter);
  void setCount(Counter counter, Value value);
  /// These three are about the slot that comes after `count` others.
  Value buffer(Value count, unsigned index);
  Value barrier(Value count, State state);
  void waitUntil(Value count, State state);

  Thread &t;
  RingOp op;

private:
  Value place(Counter counter);
  Value slot(Value count);
};

} // namespace tile

#endif // TILE_CONVERSION_RING_H
