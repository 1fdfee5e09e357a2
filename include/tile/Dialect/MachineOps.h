// The ops and attributes that passes introduce, and what a kernel runs on.

#ifndef TILE_DIALECT_MACHINEOPS_H
#define TILE_DIALECT_MACHINEOPS_H

#include "tile/Dialect/Dialect.h"
#include "tile/Support/TargetInfo.h"

#define GET_OP_CLASSES
#include "tile/Dialect/MachineOps.h.inc"

namespace tile {

namespace attr {
/// On an entry that is not the plain one: the name of its kernel.
inline constexpr llvm::StringLiteral kVariantOf = "tile.variant_of";
/// On an entry that may ask the launcher for conditions and tensor maps.
inline constexpr llvm::StringLiteral kConditional = "tile.conditional";
inline constexpr llvm::StringLiteral kPersistent = "tile.persistent";
inline constexpr llvm::StringLiteral kPaired = "tile.paired";
inline constexpr llvm::StringLiteral kSharedBytes = "tile.shared_bytes";
/// On an entry whose programs get longer (1) or shorter (-1) along axis 0.
inline constexpr llvm::StringLiteral kLengthTrend = "tile.length_trend";
/// On the branch that chooses between a fast and a general body.
inline constexpr llvm::StringLiteral kGuard = "tile.guard";
/// On a conditional entry: pairs of parameters, by number, that its conditions
/// prove disjoint.
inline constexpr llvm::StringLiteral kDisjoint = "tile.disjoint";
/// On a loop of products that runs at least once.
inline constexpr llvm::StringLiteral kNeverEmpty = "tile.never_empty";
/// On the wait for a product that stays in flight into the next trip.
inline constexpr llvm::StringLiteral kTrailing = "tile.trailing";
/// On a kernel: the registers that ptxas should feel free to use.
inline constexpr llvm::StringLiteral kWantedRegisters = "tile.wanted_registers";
/// On a loop: two warpgroups take turns to issue each run of its products.
inline constexpr llvm::StringLiteral kTurns = "tile.turns";
/// On a kernel with roles: the registers that each consumer thread has once the
/// producer has given up its own. Without it, all threads keep equal shares.
inline constexpr llvm::StringLiteral kConsumerRegisters =
    "tile.consumer_registers";
/// On an mma of 8-bit floats: its short accumulator starts from zero, and is
/// added to `acc` in f32 after at most this many steps of the sum.
inline constexpr llvm::StringLiteral kPartialDepth = "tile.partial_depth";
/// On a view store that may overwrite what ordinary loads have read.
inline constexpr llvm::StringLiteral kAfterReads = "tile.after_reads";
/// On an op: where its shared memory, and a ring's mbarriers, begin.
inline constexpr llvm::StringLiteral kOffset = "tile.offset";
inline constexpr llvm::StringLiteral kBarrierOffset = "tile.barrier_offset";
/// On a module: its launch description, as JSON.
inline constexpr llvm::StringLiteral kLaunch = "tile.launch";
} // namespace attr

inline constexpr unsigned kWarpgroupWarps = 4;
/// The rows of an accumulator that one warp holds side by side.
inline constexpr unsigned kWarpRows = 16;
/// How many parts a view store can be made in; its `part` is bounded to suit.
inline constexpr unsigned kStoreParts = 4;

int64_t getIntAttr(mlir::Operation *op, llvm::StringRef name,
                   int64_t otherwise = 0);
void setIntAttr(mlir::Operation *op, llvm::StringRef name, int64_t value);

/// The kernel that `op` is, or is in.
mlir::func::FuncOp getKernel(mlir::Operation *op);
/// An attribute of `value`, if that is a parameter of a kernel.
mlir::Attribute getParameterAttr(mlir::Value value, llvm::StringRef name);
TargetInfo getTarget(mlir::Operation *op);
unsigned getNumWarps(mlir::Operation *op);
/// The threads of a block: the kernel's own, and a producer's.
unsigned getNumThreads(mlir::func::FuncOp kernel);
/// What addresses, counters and the work between products need.
inline constexpr int64_t kSpareRegisters = 56;
/// The registers that each of `warps` can have beside a producer.
unsigned getConsumerRegisters(unsigned warps);
/// Whether such a thread can hold `words` of tiles and still do other work.
bool fitsRegisters(int64_t words, unsigned warps);
/// The stages asked for on the nearest loop, or else on the kernel.
unsigned getNumStages(mlir::Operation *op);

/// The layout of a tile. For a scalar, one register that all threads hold.
Layout getLayout(mlir::Value value);
mlir::Type withLayout(mlir::Type type, const Layout &layout);
SharedType getBufferType(RingOp ring, unsigned buffer);
/// The bytes of one row of a box. A box of several rows is swizzled in this
/// span.
unsigned getSpan(TensorMapOp map);
unsigned getSpan(ViewStoreOp store);

/// Whether `root`, or an op inside it, passes `test`.
bool contains(mlir::Operation *root,
              llvm::function_ref<bool(mlir::Operation *)> test);
/// Whether `op` is a barrier, or a step of a ring that its readers fill.
bool isBarrier(mlir::Operation *op);
bool isWgmma(mlir::Operation *op);
/// Whether each result element comes from the operands' elements at its place.
bool isElementwise(mlir::Operation *op);
/// Whether `op` only picks or repeats the registers of its first operand.
bool isRearrangement(mlir::Operation *op);
/// The layout in which a rearrangement or an mma needs an operand, for its
/// result to have `result`. Any other op needs `result` itself.
Layout getOperandLayout(mlir::OpOperand &operand, const Layout &result);
/// The constant offsets of a slice that only fixes a few bits of coordinates.
std::optional<Coordinates> getBitSliceOffsets(ExtractSliceOp slice);

} // namespace tile

#endif // TILE_DIALECT_MACHINEOPS_H
