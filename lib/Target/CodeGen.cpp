#include "CodeGen.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace tile {

/// Beyond this many instructions the code generator's optimisations, several of
/// which are quadratic, are left to ptxas.
constexpr unsigned kMaxOptimizedSize = 1 << 15;

std::unique_ptr<TargetMachine> makeMachine(unsigned arch) {
  static const Triple kTriple("nvptx64-nvidia-cuda");
  static const Target *const kTarget = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string problem;
    return TargetRegistry::lookupTarget(kTriple, problem);
  }();
  TargetOptions options;
  // Fusing is decided on tiles, so that ptxas and the simulator agree.
  options.AllowFPOpFusion = FPOpFusion::Strict;
  // PTX 8.4 is the first with fp8 products on sm_89.
  return std::unique_ptr<TargetMachine>(kTarget->createTargetMachine(
      kTriple, "sm_" + std::to_string(arch) + (arch == 90 ? "a" : ""), "+ptx84",
      options, std::nullopt, std::nullopt, CodeGenOptLevel::Less));
}

namespace {
/// Leaves out the passes on addresses, which find none since accesses are
/// inline assembly, and the scheduler and the peephole pass, whose work ptxas
/// does. Several are quadratic.
struct CodeGenPasses : legacy::PassManager {
  void add(Pass *pass) override {
    const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
    if (info && is_contained({"separate-const-offset-from-gep", "slsr",
                              "nary-reassociate", "load-store-vectorizer",
                              "machine-scheduler", "peephole-opt"},
                             info->getPassArgument()))
      delete pass;
    else
      legacy::PassManager::add(pass);
  }
};
} // namespace

void generatePtx(Module &module, TargetMachine &machine,
                 raw_pwrite_stream &os) {
  if (any_of(module, [](Function &function) {
        return function.getInstructionCount() > kMaxOptimizedSize;
      }))
    machine.setOptLevel(CodeGenOptLevel::None);
  CodeGenPasses passes;
  machine.addPassesToEmitFile(passes, os, nullptr,
                              CodeGenFileType::AssemblyFile);
  passes.run(module);
}

} // namespace tile
