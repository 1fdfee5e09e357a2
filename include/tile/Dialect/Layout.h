// The algebra of register layouts.

#ifndef TILE_DIALECT_LAYOUT_H
#define TILE_DIALECT_LAYOUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>

namespace tile {

using Shape = llvm::ArrayRef<int64_t>;
using Coordinates = llvm::SmallVector<int64_t, 4>;

inline constexpr unsigned kLaneBits = 5;
inline constexpr unsigned kWarpSize = 32;

/// One bit of one axis's coordinate, or the zero vector.
struct Basis {
  int axis = -1;
  int bit = 0;

  bool isZero() const { return axis < 0; }
  int64_t step() const { return isZero() ? 0 : int64_t{1} << bit; }
  bool operator==(const Basis &) const = default;
};
using Bases = llvm::SmallVector<Basis, 10>;

/// Maps the bits of a register number and of a thread id to coordinates. No two
/// bases share a bit, so a coordinate is a thread's part plus a register's.
struct Layout {
  unsigned rank = 0;
  Bases registers;
  Bases threads; // five for the lane, then those of the warp

  bool operator==(const Layout &) const = default;

  /// Runs of `vector` elements and then lanes along `order[0]`; what lanes
  /// remain go along the following axes.
  static Layout blocked(Shape shape, llvm::ArrayRef<unsigned> order,
                        unsigned vector, unsigned warps);
  /// Gives to new registers every bit of `shape` that has no basis yet.
  void cover(Shape shape, llvm::ArrayRef<unsigned> order);

  unsigned numRegisters() const { return 1U << registers.size(); }
  llvm::ArrayRef<Basis> lanes() const;
  llvm::ArrayRef<Basis> warps() const;

  /// The coordinates of a register in thread 0.
  Coordinates coordinates(unsigned reg) const;
  /// The register that has the register bits of `at`.
  unsigned registerAt(Shape at) const;
  /// The registers that are in range in some thread.
  llvm::SmallVector<unsigned> liveRegisters(Shape shape) const;
  /// The bits of a coordinate that depend on the thread.
  int64_t threadMask(unsigned axis) const;
  /// The bits of a thread id that only tell copies apart.
  unsigned copyMask() const;
  /// How many consecutive elements along `axis` each thread holds.
  unsigned run(unsigned axis) const;
  /// One more than the largest coordinate that a live register reaches.
  int64_t reach(Shape shape, unsigned axis) const;

  /// Applies `move` to each nonzero basis and drops the registers that vanish.
  Layout mapped(unsigned newRank, llvm::function_ref<Basis(Basis)> move) const;
  /// Copies in place of the threads that lie wholly beyond `shape`.
  Layout clipped(Shape shape) const;
  /// Copies in place of all that runs along `axis`.
  Layout collapsed(unsigned axis) const;
  /// The layout left by a reduction along `axis`.
  Layout without(unsigned axis) const;
  Layout transposed(llvm::ArrayRef<int32_t> order) const;
  /// The layout in which a bit reshape moves no data.
  Layout reshaped(Shape from, Shape to) const;
};

llvm::hash_code hash_value(const Layout &layout); // NOLINT: LLVM's protocol

/// The bits that number `extent` elements.
int bitsFor(int64_t extent);
/// Whether a reshape only regroups the bits of coordinates.
bool isBitReshape(Shape from, Shape to);
/// All axes from the last to the first, but with `first` in front.
llvm::SmallVector<unsigned, 4> axisOrder(unsigned rank, unsigned first);

} // namespace tile

#endif // TILE_DIALECT_LAYOUT_H
