// The generated definitions of the ops in Ops.td.

#include "tile/Dialect/Dialect.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "tile/Dialect/Ops.cpp.inc"

void tile::TileDialect::registerOps() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Ops.cpp.inc"
      >();
}

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

void tile::LoadOp::getEffects(Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  if (getIsVolatile())
    effects.emplace_back(MemoryEffects::Write::get());
}

void tile::AsmOp::getEffects(Effects &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}
