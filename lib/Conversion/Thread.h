// A kernel as one of its threads sees it: each tile is a few registers.

#ifndef TILE_CONVERSION_THREAD_H
#define TILE_CONVERSION_THREAD_H

#include "Emitter.h"

#include "tile/Analysis/Index/IndexAnalysis.h"

namespace tile {

/// How a tile of some type lies in registers. A scalar has rank 0.
struct Spread {
  Spread(Layout layout, Shape shape);

  /// The register at `at`, unless that is beyond the tile in every thread.
  std::optional<unsigned> find(Shape at) const;

  Layout layout;
  Coordinates shape;
  llvm::SmallVector<unsigned> live;
};

/// An integer or an address as `base + constant + sum(factor * multiple)`,
/// where the base is common to many registers and the factors to all threads.
struct Linear {
  mlir::Value base;
  int64_t constant = 0;
  llvm::SmallVector<std::pair<mlir::Value, int64_t>, 2> terms = {};
};

class Thread : public Emitter {
  using Value = mlir::Value;

public:
  using Maker = std::function<Value(unsigned reg)>;

  Thread(mlir::func::FuncOp kernel, mlir::LLVM::LLVMFuncOp function);

  const Spread &spreadOf(Value value);
  /// A register of a tile, or a scalar. What is beyond the tile is zero.
  Value get(Value value, unsigned reg = 0);
  /// All registers by their numbers, with null for those beyond the tile.
  Values getAll(Value value);
  /// A shared tile of a ring has its slot as a second register.
  Value getSlot(Value tile) { return tiles.at(tile)->values[1]; }
  void set(Value value, Values registers);
  /// Each register will be made here, but only if it is asked for.
  void setLazily(Value value, Maker make);
  /// The registers of several values in a row, with 16-bit ones in pairs.
  Values flatten(mlir::ValueRange values);
  /// Like `flatten`, but the registers hold anything.
  Values flatJunk(Value like);
  void unflatten(mlir::ValueRange values, mlir::ValueRange flat);
  llvm::SmallVector<mlir::Type> flatTypes(mlir::ValueRange values);

  /// Runs `emit` where a lazy value is defined.
  void atDefinition(Value value, llvm::function_ref<void()> emit);

  Value threadId();
  /// In a form that the assembler knows to be the same for a whole warp.
  Value warpId();
  /// Adds, or combines by exclusive or, `weights[i]` for each set bit i of
  /// `id`.
  Value weigh(Value id, llvm::ArrayRef<int64_t> weights, bool isXor = false);
  /// This thread's part of a coordinate.
  Value coordinate(const Layout &layout, unsigned axis);
  /// Whether a register of this thread lies within `shape`; null if always.
  Value isWithin(const Layout &layout, Shape at, Shape shape);
  Value isWithin(const Spread &spread, unsigned reg);
  /// Whether this is the first of the threads that hold copies, or the one
  /// whose number has the bits of `owner`; null if always.
  Value isOwner(const Layout &layout, unsigned owner = 0);
  /// One lane of the warp, always the same.
  Value elect();
  /// Among the kernel's own warps.
  void barrier();
  Value sharedAddress(mlir::Operation *owner,
                      llvm::StringRef offset = attr::kOffset);
  /// Declares `name` if need be.
  Value call(llvm::StringRef name, mlir::Type result,
             mlir::ValueRange arguments);
  /// The file, line and column of an op, as debug information.
  mlir::Location sourceOf(mlir::Operation *op);

  /// Lowers all but the terminator.
  void lowerBlock(mlir::Block &block);
  void fail(mlir::Operation *op, const llvm::Twine &message);

  mlir::func::FuncOp kernel;
  TargetInfo target;
  unsigned warps;
  /// Whether the block shares its loads with another.
  bool isPaired;
  bool hasFailed = false;
  IndexAnalysis indices;
  llvm::DenseMap<std::pair<Value, unsigned>, Linear> linears;
  /// For some divisions, the largest u32 over the magnitude of the divisor.
  llvm::DenseMap<mlir::Operation *, Value> reciprocals;
  /// For each wgmma, the registers of A that it reads until its wait.
  llvm::DenseMap<mlir::Operation *, Values> fragments;

private:
  struct Registers {
    Values values;
    Maker make;
    mlir::Operation *mark = nullptr;
  };

  llvm::DenseMap<mlir::Type, std::unique_ptr<Spread>> spreads;
  llvm::DenseMap<Value, std::unique_ptr<Registers>> tiles;
  Value cachedThreadId, cachedWarpId, sharedBase;
};

} // namespace tile

#endif // TILE_CONVERSION_THREAD_H
