// Splits an access of global memory into instructions: vectors where the mask
// is all true, and elements at the edge.

#ifndef TILE_CONVERSION_VECTORACCESS_H
#define TILE_CONVERSION_VECTORACCESS_H

#include "Lowerings.h"

namespace tile {

/// The registers of neighbours along one axis, in their order.
using VectorRegisters = llvm::SmallVector<unsigned, 8>;
llvm::SmallVector<VectorRegisters>
groupIntoVectors(const Spread &spread, unsigned axis, unsigned width);

class VectorAccess {
  using Value = mlir::Value;

public:
  /// Neighbours in memory, in their order.
  using Registers = llvm::ArrayRef<unsigned>;
  /// Emits one instruction under `condition`, which is null for always.
  using Writer = llvm::function_ref<void(Registers, Value condition)>;
  /// Also gives the words that it reads, or else the elements of `fallback`.
  using Reader = llvm::function_ref<Values(Registers, Value condition,
                                           llvm::ArrayRef<Value> fallback)>;

  /// Only threads with `predicate` take part. No vector has more than `widest`
  /// elements.
  VectorAccess(Thread &t, const Access &access, Value predicate,
               unsigned widest = kVectorBytes);

  bool takesOneInstruction() const {
    return vectors.size() == 1 && !vectors[0].isRagged;
  }
  void write(Writer issue);
  /// The registers of the tile. Those not accessed come from `other`, or are 0.
  Values read(Value other, Reader issue);

private:
  /// Registers that one instruction can move.
  struct Vector {
    VectorRegisters registers;
    /// Whether all of them are accessed; null if always.
    Value isWhole;
    /// Whether only some are; null if never.
    Value isRagged;
  };

  /// Whether any vector is ragged in this thread; null if never.
  Value isAtEdge();

  Thread &t;
  Access access;
  llvm::SmallVector<Vector> vectors;
};

} // namespace tile

#endif // TILE_CONVERSION_VECTORACCESS_H
