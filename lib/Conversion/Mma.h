// What the lowerings of the three units share.

#ifndef TILE_CONVERSION_MMA_H
#define TILE_CONVERSION_MMA_H

#include "SharedTile.h"
#include "tile/Dialect/MmaLayouts.h"

namespace tile {

/// The tensor cores' name for the elements of a tile or a shared tile.
llvm::StringRef getPtxTypeName(mlir::Type type);

/// Adds -0 to the sums that leave a loop of multiply-adds. Otherwise a later
/// vector store fixes their register banks, and the loop loses a tenth to
/// conflicts.
void loosenSums(Thread &t, mlir::Value sums);

/// Whether a loop that is never empty carries `sums` from zero into a wgmma and
/// nowhere else. Its first product then overwrites the registers.
bool isClearedByProduct(mlir::Value sums);

/// An operand's registers, wherever it lives.
class MmaOperand {
public:
  MmaOperand(Thread &t, MmaOp mma, Side side);

  /// What the product's element at `product` needs at step `k` of its sum, or
  /// the register `next` places after that one.
  mlir::Value element(Coordinates product, int64_t k, unsigned next = 0);
  /// The words of the tensor-core instruction that starts there.
  Values fragment(Shape product, int64_t k);

  unsigned bytes;

private:
  Thread &t;
  Side side;
  mlir::Value value;
  Layout layout;
  std::optional<SharedTile> memory;
};

} // namespace tile

#endif // TILE_CONVERSION_MMA_H
