// Reads an access as a box within a strided array, as TMA needs it. For
// example:
//
//     address   a + (top + axis0) * s + (k + axis1)
//     mask      top + axis0 < M  and  k + axis1 < K
//     view      base a, extents [K, M], row stride s, box at [k, top]
//
// The tile's axes come first, and scalar terms of the address may add more. A
// mask's upper bounds become the array's extents, and the launcher checks that
// coordinates stay in range. It cannot if they come from memory, and the kernel
// then has three means:
//
//  - Along an axis that the mask bounds on both sides, the array's edges do
//    what the mask did, so the coordinate may be anything.
//  - Along a ragged axis, whose end only the kernel knows, the array is as long
//    as the tile. The box starts so far in that the masked part hangs over.
//  - Any other offset is spelled in two more axes, like a number in two digits.

#ifndef TILE_TRANSFORMS_STRIDEDVIEW_H
#define TILE_TRANSFORMS_STRIDEDVIEW_H

#include "../Common/LaunchBounds.h"
#include "tile/Analysis/Memory/Access.h"

namespace tile {

class StridedView {
public:
  /// `top` is where the launcher's arithmetic goes.
  StridedView(const Access &access, unsigned inner, IndexAnalysis &analysis,
              mlir::Operation *top)
      : access(access), inner(inner), analysis(analysis), bounds(top),
        b(access.op) {}

  /// Why the access is no view; empty if it is one.
  llvm::StringRef recover();
  /// Whether boxes may be wider than the tile, since the view ends where it
  /// does.
  bool endsWithTile() const { return axes[0].coordinate == 0; }

  /// Whether rows end at a multiple of 16 bytes. The copy engine stores no less
  /// than that, even across the view's edge.
  bool hasAlignedEnds() const;

  /// The scalars of its coordinates that the host knows nothing about.
  llvm::SmallVector<mlir::Value> getUnboundedScalars();

  struct Box {
    mlir::Value map;
    llvm::SmallVector<mlir::Value> coordinates;
  };
  /// Writes the tensor map, its conditions, and this access's coordinates.
  Box build(int32_t columns, int32_t rows);

private:
  struct Axis {
    Polynomial stride; // in bytes
    int64_t size = 1;
    Polynomial coordinate;
    /// The mask keeps `coordinate + index` below each of these.
    llvm::SmallVector<Polynomial, 1> extents = {};
    /// The comparisons that those come from.
    llvm::SmallVector<AtomId, 1> ends = {};
    /// It also keeps each of these, plus the index, from being negative.
    llvm::SmallVector<Polynomial, 1> floors = {};
    /// What it compares, at the first index, and the least width of that.
    llvm::SmallVector<Polynomial, 4> compared = {};
    unsigned bits = 64;
    /// Whether a term of the coordinate is subtracted.
    bool descends = false;
    /// Whether the host cannot bound the coordinate, so that the kernel must.
    bool isClamped = false;
    /// Whether `ends` give no extent that the host can compute.
    bool isRagged = false;

    /// Whether the mask does at both ends what the view's edges do.
    bool isTwoSided() const {
      return !extents.empty() && llvm::is_contained(floors, coordinate);
    }
  };
  using Condition = LaunchBounds::Condition;

  bool isDynamic(AtomId id);
  Polynomial dynamicPart(const Polynomial &form);
  Polynomial unguarded(const Polynomial &form);
  Polynomial unplaced() const;
  std::pair<Axis *, bool> findAxis(const Polynomial &excess);
  bool readBound(AtomId id);
  bool readMask();
  bool isAligned(const Polynomial &bytes) const;
  bool areScalars(const Polynomial &form) const;
  bool canBound(const Polynomial &form);
  void settleRaggedness(Axis &axis);
  llvm::StringRef checkRagged(const Axis &axis);
  bool isNeverCutBelow(const Axis &axis);
  llvm::StringRef checkBounds(Axis &axis);
  llvm::StringRef placeTerm(const Term &term);

  /// Where a box starts along one axis, and the part of that axis in the view.
  struct Placement {
    mlir::Value coordinate, start, extent;
  };
  Placement placeBounded(const Axis &axis);
  Placement placeClamped(const Axis &axis);
  mlir::Value countMasked(const Axis &axis);

  Access access;
  unsigned inner;
  IndexAnalysis &analysis;
  LaunchBounds bounds;
  TileBuilder b;
  Polynomial address;
  /// The indices along the first axes, which are the tile's own.
  llvm::SmallVector<AtomId, 2> axisAtoms;
  llvm::SmallVector<Axis, 5> axes;
  llvm::SmallVector<Condition> conditions;
  mlir::Value pointer;
  Polynomial baseOffset;
  /// The bytes by which the kernel moves the box, if no axes account for them.
  std::optional<Polynomial> freeOffset;
};

} // namespace tile

#endif // TILE_TRANSFORMS_STRIDEDVIEW_H
