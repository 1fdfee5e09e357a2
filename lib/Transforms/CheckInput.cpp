#include "tile/Transforms/Passes.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_CHECKINPUT
#include "tile/Transforms/Passes.h.inc"

static bool isScalar(Type type) {
  return isa<PointerType, Float8E4M3FNType, Float8E5M2Type, Float16Type,
             BFloat16Type, Float32Type, Float64Type>(type) ||
         (type.isSignlessInteger() &&
          llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                             type.getIntOrFloatBitWidth()));
}

static LogicalResult checkType(Value value) {
  auto tile = dyn_cast<RankedTensorType>(value.getType());
  if (tile ? isTile(tile) && !tile.getEncoding() &&
                 isScalar(tile.getElementType())
           : isScalar(value.getType()))
    return success();
  return emitError(value.getLoc())
         << "cannot lower a value of type " << value.getType()
         << "; use scalars, and tiles without layouts of up to "
         << kMaxTileElements << " elements";
}

static bool isFrontEndOp(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<IntegerAttr, FloatAttr, SplatElementsAttr>(constant.getValue());
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return !loop.getUnsignedCmp();
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) ||
         isa<scf::IfOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp,
             func::ReturnOp,
#define GET_OP_LIST
#include "tile/Dialect/Ops.cpp.inc"
             >(op);
}

static LogicalResult checkKernel(Operation &op) {
  auto kernel = dyn_cast<func::FuncOp>(op);
  if (!kernel || !kernel.getBody().hasOneBlock() ||
      kernel.getNumResults() != 0 ||
      !llvm::all_of(kernel.getArgumentTypes(), isScalar))
    return op.emitError(
        "a module holds only kernels: functions of one block that "
        "take scalars and return nothing");
  auto check = [](Operation *inner) -> WalkResult {
    if (!isFrontEndOp(inner))
      return inner->emitError()
             << "cannot lower " << inner->getName()
             << "; use the tile dialect's source ops, arith, math and scf";
    for (Value result : inner->getResults())
      if (failed(checkType(result)))
        return failure();
    return success();
  };
  return failure(
      kernel.getBody().walk<WalkOrder::PreOrder>(check).wasInterrupted());
}

LogicalResult requireLayouts(func::FuncOp kernel) {
  size_t threadBits = kLaneBits + bitsFor(getNumWarps(kernel));
  auto fits = [&](Type type) {
    auto tile = dyn_cast<RankedTensorType>(type);
    auto attribute =
        tile ? dyn_cast_if_present<LayoutAttr>(tile.getEncoding()) : nullptr;
    if (!attribute)
      return !tile;
    Layout covering = attribute.getValue();
    if (covering.rank != tile.getRank() ||
        covering.threads.size() != threadBits)
      return false;
    covering.cover(tile.getShape(), axisOrder(covering.rank, 0));
    return covering == attribute.getValue();
  };
  DenseSet<Type> seen;
  auto check = [&](Operation *op) -> WalkResult {
    for (Type type :
         llvm::concat<Type>(SmallVector<Type>(op->getOperandTypes()),
                            SmallVector<Type>(op->getResultTypes())))
      if (seen.insert(type).second && !fits(type))
        return op->emitError()
               << type
               << " has no layout that fits it and its kernel's "
                  "warps; run --tile-assign-layouts first";
    return success();
  };
  if (!kernel.getBody().hasOneBlock())
    return kernel.emitError("a kernel has one block");
  return failure(kernel.walk(check).wasInterrupted());
}

namespace {
struct CheckInput : impl::CheckInputBase<CheckInput> {
  void runOnOperation() override {
    for (Operation &op : getOperation())
      if (failed(checkKernel(op)))
        return signalPassFailure();
  }
};
} // namespace
} // namespace tile
