// The rules of the ops that passes introduce. Lowering relies on each of them.

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Dialect/MachineOps.h"
#include "tile/Dialect/MmaLayouts.h"

using namespace mlir;
using namespace tile;

static LogicalResult verifyFits(Operation *op, RankedTensorType part,
                                RankedTensorType whole) {
  if (part.getElementType() == whole.getElementType() &&
      llvm::equal(part.getShape(), whole.getShape(), std::less_equal<>()))
    return success();
  return op->emitOpError() << "cannot fit " << part << " into " << whole;
}

LogicalResult PadOp::verify() {
  return verifyFits(*this, getSource().getType(), getType());
}

LogicalResult ShareOp::verify() {
  return verifyFits(*this, getSource().getType(), getType().getTile());
}

LogicalResult UnshareOp::verify() {
  return verifyFits(*this, getType(), getSource().getType().getTile());
}

LogicalResult TakeOp::verify() {
  RankedTensorType source = getSource().getType().getTile();
  Type index = withElement(getType(), IntegerType::get(getContext(), 32));
  if (!llvm::equal(getIndices().getTypes(),
                   SmallVector<Type>(source.getRank(), index)) ||
      source.getElementType() != getElementTypeOrSelf(getType()))
    return emitOpError() << "needs " << source.getRank() << " indices of type "
                         << index << ", and gives " << source.getElementType();
  return success();
}

//===--- Products ---------------------------------------------------------===//

/// Whether each warp holds `shape` in the tensor cores' 16x8 fragments.
static bool isFragmented(const Layout &layout, Shape shape) {
  Layout warp = getMmaLayout(shape, 1, false);
  return layout.lanes() == warp.lanes() &&
         ArrayRef(layout.registers).take_front(2) ==
             ArrayRef(warp.registers).take_front(2);
}

static LogicalResult verifyOperand(MmaOp mma, Side side,
                                   RankedTensorType tile) {
  Coordinates shape =
      getOperandShape(mma.getType().getShape(), side, mma.getDepth());
  if (side == Side::A ? mma.getTransposeA() : mma.getTransposeB())
    std::swap(shape.back(), shape.end()[-2]);
  if (!llvm::equal(shape, tile.getShape(), std::less_equal<>()))
    return mma.emitOpError() << "reads [" << shape << "] from " << tile;

  Type element = tile.getElementType(), sum = mma.getType().getElementType();
  bool adds = sum.isInteger()
                  ? element.isInteger(8)
                  : sum.isF32() && isa<FloatType>(element) && !element.isF64();
  if (mma.getUnit() == DotUnit::FMA ? sum.isInteger() || element != sum : !adds)
    return mma.emitOpError()
           << "cannot add products of " << element << " into " << sum << " by "
           << stringifyDotUnit(mma.getUnit());
  return success();
}

LogicalResult MmaOp::verify() {
  auto shared = dyn_cast<SharedType>(getA().getType());
  RankedTensorType a =
      shared ? shared.getTile() : cast<RankedTensorType>(getA().getType());
  RankedTensorType b = getB().getType().getTile();
  const Layout &layout = getLayout().getValue();
  int64_t rank = getType().getRank();
  if (rank < 2 || rank > (getUnit() == DotUnit::WGMMA ? 2 : 3) ||
      layout.rank != rank)
    return emitOpError(
        "needs a result and a layout of one rank that its unit takes");
  if (failed(verifyOperand(*this, Side::A, a)) ||
      failed(verifyOperand(*this, Side::B, b)))
    return failure();
  unsigned bytes = getElementBytes(b);
  if (getElementBytes(a) != bytes)
    return emitOpError("needs operands of one width");
  if (!shared && (getUnit() == DotUnit::FMA || getTransposeA()))
    return emitOpError(
        "takes A from registers only untransposed, and for the tensor cores");
  if (getUnit() == DotUnit::FMA)
    return success();
  if (getDepth() * bytes % kMmaDepthBytes)
    return emitOpError() << "needs a depth of whole instructions, not "
                         << getDepth();
  if (!isFragmented(layout, getType().getShape()) ||
      (getUnit() == DotUnit::WGMMA && layout.warps().size() < 2))
    return emitOpError() << "needs the layout that "
                         << stringifyDotUnit(getUnit()) << " gives";
  if (getUnit() == DotUnit::WGMMA &&
      !(getResult().hasOneUse() && isa<MmaWaitOp>(*getResult().user_begin())))
    return emitOpError("is in flight, so its one user must be a tile.mma_wait");
  return success();
}

//===--- Views ------------------------------------------------------------===//

LogicalResult TensorMapOp::verify() {
  size_t rank = getBox().size();
  auto isSide = [](int32_t side) { return side >= 1 && side <= 256; };
  if (rank < 2 || rank > 5 || getExtents().size() != rank ||
      getStrides().size() + 1 != rank)
    return emitOpError(
        "needs 2 to 5 extents and box sides, and one stride fewer");
  if (!llvm::all_of(getBox(), isSide) ||
      !llvm::is_contained({32U, 64U, 128U}, getSpan(*this)))
    return emitOpError(
        "needs box sides of 1 to 256, and box rows of 32, 64 or 128 bytes");
  return success();
}

static LogicalResult verifyView(Operation *op, TensorMapOp map,
                                size_t coordinates, RankedTensorType tile) {
  Type element = map.getBase().getType().getPointee();
  if (coordinates != map.getBox().size() || tile.getRank() > 2 ||
      tile.getElementType() != element)
    return op->emitOpError()
           << "needs " << map.getBox().size()
           << " coordinates and a vector or a matrix of " << element;
  return success();
}

template <typename Op>
static LogicalResult verifyFetch(Op op, SharedType room) {
  auto map = op.getMap().template getDefiningOp<TensorMapOp>();
  if (failed(verifyView(op, map, op.getCoordinates().size(), room.getTile())))
    return failure();
  Shape shape = room.getTile().getShape();
  if (room.getSpan() != getSpan(map) ||
      op.getRows() > (shape.size() == 2 ? shape[1 - room.getInner()] : 1))
    return op.emitOpError()
           << "cannot put " << op.getRows() << " rows with a span of "
           << getSpan(map) << " into " << room;
  if (int64_t{op.getSparePanels()} * room.getSpan() >=
      shape[room.getInner()] * getElementBytes(room.getTile()))
    return op.emitOpError() << "leaves no panel of " << room << " to fill";
  return success();
}

LogicalResult ViewLoadOp::verify() {
  Operation *around = (*this)->getParentOp();
  while (isa_and_present<scf::ForOp, scf::IfOp>(around))
    around = around->getParentOp();
  if (!isa_and_present<func::FuncOp, RolesOp>(around))
    return emitOpError("must stand within scf.for and scf.if alone, which a "
                       "producer can repeat");
  return verifyFetch(*this, getType());
}

LogicalResult ViewStoreOp::verify() {
  RankedTensorType tile = getValue().getType();
  const Layout &layout = getLayout().getValue();
  if (failed(verifyView(*this, getMap().getDefiningOp<TensorMapOp>(),
                        getCoordinates().size(), tile)))
    return failure();
  if (tile.getRank() != 2 || layout.rank != 2 ||
      !isFragmented(layout, tile.getShape()))
    return emitOpError("needs the layout that wgmma gives");
  if (getAdds() && !tile.getElementType().isF32())
    return emitOpError("can add only f32");
  return success();
}

//===--- Rings ------------------------------------------------------------===//

template <typename Op>
static LogicalResult verifyBuffer(Op op) {
  size_t count = op.getRingOp().getBuffers().size();
  if (op.getBuffer() >= count)
    return op.emitOpError()
           << "has no buffer " << op.getBuffer() << " in a ring of " << count;
  return success();
}

LogicalResult RingCopyOp::verify() {
  auto tile = cast<RankedTensorType>(getPointeeType(getPtr().getType()));
  if ((getMask() && getMask().getType() != getBoolType(tile)) ||
      (getOther() && getOther().getType() != tile))
    return emitOpError() << "needs a mask and a fill that suit " << tile;
  if (failed(verifyBuffer(*this)))
    return failure();
  return verifyFits(*this, tile,
                    getBufferType(getRingOp(), getBuffer()).getTile());
}

LogicalResult RingFetchOp::verify() {
  if (failed(verifyBuffer(*this)))
    return failure();
  return verifyFetch(*this, getBufferType(getRingOp(), getBuffer()));
}

LogicalResult RingWaitOp::verify() {
  if (!llvm::equal(getResultTypes(),
                   getRingOp().getBuffers().getAsValueRange<TypeAttr>()))
    return emitOpError() << "gives the ring's buffers, which are "
                         << getRingOp().getBuffers();
  return success();
}
