// From the LLVM dialect to text.

#include "Libdevice.h"
#include "Optimize.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "tile/Dialect/MachineOps.h"
#include "tile/Target/Target.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace tile {

/// Beyond this many instructions the code generator's optimisations, several of
/// which are quadratic, are left to ptxas.
constexpr unsigned kMaxOptimizedSize = 1 << 15;

static std::unique_ptr<TargetMachine> makeMachine(unsigned arch) {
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
/// The code generator's own passes on addresses find none here, since accesses
/// are inline assembly, and some take time that grows faster than the code.
struct SkipAddressPasses : OptPassGate {
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef name, StringRef) const override {
    return !is_contained({"separate-const-offset-from-gep",
                          "speculative-execution", "slsr", "nary-reassociate",
                          "load-store-vectorizer", "machine-scheduler"},
                         name);
  }
};
} // namespace

/// Keeps the first error, where LLVM would end the process.
static void keepError(const DiagnosticInfo *diagnostic, void *context) {
  auto &message = *static_cast<std::string *>(context);
  if (diagnostic->getSeverity() != DS_Error || !message.empty())
    return;
  raw_string_ostream os(message);
  DiagnosticPrinterRawOStream printer(os);
  diagnostic->print(printer);
}

FailureOr<std::string> translate(mlir::ModuleOp module, Assembly assembly,
                                 function_ref<std::string()> findLibdevice) {
  SkipAddressPasses gate;
  LLVMContext context;
  context.setOptPassGate(gate);
  context.setDiscardValueNames(true);
  std::string problem;
  context.setDiagnosticHandlerCallBack(keepError, &problem);
  std::unique_ptr<Module> code = mlir::translateModuleToLLVMIR(
      module, context, "tile", /*disableVerification=*/true);
  if (!code)
    return failure();
  std::unique_ptr<TargetMachine> machine = makeMachine(getArch(module));
  code->setTargetTriple(machine->getTargetTriple());
  code->setDataLayout(machine->createDataLayout());
  mlir::Location place = module.getBody()->empty()
                             ? module.getLoc()
                             : module.getBody()->back().getLoc();
  if (Error error = linkLibdevice(*code, getArch(module), findLibdevice))
    return mlir::emitError(place, toString(std::move(error)));
  optimize(*code, *machine);
  if (llvm::any_of(*code, [](Function &function) {
        return function.getInstructionCount() > kMaxOptimizedSize;
      }))
    machine->setOptLevel(CodeGenOptLevel::None);

  SmallString<0> text;
  raw_svector_ostream os(text);
  if (assembly == Assembly::LLVM) {
    os << *code;
  } else {
    legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, os, nullptr,
                                 CodeGenFileType::AssemblyFile);
    passes.run(*code);
  }
  if (!problem.empty())
    return mlir::emitError(place, StringRef(problem).trim());
  return std::string(text);
}

} // namespace tile
