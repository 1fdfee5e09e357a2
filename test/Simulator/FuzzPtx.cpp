//===- FuzzPtx.cpp - Feed libFuzzer's inputs to the simulator -------------===//
//
// Whatever parses is also launched, as `k(buffer, buffer)`. The files in
// Inputs/ are seeds of that form.
//
//===----------------------------------------------------------------------===//

#include "tile/Simulator/Simulator.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace tile;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Expected<sim::Module> module =
      sim::Module::parse({reinterpret_cast<const char *>(data), size});
  if (!module) {
    nulls() << toString(module.takeError());
    return 0;
  }

  constexpr int64_t side = 32;
  std::vector<uint32_t> x(side * side), y(side * side);
  void *pointers[] = {x.data(), y.data()};
  sim::Launch launch;
  launch.entry = "k";
  launch.grid = {2, 1, 1};
  launch.block = {128, 1, 1};
  launch.dynamicSharedBytes = 8192;
  for (void *const &pointer : pointers) {
    launch.parameters.emplace_back(reinterpret_cast<const uint8_t *>(&pointer),
                                   sizeof pointer);
    launch.buffers.push_back({pointer == x.data() ? "x" : "y",
                              pointer,
                              side * side * 4,
                              4,
                              {side, side}});
  }
  sim::Options options;
  options.stepLimit = 2000;
  options.threads = 1;
  options.output = &nulls();
  options.report = true;
  options.pictures = {"y"};
  if (Expected<sim::Result> result = module->launch(launch, options))
    sim::printReport(result->report, nulls());
  else
    nulls() << toString(result.takeError());
  return 0;
}
