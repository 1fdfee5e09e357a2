#include "tile/Frontend/Frontend.h"

#include "DeclareKernel.h"
#include "Interpreter/Interpreter.h"
#include "LowerKernel.h"
#include "Names/Module.h"

#include "mlir/IR/BuiltinOps.h"

namespace tile {

using namespace frontend;

struct Program::Impl {
  explicit Impl(SourceOptions options) : sources(std::move(options)) {}

  Sources sources;
  std::vector<KernelDeclaration> kernels;
  /// The kernels of a file, by name.
  llvm::StringMap<Function> functions;
  /// Else the live function, whose names are looked up afresh each time.
  std::optional<FunctionSource> live;

  /// Starts work on a kernel.
  Expected<Function> open(const KernelDeclaration &kernel) {
    sources.budget.startKernel();
    if (live)
      return sources.adopt(*live);
    if (auto found = functions.find(kernel.name); found != functions.end())
      return found->second;
    return fail("this program has no kernel '{}'", kernel.name);
  }
};

Program::Program(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Program::Program(Program &&) noexcept = default;
Program &Program::operator=(Program &&) noexcept = default;
Program::~Program() = default;

Expected<Program> Program::fromSource(StringRef text, StringRef path,
                                      SourceOptions options) {
  auto impl = std::make_unique<Impl>(std::move(options));
  Expected<Module &> module = impl->sources.addModule(text, path);
  if (!module)
    return module.takeError();

  // Kernels inside host functions may share a name; later ones are numbered.
  std::vector<std::pair<std::string, Function>> found;
  llvm::StringMap<unsigned> uses;
  module->contents->forEachKernel(
      [&](StringRef name, const Function &function) {
        std::string unique = name.str();
        while (unsigned earlier = uses[unique]++)
          unique += "_" + std::to_string(earlier + 1);
        found.emplace_back(unique, function);
      });
  std::ranges::sort(found, {}, [](const auto &kernel) {
    return std::tie(kernel.second.definition->begin, kernel.first);
  });
  for (auto &[name, function] : found) {
    impl->kernels.push_back(TRY(declareKernel(impl->sources, name, function)));
    impl->functions.try_emplace(name, std::move(function));
  }
  if (impl->sources.budget.spent() > limits::listingSteps)
    return fail("finding the kernels of '{}' takes over {} steps; simplify its "
                "module-level conditions and decorators",
                path, limits::listingSteps);
  return Program(std::move(impl));
}

Expected<Program> Program::fromFunction(FunctionSource function) {
  auto impl = std::make_unique<Impl>(SourceOptions());
  Function parsed = TRY(impl->sources.adopt(function));
  impl->kernels.push_back(
      TRY(declareKernel(impl->sources, parsed.definition->text, parsed)));
  impl->sources.forgetLiveObjects();
  impl->live = std::move(function);
  return Program(std::move(impl));
}

ArrayRef<KernelDeclaration> Program::kernels() const { return impl->kernels; }

Expected<const KernelDeclaration *> Program::find(StringRef name) const {
  StringRef path = impl->sources.files.front()->path;
  if (impl->kernels.empty())
    return fail("'{}' has no kernel; mark one with @kernel or @triton.jit",
                path);
  if (name.empty() && (impl->kernels.size() == 1 || !path.ends_with(".py")))
    return &impl->kernels.front();
  SmallVector<StringRef> names;
  for (const KernelDeclaration &kernel : impl->kernels)
    if (names.emplace_back(kernel.name) == name)
      return &kernel;
  if (name.empty())
    return fail("'{}' has several kernels; choose one with --kernel: {}", path,
                llvm::join(names, ", "));
  return fail("'{}' has no kernel '{}', only {}{}", path, name,
              llvm::join(names, ", "), suggest(name, names));
}

Error Program::applyHeuristics(const KernelDeclaration &kernel,
                               std::map<std::string, Binding> &known) {
  return frontend::applyHeuristics(impl->sources, TRY(impl->open(kernel)),
                                   known);
}

Expected<LoweredKernel> Program::lower(const KernelDeclaration &kernel,
                                       ArrayRef<Binding> bindings,
                                       const LoweringOptions &options,
                                       mlir::ModuleOp module) {
  if (bindings.size() != kernel.parameters.size())
    return fail("'{}' has {} parameters, but is given {}", kernel.name,
                kernel.parameters.size(), bindings.size());
  Sources &sources = impl->sources;
  Function function = TRY(impl->open(kernel));
  Expected<LoweredKernel> lowered =
      lowerKernel(sources, function, kernel, bindings, options, module);
  sources.forgetLiveObjects();
  return lowered;
}

std::vector<Program::File> Program::files() const {
  std::vector<File> files;
  for (const auto &file : impl->sources.files)
    files.push_back({file->path, file->firstLine ? StringRef() : file->text});
  return files;
}

static Expected<Value> evaluateText(Sources &sources, StringRef text) {
  Expected<Module &> module = sources.addModule(text.trim(), "");
  if (!module)
    return module.takeError();
  const SourceFile &file = *sources.files.front();
  if (file.root->children.size() != 1 || (*file.root)[0].kind >= Node::Block)
    return fail("this is not one expression");
  return evaluateConstant(sources, file, *module, (*file.root)[0]);
}

Expected<Constant> evaluateExpression(StringRef text, Defines names) {
  Sources sources({{}, std::move(names)});
  Expected<Value> value = evaluateText(sources, text);
  // The text is in no file, so an error has no place.
  if (!value)
    return llvm::handleErrors(value.takeError(), [](const SourceError &placed) {
      return fail("{}", placed.error.text);
    });
  if (std::optional<Constant> constant = toConstant(*value))
    return *constant;
  return fail("this gives {}, which is no constant", describe(*value));
}

std::vector<std::string> builtinNames() {
  Library library;
  std::vector<StringRef> names = library.names();
  llvm::sort(names);
  return {names.begin(), names.end()};
}

} // namespace tile
