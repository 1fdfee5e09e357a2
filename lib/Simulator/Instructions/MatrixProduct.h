//===- MatrixProduct.h - One warp's tensor-core product ---------*- C++ -*-===//
//-*-===//

#ifndef TILE_LIB_SIMULATOR_MATRIXPRODUCT_H
#define TILE_LIB_SIMULATOR_MATRIXPRODUCT_H

#include "../Machine/Warp.h"
#include "Decoder.h"

#include <bitset>

namespace tile::sim {

/// D = A B + C, where A has `m` rows of `k` and B has `k` rows of `n`.
struct ProductShape {
  /// Reads a modifier such as `.m16n8k16` and the types of D, A and B.
  explicit ProductShape(Decoder &d);

  unsigned registersOfA() const { return m * k / warpSize / perRegister(a); }
  unsigned registersOfB() const { return n * k / warpSize / perRegister(b); }
  unsigned registersOf(Type accumulator) const {
    return m * n / warpSize / perRegister(accumulator);
  }
  static unsigned perRegister(Type type) { return std::max(32 / type.bits, 1); }

  unsigned m = 0, n = 0, k = 0;
  Type d, a, b;
  bool saturates;
};

/// Sums in double and rounds once. Junk in a row of A or in a column of B makes
/// junk of that row or column of D, and of nothing else.
class MatrixProduct {
public:
  static constexpr unsigned maxM = 16, maxN = 256, maxK = 32;

  explicit MatrixProduct(const ProductShape &shape) : shape(shape) {}

  void setA(unsigned row, unsigned k, Value element) {
    a[row * shape.k + k] = toNumber(shape.a, element.bits);
    if (shape.a.truncate(element.undefined))
      junkRows.set(row);
  }
  void setB(unsigned k, unsigned column, Value element) {
    b[k * shape.n + column] = toNumber(shape.b, element.bits);
    if (shape.b.truncate(element.undefined))
      junkColumns.set(column);
  }
  void readA(const Warp &warp, llvm::ArrayRef<Slot> slots);
  void readB(const Warp &warp, llvm::ArrayRef<Slot> slots);

  /// Writes `sign * A B + C` to `results`. An empty `addends` stands for zero.
  void accumulate(Warp &warp, llvm::ArrayRef<Slot> results,
                  llvm::ArrayRef<Slot> addends, double sign = 1);

private:
  static double toNumber(Type type, uint64_t bits) {
    if (!type.isFloat())
      return double(int64_t(type.extend(bits)));
    return type.format->decode(type.format == &tf32 ? bits >> tf32Padding
                                                    : bits);
  }
  uint64_t toBits(double number) const;

  const ProductShape &shape;
  double a[maxM * maxK], b[maxK * maxN], sums[maxM * maxN];
  std::bitset<maxM> junkRows;
  std::bitset<maxN> junkColumns;
  std::bitset<size_t(maxM) * maxN> junkAddends;
};

/// Faults unless the whole warp executes an `.aligned` instruction together.
std::optional<Step> requireWholeWarp(Warp &warp, LaneMask lanes);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_MATRIXPRODUCT_H
