// Any text is either refused with an error or lowered to valid IR.

#include "tile/Frontend/Frontend.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"

using namespace tile;

static Binding anyBinding(const Parameter &parameter) {
  if (parameter.type)
    return *parameter.type;
  if (parameter.defaultValue || parameter.isConstant)
    return parameter.defaultValue.value_or(Integer(4));
  return ArgumentType{DType::I32, /*isPointer=*/parameter.name.size() != 1};
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  // The folder does not exist, so imports read nothing.
  llvm::Expected<Program> program =
      Program::fromSource({data, size}, "/nonexistent/fuzz.tile");
  if (!program) {
    llvm::toString(program.takeError());
    return 0;
  }
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  for (const KernelDeclaration &kernel : program->kernels().take_front(4)) {
    mlir::OwningOpRef module =
        mlir::ModuleOp::create(mlir::UnknownLoc::get(&context));
    std::vector<Binding> bindings;
    llvm::transform(kernel.parameters, std::back_inserter(bindings),
                    anyBinding);
    LoweringOptions options;
    options.checked = size % 2 == 0;
    llvm::toString(
        program->lower(kernel, bindings, options, *module).takeError());
    if (mlir::failed(mlir::verify(*module)))
      abort();
  }
  return 0;
}
