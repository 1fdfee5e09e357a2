// A thread's view of a ring.

#ifndef TILE_CONVERSION_RING_H
#define TILE_CONVERSION_RING_H

#include "SharedTile.h"

namespace tile {

/// Each thread keeps its own place in a ring. A ring between roles has two
/// mbarriers a slot, whose phases flip on each lap. Slots and laps are counted
/// apart, since a division would stand between one product and the next.
class Ring {
  using Value = mlir::Value;

public:
  enum Field : uint8_t {
    // The slot that is filled next, and whether it is in an odd lap.
    FillSlot,
    FillLap,
    // The same for the one that is waited for next.
    ReadSlot,
    ReadLap,
    // The last two that were waited for, and whether each is still held.
    NewestSlot,
    HoldsNewest,
    OlderSlot,
    HoldsOlder,
    kNumFields
  };
  enum State : uint8_t { Full, Empty };

  Ring(Thread &t, Value ring) : t(t), op(ring.getDefiningOp<RingOp>()) {}

  Value get(Field field);
  void set(Field field, Value value);
  Value buffer(Value slot, unsigned index);
  Value barrier(Value slot, State state);
  /// A filler waits for `Empty`, and a reader for `Full`. Each then moves on.
  void waitUntil(State state);
  void movePast(State state);

  Thread &t;
  RingOp op;

private:
  Value place(Field field);
};

/// The address of a shared tile plus `offset`, in the 16-byte units of a
/// wgmma's descriptor.
mlir::Value getDescriptorAddress(Thread &t, mlir::Value tile,
                                 mlir::Value offset);

} // namespace tile

#endif // TILE_CONVERSION_RING_H
