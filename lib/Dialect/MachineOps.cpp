// The generated definitions of the ops in MachineOps.td, and kinds of ops.

#include "tile/Dialect/MachineOps.h"

using namespace mlir;
using namespace tile;

#define GET_OP_CLASSES
#include "tile/Dialect/MachineOps.cpp.inc"

void TileDialect::registerMachineOps() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/MachineOps.cpp.inc"
      >();
}

SharedType tile::getBufferType(RingOp ring, unsigned buffer) {
  return cast<SharedType>(cast<TypeAttr>(ring.getBuffers()[buffer]).getValue());
}

unsigned tile::getSpan(ViewStoreOp store) {
  return getSpan(store.getMap().getDefiningOp<TensorMapOp>());
}

unsigned tile::getSpan(TensorMapOp map) {
  return map.getBox()[0] *
         getElementBytes(map.getBase().getType().getPointee());
}

bool tile::contains(Operation *root, function_ref<bool(Operation *)> test) {
  auto visit = [&](Operation *op) { return WalkResult(failure(test(op))); };
  return root->walk(visit).wasInterrupted();
}

bool tile::isBarrier(Operation *op) {
  if (isa<RingAcquireOp, RingWaitOp, RingReleaseOp>(op))
    return !op->getOperand(0).getDefiningOp<RingOp>().getRoles();
  return isa<BarrierOp>(op);
}

bool tile::isWgmma(Operation *op) {
  auto mma = dyn_cast_if_present<MmaOp>(op);
  return mma && mma.getUnit() == DotUnit::WGMMA;
}

bool tile::isElementwise(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() || isa<MaskOp>(op);
}

bool tile::isRearrangement(Operation *op) {
  return isa<BroadcastOp, ReshapeOp, TransposeOp, PadOp, ExtractSliceOp>(op);
}
