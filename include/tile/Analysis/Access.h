// What is known of one access to global memory.

#ifndef TILE_ANALYSIS_ACCESS_H
#define TILE_ANALYSIS_ACCESS_H

#include "tile/Analysis/IndexAnalysis.h"

namespace tile {

inline constexpr unsigned kVectorBytes = 16;

/// A load, a store, an atomic, or a copy into a ring.
struct Access {
  mlir::Operation *op = nullptr;
  mlir::Value ptr;
  mlir::Value mask;

  static std::optional<Access> of(mlir::Operation *op);
  unsigned elementBytes() const;
};

/// How the elements of an access can be grouped.
struct Vectors {
  /// The axis along which addresses lie closest.
  unsigned axis = 0;
  /// Aligned groups of this many elements are contiguous and aligned in memory.
  unsigned width = 1;
  /// Aligned groups of this many elements share their mask.
  unsigned maskRun = 1;
  /// Within a vector, the mask never turns true again.
  bool isPrefix = false;

  static Vectors find(const Access &access, IndexAnalysis &analysis);
  /// What `attachTo` left on an op, or single elements along the last axis.
  static Vectors attachedTo(const Access &access);
  void attachTo(mlir::Operation *op) const;
};

/// The parameter that a pointer or a tensor map comes from; null if unknown.
mlir::Value getRoot(mlir::Value pointer);
/// Whether `op`, or an op inside it, may write through `root` or orders
/// accesses through every pointer. A null root stands for any.
bool mayClobber(mlir::Operation *op, mlir::Value root);
/// Whether `op` itself orders accesses through every pointer.
bool isFence(mlir::Operation *op);

} // namespace tile

#endif // TILE_ANALYSIS_ACCESS_H
