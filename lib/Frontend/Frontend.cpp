#include "tile/Frontend/Frontend.h"

#include "Kernel.h"
#include "Limits.h"
#include "Names/Decorators.h"
#include "Names/FileScope.h"

#include "mlir/IR/BuiltinOps.h"

namespace tile {

using namespace frontend;

struct Program::Impl {
  explicit Impl(SourceOptions options) : session(std::move(options)) {}

  Session session;
  std::vector<KernelDeclaration> kernels;
  /// The kernels of a file, by name.
  llvm::StringMap<Function> functions;
  /// Else the live function, whose names are looked up afresh each time.
  std::optional<FunctionSource> live;

  /// Starts work on a kernel.
  Expected<Function> open(const KernelDeclaration &kernel) {
    session.allowSteps(limits::steps);
    if (live)
      return session.adopt(*live);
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
  Expected<Module &> module = impl->session.addModule(text, path);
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
    impl->kernels.push_back(TRY(declareKernel(impl->session, name, function)));
    impl->functions.try_emplace(name, std::move(function));
  }
  if (impl->session.steps > limits::listingSteps)
    return fail("finding the kernels of '{}' takes over {} steps; simplify its "
                "module-level conditions and decorators",
                path, limits::listingSteps);
  return Program(std::move(impl));
}

Expected<Program> Program::fromFunction(FunctionSource function) {
  auto impl = std::make_unique<Impl>(SourceOptions());
  Function parsed = TRY(impl->session.adopt(function));
  impl->kernels.push_back(
      TRY(declareKernel(impl->session, parsed.definition->text, parsed)));
  impl->session.forgetLiveObjects();
  impl->live = std::move(function);
  return Program(std::move(impl));
}

ArrayRef<KernelDeclaration> Program::kernels() const { return impl->kernels; }

Expected<const KernelDeclaration *> Program::find(StringRef name) const {
  StringRef path = impl->session.files.front()->path;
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
  return frontend::applyHeuristics(impl->session, TRY(impl->open(kernel)),
                                   known);
}

Expected<LoweredKernel> Program::lower(const KernelDeclaration &kernel,
                                       ArrayRef<Binding> bindings,
                                       const LoweringOptions &options,
                                       mlir::ModuleOp module) {
  if (bindings.size() != kernel.parameters.size())
    return fail("'{}' has {} parameters, but is given {}", kernel.name,
                kernel.parameters.size(), bindings.size());
  Session &session = impl->session;
  Function function = TRY(impl->open(kernel));
  Expected<LoweredKernel> lowered =
      lowerKernel(session, function, kernel, bindings, options, module);
  session.forgetLiveObjects();
  return lowered;
}

std::vector<Program::File> Program::files() const {
  std::vector<File> files;
  for (const auto &file : impl->session.files)
    files.push_back({file->path, file->text});
  return files;
}

std::vector<std::string> builtinNames() {
  Library library;
  std::vector<StringRef> names = library.names();
  llvm::sort(names);
  return {names.begin(), names.end()};
}

} // namespace tile
