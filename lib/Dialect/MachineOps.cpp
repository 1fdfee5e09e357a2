#include "tile/Dialect/MachineOps.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tile/Dialect/MmaLayouts.h"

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

//===--- The kernel and its machine ---------------------------------------===//

int64_t tile::getIntAttr(Operation *op, StringRef name, int64_t otherwise) {
  auto value =
      op ? dyn_cast_if_present<IntegerAttr>(op->getDiscardableAttr(name))
         : nullptr;
  return value ? value.getValue().trySExtValue().value_or(otherwise)
               : otherwise;
}

void tile::setIntAttr(Operation *op, StringRef name, int64_t value) {
  op->setDiscardableAttr(
      name, IntegerAttr::get(IntegerType::get(op->getContext(), 64), value));
}

func::FuncOp tile::getKernel(Operation *op) {
  auto kernel = dyn_cast<func::FuncOp>(op);
  return kernel ? kernel : op->getParentOfType<func::FuncOp>();
}

unsigned tile::getArch(Operation *op) {
  return getIntAttr(isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>(),
                    attr::kArch, 80);
}

unsigned tile::getNumWarps(Operation *op) {
  return getIntAttr(getKernel(op), attr::kNumWarps, 4);
}

unsigned tile::getNumThreads(func::FuncOp kernel) {
  unsigned warps = getNumWarps(kernel);
  // Only a whole warpgroup can hand its registers to the consumers, and one
  // consumer has no need of them.
  if (!kernel.getOps<RolesOp>().empty())
    warps += warps > kWarpgroupWarps ? kWarpgroupWarps : 1;
  return warps * kWarpSize;
}

unsigned tile::getConsumerRegisters(unsigned warps) {
  return warps <= kWarpgroupWarps       ? 255
         : warps == 2 * kWarpgroupWarps ? 232
                                        : 112;
}

unsigned tile::getNumStages(Operation *op) {
  while (op && !op->hasAttr(attr::kNumStages))
    op = op->getParentOp();
  return getIntAttr(op, attr::kNumStages, 3);
}

unsigned tile::getSharedLimit(Operation *op) {
  unsigned arch = getArch(op);
  return 1024 * (arch == 90 ? 227 : arch == 80 ? 163 : 99);
}

SharedType tile::getBufferType(RingOp ring, unsigned buffer) {
  return cast<SharedType>(cast<TypeAttr>(ring.getBuffers()[buffer]).getValue());
}

unsigned tile::getSpan(TensorMapOp map) {
  return map.getBox()[0] *
         getElementBytes(map.getBase().getType().getPointee());
}

//===--- Layouts ----------------------------------------------------------===//

Layout tile::getLayout(Value value) {
  if (auto tile = dyn_cast<RankedTensorType>(value.getType()))
    return cast<LayoutAttr>(tile.getEncoding()).getValue();
  unsigned warps = getNumWarps(value.getParentRegion()->getParentOp());
  return {0, {}, Bases(kLaneBits + bitsFor(warps))};
}

Type tile::withLayout(Type type, const Layout &layout) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? tile.cloneWithEncoding(
                    LayoutAttr::get(type.getContext(), layout))
              : type;
}

bool tile::isElementwise(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() || isa<MaskOp>(op);
}

bool tile::isView(Operation *op) {
  return isa<BroadcastOp, ReshapeOp, TransposeOp, PadOp, ExtractSliceOp>(op);
}

std::optional<Coordinates> tile::getBitSliceOffsets(ExtractSliceOp slice) {
  Coordinates offsets;
  int fixedBits = 0;
  for (auto [offset, stride, size, extent] : llvm::zip(
           slice.getOffsets(), slice.getStrides(), slice.getType().getShape(),
           slice.getSource().getType().getShape())) {
    int64_t start = getConstantIntValue(offset).value_or(-1);
    int64_t moving = ((int64_t{1} << bitsFor(size)) - 1) * stride;
    if (start < 0 || start + (size - 1) * stride >= extent ||
        (size > 1 && !llvm::isPowerOf2_64(stride)) || (start & moving))
      return std::nullopt;
    offsets.push_back(start);
    fixedBits += bitsFor(extent) - bitsFor(size);
  }
  // Each fixed bit doubles the registers that the source needs.
  return fixedBits <= 2 ? std::optional(offsets) : std::nullopt;
}

Layout tile::getOperandLayout(OpOperand &operand, const Layout &result) {
  Operation *op = operand.getOwner();
  Shape from = getShape(operand.get().getType());
  if (auto mma = dyn_cast<MmaOp>(op); mma && &operand == &mma.getAMutable())
    return getFragmentLayout(result, Side::A, mma.getDepth(),
                             getElementBytes(operand.get().getType()));
  if (!isView(op))
    return result;

  Shape to = getShape(op->getResult(0).getType());
  if (isa<ReshapeOp>(op))
    return result.reshaped(to, from);
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    SmallVector<int32_t> inverse(from.size());
    for (auto [axis, source] : llvm::enumerate(transpose.getOrder()))
      inverse[source] = static_cast<int32_t>(axis);
    return result.transposed(inverse);
  }
  auto slice = dyn_cast<ExtractSliceOp>(op);
  if (!slice)
    return result.clipped(from);
  Layout layout = result.clipped(to).mapped(result.rank, [&](Basis basis) {
    return Basis{basis.axis,
                 basis.bit + bitsFor(slice.getStrides()[basis.axis])};
  });
  layout.cover(from, axisOrder(layout.rank, layout.rank - 1));
  return layout;
}
