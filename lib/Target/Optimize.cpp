#include "Optimize.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;

namespace tile {

/// Says of each call what the LLVM dialect cannot.
static void describeCalls(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallInst>(&instruction);
    if (!call || !call->isInlineAsm())
      continue;
    call->setDoesNotThrow();
    if (cast<InlineAsm>(call->getCalledOperand())->hasSideEffects()) {
      call->setConvergent();
    } else {
      call->setDoesNotAccessMemory();
      call->addFnAttr(Attribute::WillReturn);
    }
  }
}

/// Lowering has already unrolled, vectorised and shared what O3 would, and
/// ptxas schedules.
void optimize(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  FunctionPassManager tidy;
  tidy.addPass(SROAPass(SROAOptions::ModifyCFG));
  tidy.addPass(EarlyCSEPass());
  tidy.addPass(InstCombinePass());
  tidy.addPass(SimplifyCFGPass());
  tidy.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                               /*UseMemorySSA=*/true));
  ModulePassManager passes;
  passes.addPass(createModuleToFunctionPassAdaptor(std::move(tidy)));
  // Library functions are tidied once, and only then copied for each element.
  passes.addPass(AlwaysInlinerPass(/*InsertLifetime=*/false));
  passes.addPass(GlobalDCEPass());
  for (Function &function : module)
    describeCalls(function);
  passes.run(module, modules);
}

} // namespace tile
