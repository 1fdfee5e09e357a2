// The order of the passes.

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"
#include "tile/Target/Target.h"
#include "tile/Transforms/Passes.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_REGISTRATION
#include "tile/Transforms/Passes.h.inc"

void registerDialects(DialectRegistry &registry) {
  registry.insert<TileDialect, arith::ArithDialect, func::FuncDialect,
                  math::MathDialect, scf::SCFDialect, LLVM::LLVMDialect,
                  NVVM::NVVMDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

void registerPasses() {
  registerTilePasses();
  registerCanonicalizer();
  registerCSE();
  registerLoopInvariantCodeMotion();
  PassPipelineRegistration<>(
      "tile-to-nvvm", "Run all passes from the tile dialect to NVVM",
      [](OpPassManager &passes) { buildLoweringPipeline(passes, {}); });
}

void buildLoweringPipeline(OpPassManager &passes,
                           const PipelineOptions &options) {
  bool remarks = options.remarks;
  auto onKernels = [&](auto... each) {
    OpPassManager &kernels = passes.nest<func::FuncOp>();
    (kernels.addPass(std::move(each)), ...);
  };
  passes.addPass(createCheckInput());
  onKernels(createDropHints(), createAddChecks(), createCanonicalize(),
            createLoopInvariantCodeMotionPass(), createRaiseRowLoops({remarks}),
            createCloseForms(), createUnrollLoops({remarks}),
            createCanonicalize(), createExpandSlices(), createCSEPass(),
            createFuseArithmetic());
  passes.addPass(createSpecialize({options.entries}));
  onKernels(createPlanResources({remarks, options.maxRegisters}),
            createSelectMma({remarks}), createLoopInvariantCodeMotionPass(),
            createCSEPass(), createStageLoads());
  passes.addPass(createRecoverViews({remarks, options.maxRegisters}));
  onKernels(createPersist({remarks}), createOrderPrograms({remarks}),
            createScheduleLoops({remarks}), createExpandSchedules(),
            createSplitRoles(), createBatchLoads(), createVectorize(),
            createAssignLayouts({remarks}),
            createAllocateShared({remarks, options.maxRegisters}),
            createInsertBarriers({remarks}));
  passes.addPass(createDescribeLaunch());
  passes.addPass(createLowerToNVVM({options.maxRegisters}));
}

FailureOr<LaunchDescription> getLaunchDescription(ModuleOp module) {
  auto text = module->getAttrOfType<StringAttr>(attr::kLaunch);
  if (!text)
    return emitError(
        module.getLoc(),
        "the module has no launch description; run --tile-describe-launch");
  llvm::Expected<LaunchDescription> description =
      llvm::json::parse<LaunchDescription>(text.getValue());
  if (!description)
    return emitError(module.getLoc(), "cannot read the launch description: ")
           << toString(description.takeError());
  return std::move(*description);
}

} // namespace tile
