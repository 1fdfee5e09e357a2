//===- RunPtx.cpp - Simulate any PTX, for the tests in test/ptx -----------===//
//
// Reads a launch as JSON from standard input, and writes what became of it.
// test/ptx/simulate.py is the other end.
//
//===----------------------------------------------------------------------===//

#include "tile/Simulator/Simulator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace tile;

static const ExitOnError check("run-ptx: ");

template <typename T>
static T field(const json::Value &object, StringLiteral name) {
  T value{};
  json::Path::Root root;
  if (!json::ObjectMapper(object, root).mapOptional(name, value))
    check(root.getError());
  return value;
}

static std::vector<uint32_t> narrowField(const json::Value &object,
                                         StringLiteral name) {
  auto wide = field<std::vector<uint64_t>>(object, name);
  return {wide.begin(), wide.end()};
}

static sim::Dim3 dimensions(const json::Value &object, StringLiteral name) {
  sim::Dim3 result = {1, 1, 1};
  copy(narrowField(object, name), result.begin());
  return result;
}

static const json::Array &list(const json::Value &object, StringRef name) {
  return *object.getAsObject()->getArray(name);
}

/// A parameter is plain bytes, a pointer into the memory, or a tensor map.
static Expected<std::string> encodeParameter(const json::Value &parameter,
                                             char *memory) {
  if (auto bytes = field<std::optional<std::string>>(parameter, "bytes"))
    return fromHex(*bytes);
  char *pointer = memory + field<uint64_t>(parameter, "offset");
  auto extents = field<std::vector<uint64_t>>(parameter, "extents");
  if (extents.empty())
    return std::string(reinterpret_cast<char *>(&pointer), sizeof pointer);
  Expected<sim::TensorMapBytes> map = sim::encodeTensorMap(
      {pointer, unsigned(field<int>(parameter, "element")), extents,
       field<std::vector<uint64_t>>(parameter, "strides"),
       narrowField(parameter, "box"),
       unsigned(field<int>(parameter, "swizzle"))});
  if (!map)
    return map.takeError();
  return toStringRef(*map).str();
}

static json::Object simulate(const json::Value &request, char *memory) {
  sim::Launch launch;
  launch.entry = field<std::string>(request, "entry");
  launch.grid = dimensions(request, "grid");
  launch.block = dimensions(request, "block");
  launch.dynamicSharedBytes = field<int>(request, "shared");
  if (!narrowField(request, "programs").empty())
    launch.programGrid = dimensions(request, "programs");
  for (const json::Value &buffer : list(request, "buffers"))
    launch.buffers.push_back({field<std::string>(buffer, "name"),
                              memory + field<uint64_t>(buffer, "offset"),
                              field<uint64_t>(buffer, "size"),
                              unsigned(field<int>(buffer, "element")),
                              field<std::vector<int64_t>>(buffer, "shape"),
                              field<bool>(buffer, "read_only")});
  std::vector<std::string> parameters;
  for (const json::Value &parameter : list(request, "parameters"))
    if (Error error = encodeParameter(parameter, memory)
                          .moveInto(parameters.emplace_back()))
      return json::Object{{"fault", toString(std::move(error))}};
  for (const std::string &parameter : parameters)
    launch.parameters.push_back(arrayRefFromStringRef(parameter));

  std::string output, report;
  raw_string_ostream outputStream(output), reportStream(report);
  sim::Options options;
  options.seed = field<uint64_t>(request, "seed");
  options.threads = field<int>(request, "threads");
  options.stepLimit = field<std::optional<uint64_t>>(request, "step_limit")
                          .value_or(options.stepLimit);
  options.report = field<bool>(request, "report");
  options.pictures = field<std::vector<std::string>>(request, "pictures");
  options.output = &outputStream;
  if (field<bool>(request, "cancel"))
    options.progress = [](uint64_t, uint64_t) { return false; };

  Expected<sim::Module> module =
      sim::Module::parse(field<std::string>(request, "ptx"));
  Expected<sim::Result> result =
      module ? module->launch(launch, options) : module.takeError();
  if (!result)
    return json::Object{{"fault", toString(result.takeError())},
                        {"output", output}};
  sim::printReport(result->report, reportStream);
  return json::Object{{"output", output},
                      {"steps", result->steps},
                      {"report", report},
                      {"pictures", result->pictures}};
}

int main() {
  json::Value request = check(json::parse(
      check(errorOrToExpected(MemoryBuffer::getSTDIN()))->getBuffer()));
  std::string contents = fromHex(field<std::string>(request, "memory"));
  BumpPtrAllocator allocator;
  auto *memory =
      static_cast<char *>(allocator.Allocate(contents.size(), Align(256)));
  copy(contents, memory);
  json::Object reply = simulate(request, memory);
  reply["memory"] = toHex(StringRef(memory, contents.size()));
  outs() << json::Value(std::move(reply));
}
