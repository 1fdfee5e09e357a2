// The lowering of each family of ops. Each returns whether the op was its own.

#ifndef TILE_CONVERSION_LOWERINGS_H
#define TILE_CONVERSION_LOWERINGS_H

#include "Thread.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Analysis/Memory/Access.h"

namespace tile {

bool lowerControlFlow(Thread &t, mlir::Operation *op);
bool lowerIndexOrRearrangement(Thread &t, mlir::Operation *op);
bool lowerElementwise(Thread &t, mlir::Operation *op);
bool lowerProgramId(Thread &t, mlir::Operation *op);
bool lowerGlobalAccess(Thread &t, mlir::Operation *op);
bool lowerAtomic(Thread &t, mlir::Operation *op);
bool lowerSharedAccess(Thread &t, mlir::Operation *op);
bool lowerCombining(Thread &t, mlir::Operation *op);
bool lowerMap(Thread &t, mlir::Operation *op);
bool lowerMma(Thread &t, mlir::Operation *op);
bool lowerWgmma(Thread &t, mlir::Operation *op);
bool lowerRing(Thread &t, mlir::Operation *op);
bool lowerRingCopy(Thread &t, mlir::Operation *op);
bool lowerTensorCopy(Thread &t, mlir::Operation *op);
bool lowerRoles(Thread &t, mlir::Operation *op);
bool lowerDebug(Thread &t, mlir::Operation *op);
bool lowerInlineAssembly(Thread &t, mlir::Operation *op);

/// The blocks that ptxas should leave room for on a multiprocessor, or 0 to let
/// it choose.
unsigned findLeastBlocks(mlir::func::FuncOp kernel);

/// The register of a rearrangement's source that holds the result's register
/// `reg`.
std::optional<unsigned> findInSource(Thread &t, mlir::Operation *op,
                                     unsigned reg);

/// An address as a register and the constant that an instruction adds to it.
struct Address {
  mlir::Value base;
  int64_t offset = 0;

  /// `[$operand+offset]`.
  std::string text(size_t operand) const;
};
Address getAddress(Thread &t, mlir::Value pointers, unsigned reg);

/// The type suffix of an instruction that moves `count` elements of `bytes`,
/// and the words that it moves them in.
std::string getVectorSuffix(unsigned count, unsigned bytes);
llvm::SmallVector<mlir::Type> getWordTypes(Emitter &e, unsigned count,
                                           unsigned bytes);

/// Whether this thread accesses a register's element; null if always.
mlir::Value isAccessed(Thread &t, const Access &access, unsigned reg);
/// The registers that a load gives. Only threads with `predicate` take part.
Values loadRegisters(Thread &t, const Access &access, mlir::Value other,
                     const llvm::Twine &opcode, mlir::Value predicate = {});

/// Before `loop`, finds the reciprocal of each unchanging divisor that an inner
/// region, such as a branch, divides by. ptxas does that itself only in the
/// loop's own body.
void prepareDivisions(Thread &t, mlir::scf::ForOp loop);
/// What `op`, a division or a remainder, gives for one pair of elements.
mlir::Value divideIntegers(Thread &t, mlir::Operation *op, mlir::Value a,
                           mlir::Value b);

mlir::Value widenFloat(Thread &t, mlir::Value value, mlir::Type from,
                       mlir::Type to);
/// Whether `op` widens bytes to 16-bit floats, and costs less for four at once.
bool widensWords(Thread &t, mlir::Operation *op);
Values widenWord(Thread &t, mlir::Operation *op, const Values &bytes);
/// What `op` converts two integers to, as 16-bit floats. It is empty unless
/// both are short fields of bits, or differences of such.
Values convertBitFields(Thread &t, mlir::Operation *op,
                        llvm::ArrayRef<mlir::Value> pair);
mlir::Value narrowFloat(Thread &t, mlir::Value value, mlir::Type to,
                        bool towardZero);

} // namespace tile

#endif // TILE_CONVERSION_LOWERINGS_H
