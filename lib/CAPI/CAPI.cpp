#include "tile/CAPI/tilec.h"

#include "tile/Driver/Compile.h"
#include "tile/Runtime/Kernel.h"

#include "llvm/Support/FormatVariadic.h"

#include <deque>

using namespace llvm;
using namespace tile;

struct tilec_error {
  Failure failure;
};

struct tilec_module {
  std::string ptx, json, messages;
  std::deque<Kernel> kernels;
};

static_assert(TILEC_ERROR_FAULT == static_cast<int>(ErrorKind::Fault));

static tilec_error *toC(Error error) {
  return error ? new tilec_error{takeFailure(std::move(error))} : nullptr;
}

const char *tilec_version() {
  static const std::string version = getBuildId();
  return version.c_str();
}

tilec_error_kind tilec_error_get_kind(const tilec_error *error) {
  return static_cast<tilec_error_kind>(error->failure.kind);
}

const char *tilec_error_get_message(const tilec_error *error) {
  return error->failure.text.c_str();
}

void tilec_error_destroy(tilec_error *error) { delete error; }

static Expected<Compilation> compileFile(const char *source, const char *path,
                                         ArrayRef<tilec_option> flags) {
  CompileOptions options;
  for (auto [name, value] : flags)
    if (Error error = setOption(options, name, value))
      return error;
  if (source)
    return compile(source, path ? path : "<source>", options);
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  return compile((*file)->getBuffer(), path, options);
}

tilec_error *tilec_compile(const char *source, const char *path,
                           const tilec_option *options, size_t optionCount,
                           tilec_module **module) {
  if (!module || (!source && !path))
    return toC(fail("tilec_compile needs a source or a path, and a module"));
  *module = nullptr;
  Expected<Compilation> compilation =
      compileFile(source, path, {options, optionCount});
  if (!compilation)
    return toC(compilation.takeError());
  *module =
      new tilec_module{compilation->text,
                       formatv("{0:2}\n", toJSON(compilation->description)),
                       compilation->getMessages(),
                       {}};
  for (const KernelDescription &kernel : compilation->description.kernels)
    (*module)->kernels.emplace_back(kernel, (*module)->ptx);
  return nullptr;
}

void tilec_module_destroy(tilec_module *module) { delete module; }

const char *tilec_module_get_ptx(const tilec_module *module) {
  return module->ptx.c_str();
}

const char *tilec_module_get_json(const tilec_module *module) {
  return module->json.c_str();
}

const char *tilec_module_get_messages(const tilec_module *module) {
  return module->messages.c_str();
}

using Launcher =
    function_ref<Expected<bool>(const Kernel &, ArrayRef<Argument>, Grid)>;

static Error call(const tilec_module *module, StringRef name,
                  const int64_t *extents, ArrayRef<void *> pointers,
                  Launcher launch) {
  if (!module)
    return fail("the module is null");
  auto kernel = find_if(module->kernels, [&](const Kernel &kernel) {
    return kernel.getDescription().name == name;
  });
  if (kernel == module->kernels.end())
    return fail("the module has no kernel '" + name + "'");
  const auto &parameters = kernel->getDescription().parameters;
  if (pointers.size() != parameters.size() || is_contained(pointers, nullptr))
    return fail("'" + name + "' takes pointers to " + Twine(parameters.size()) +
                " arguments");
  SmallVector<Argument, 64> arguments;
  for (auto [pointer, parameter] : zip(pointers, parameters))
    std::memcpy(&arguments.emplace_back(0), pointer, parameter.getBytes());
  std::optional<Grid> grid = extents ? Grid{extents[0], extents[1], extents[2]}
                                     : kernel->getGrid(arguments);
  if (!grid)
    return fail("'" + name + "' declares no grid, so pass one");
  Expected<bool> hasEntry = launch(*kernel, arguments, *grid);
  if (hasEntry && !*hasEntry)
    return fail("no entry of '" + name + "' suits these arguments");
  return hasEntry.takeError();
}

tilec_error *tilec_launch(const tilec_module *module, const char *kernel,
                          const int64_t *grid, void *const *arguments,
                          size_t argumentCount, void *stream) {
  return toC(call(module, kernel, grid, {arguments, argumentCount},
                  [&](const Kernel &kernel, auto values, Grid programs) {
                    return kernel.launch(values, programs, stream);
                  }));
}

tilec_error *tilec_simulate(const tilec_module *module, const char *kernel,
                            const int64_t *grid, void *const *arguments,
                            size_t argumentCount, const size_t *sizes) {
  auto simulate = [&](const Kernel &kernel, ArrayRef<Argument> values,
                      Grid programs) -> Expected<bool> {
    std::vector<sim::Buffer> buffers;
    for (auto [i, parameter] : enumerate(kernel.getDescription().parameters))
      if (parameter.isPointer)
        buffers.push_back({parameter.name,
                           reinterpret_cast<void *>(values[i]),
                           sizes ? sizes[i] : 0,
                           info(parameter.type).bytes,
                           {}});
    auto result = kernel.simulate(values, programs, std::move(buffers));
    if (!result)
      return result.takeError();
    return result->has_value();
  };
  return toC(call(module, kernel, grid, {arguments, argumentCount}, simulate));
}
