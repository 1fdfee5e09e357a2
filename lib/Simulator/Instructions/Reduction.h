//===- Reduction.h - What atomics and redux compute -------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_REDUCTION_H
#define TILE_LIB_SIMULATOR_REDUCTION_H

#include "../Types.h"

namespace tile::sim {

/// The first six are those of `redux`.
enum class Reduction : uint8_t {
  Add,
  Min,
  Max,
  And,
  Or,
  Xor,
  Increment,
  Decrement,
  Exchange,
  CompareAndSwap
};

/// Only a compare-and-swap has a `replacement`.
inline uint64_t reduceIntegers(Reduction reduction, Type type, uint64_t old,
                               uint64_t operand, uint64_t replacement = 0) {
  using enum Reduction;
  operand = type.truncate(operand);
  switch (reduction) {
  case Add:
    return old + operand;
  case Min:
  case Max:
    return (type.rank(old) < type.rank(operand)) == (reduction == Max) ? operand
                                                                       : old;
  case And:
    return old & operand;
  case Or:
    return old | operand;
  case Xor:
    return old ^ operand;
  case Increment:
    return old >= operand ? 0 : old + 1;
  case Decrement:
    return old == 0 || old > operand ? operand : old - 1;
  case Exchange:
    return operand;
  case CompareAndSwap:
    break;
  }
  return old == operand ? replacement : old;
}

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_REDUCTION_H
