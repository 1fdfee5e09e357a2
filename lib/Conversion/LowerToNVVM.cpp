// The pass does not use MLIR's dialect conversion. It writes a new function for
// each entry, in one walk over the old one:
//
//  1. `declareEntry` makes the function, with its parameters and the attributes
//     that tell ptxas about its block.
//  2. A `Thread` maps each tile to the registers that one thread holds of it.
//     Many registers are made lazily, only when some op asks for them.
//  3. `lowerBlock` offers each op to the functions of Lowerings.h, one for each
//     family of ops, until one of them accepts it.
//  4. The old function is erased.

#include "Lowerings.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Analysis/Layout/Exchange.h"
#include "tile/Support/Occupancy.h"
#include "tile/Transforms/Passes.h"
#include "llvm/BinaryFormat/Dwarf.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_LOWERTONVVM
#include "tile/Transforms/Passes.h.inc"

constexpr unsigned kTensorMapBytes = 128, kTensorMapAlignment = 64;
/// More would take LLVM minutes and gigabytes. Library calls are inlined.
constexpr int64_t kMaxSteps = 1 << 19, kStepsPerCall = 64;

void Thread::lowerBlock(Block &block) {
  static constexpr std::array kLowerings = {
      lowerElementwise, lowerIndexOrRearrangement,
      lowerControlFlow, lowerGlobalAccess,
      lowerAtomic,      lowerSharedAccess,
      lowerCombining,   lowerMma,
      lowerWgmma,       lowerProgramId,
      lowerRing,        lowerRingCopy,
      lowerTensorCopy,  lowerRoles,
      lowerDebug,       lowerInlineAssembly,
      lowerMap};
  Location outer = getLoc();
  for (Operation &op : block) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      continue;
    setLoc(sourceOf(&op));
    if (llvm::any_of(kLowerings, [&](auto lower) { return lower(*this, &op); }))
      continue;
    fail(&op, "cannot be lowered to a thread's code");
    for (Value result : op.getResults())
      setLazily(result, [this, result](unsigned) {
        return zero(registerType(result.getType()));
      });
  }
  setLoc(outer);
}

/// Line directives are all the debug information that the PTX carries.
static Location describeSource(func::FuncOp kernel) {
  MLIRContext *context = kernel.getContext();
  auto place = kernel.getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return UnknownLoc::get(context);
  auto newId = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  auto file = LLVM::DIFileAttr::get(context, place.getFilename(), "");
  auto unit = LLVM::DICompileUnitAttr::get(
      newId(), llvm::dwarf::DW_LANG_C, file, StringAttr::get(context, "tilec"),
      true, LLVM::DIEmissionKind::DebugDirectivesOnly);
  auto scope = LLVM::DISubprogramAttr::get(
      context, newId(), unit, file, kernel.getSymNameAttr(), {}, file,
      place.getLine(), place.getLine(), LLVM::DISubprogramFlags::Definition,
      LLVM::DISubroutineTypeAttr::get(context, {}), {}, {});
  return FusedLoc::get(Location(place), scope, context);
}

static LLVM::LLVMFuncOp declareEntry(func::FuncOp kernel, size_t maps) {
  OpBuilder b(kernel);
  SmallVector<Type> types;
  for (Type type : kernel.getArgumentTypes())
    types.push_back(isa<FloatType>(type) && !type.isFloat(8)
                        ? type
                        : b.getIntegerType(8 * getElementBytes(type)));
  types.append(maps, LLVM::LLVMPointerType::get(b.getContext()));
  types.append(kernel->hasAttr(attr::kPersistent) ? 3 : 0, b.getI32Type());
  auto entry = LLVM::LLVMFuncOp::create(
      b, describeSource(kernel), kernel.getSymName(),
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(b.getContext()),
                                  types));
  using Names = NVVM::NVVMDialect;
  for (size_t i = kernel.getNumArguments(); i < kernel.getNumArguments() + maps;
       ++i) {
    entry.setArgAttr(i, LLVM::LLVMDialect::getByValAttrName(),
                     TypeAttr::get(LLVM::LLVMArrayType::get(b.getI8Type(),
                                                            kTensorMapBytes)));
    entry.setArgAttr(i, LLVM::LLVMDialect::getAlignAttrName(),
                     b.getI64IntegerAttr(kTensorMapAlignment));
    entry.setArgAttr(i, Names::getGridConstantAttrName(), b.getUnitAttr());
  }
  entry->setAttr(Names::getKernelFuncAttrName(), b.getUnitAttr());
  entry->setAttr(
      Names::getReqntidAttrName(),
      b.getDenseI32ArrayAttr(static_cast<int32_t>(getNumThreads(kernel))));
  if (unsigned blocks = findLeastBlocks(kernel))
    entry->setAttr(Names::getMinctasmAttrName(),
                   b.getI32IntegerAttr(static_cast<int32_t>(blocks)));
  if (kernel->hasAttr(attr::kPaired))
    entry->setAttr(Names::getClusterDimAttrName(),
                   b.getDenseI32ArrayAttr({2, 1, 1}));
  return entry;
}

/// Roughly the instructions that one thread needs for `op`.
static int64_t countSteps(Operation *op) {
  int64_t steps = 1;
  for (TypeRange types :
       {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types)
      if (auto tile = dyn_cast<RankedTensorType>(type))
        steps =
            std::max(steps, int64_t{1} << cast<LayoutAttr>(tile.getEncoding())
                                              .getValue()
                                              .registers.size());
  if (auto mma = dyn_cast<MmaOp>(op))
    return steps * (mma.getUnit() == DotUnit::FMA ? mma.getDepth()
                                                  : mma.getDepth() / 32 + 1);
  if (std::optional<Exchange> how =
          op->hasAttr(attr::kRound) ? getExchange(op) : std::nullopt)
    steps <<=
        llvm::popcount(how->inRound(how->to).copyMask() ^ how->to.copyMask());
  // Code on scalars is copied for each register.
  int64_t copies = isa<ReduceOp, MapOp>(op) ? steps
                   : isa<ScanOp>(op)        ? bitsFor(2 * steps) * steps
                                            : 1;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      steps += copies * countSteps(&inner);
  return isa<ExternOp, PrintOp>(op) ? kStepsPerCall * steps : steps;
}

/// ptxas would take all that it is offered, even if no block then fits.
static void limitRegisters(Thread &t, unsigned limit) {
  unsigned room = getMostRegisters(getNumThreads(t.kernel));
  t.function->setAttr(
      NVVM::NVVMDialect::getMaxnregAttrName(),
      t.getI32IntegerAttr(static_cast<int>(std::min(limit, room))));
}

static LogicalResult lowerKernel(func::FuncOp kernel, unsigned maxRegisters) {
  if (countSteps(kernel) > kMaxSteps)
    return emitError(kernel.getLoc())
           << "each thread of " << kernel.getSymName()
           << " would have more than " << kMaxSteps
           << " instructions; use smaller tiles or more warps, or unroll less";
  auto maps = llvm::to_vector(kernel.getOps<TensorMapOp>());
  Thread t(kernel, declareEntry(kernel, maps.size()));
  if (maxRegisters)
    limitRegisters(t, maxRegisters);
  ValueRange parameters = t.function.getArguments();
  for (auto [parameter, value] : llvm::zip(kernel.getArguments(), parameters))
    t.set(parameter,
          {parameter.getType().isInteger(1) ? t.compare(Compare::ne, value, 0)
                                            : value});
  for (auto [map, value] :
       llvm::zip(maps, parameters.drop_front(kernel.getNumArguments())))
    t.set(map, {LLVM::PtrToIntOp::create(t, t.i64(), value)});
  t.lowerBlock(kernel.front());
  LLVM::ReturnOp::create(t, ValueRange());
  t.eraseMarks();
  kernel.erase();
  return failure(t.hasFailed);
}

namespace {
struct LowerToNVVM : impl::LowerToNVVMBase<LowerToNVVM> {
  using Base::Base;

  void runOnOperation() override {
    for (auto kernel : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (failed(lowerKernel(kernel, maxRegisters)))
        return signalPassFailure();
  }
};
} // namespace
} // namespace tile
