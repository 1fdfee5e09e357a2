// Loads a kernel, and launches the entry that suits a call on the GPU or in the
// simulator.

#include "tile/Runtime/Kernel.h"

#include "CudaApi.h"
#include "HostSteps.h"

#include <atomic>
#include <mutex>

using namespace llvm;

namespace tile {

using cuda::api;
using cuda::check;
using cuda::Status;

namespace {

struct alignas(64) TensorMap {
  sim::TensorMapBytes bytes;
};

} // namespace

static bool isEmpty(const Grid &grid) { return is_contained(grid, 0); }

static Error checkCall(const KernelDescription &kernel,
                       ArrayRef<Argument> arguments, const Grid &grid) {
  if (arguments.size() != kernel.parameters.size())
    return fail("'" + kernel.name + "' takes " +
                Twine(kernel.parameters.size()) + " arguments, not " +
                Twine(arguments.size()));
  constexpr Grid kLimits = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  for (unsigned axis = 0; axis < 3; ++axis)
    if (grid[axis] < 0 || grid[axis] > kLimits[axis])
      return fail("the grid of '" + kernel.name + "' has " + Twine(grid[axis]) +
                  " programs along axis " + Twine(axis) +
                  ", where a GPU takes 0 to " + Twine(kLimits[axis]));
  return Error::success();
}

static sim::Dim3 narrow(const Grid &grid) {
  return {static_cast<uint32_t>(grid[0]), static_cast<uint32_t>(grid[1]),
          static_cast<uint32_t>(grid[2])};
}

/// The blocks to launch where there is room for `resident` of them at once.
static sim::Dim3 getBlocks(const EntryDescription &entry, const Grid &grid,
                           int64_t resident) {
  if (!entry.persistent)
    return narrow(grid);
  // The fewest blocks that need no more rounds: each round then works on the
  // same number of neighbouring programs, which share what they load.
  int64_t cluster = entry.cluster;
  int64_t work = divideCeilSigned(grid[0] * grid[1] * grid[2], cluster);
  int64_t rounds =
      divideCeilSigned(work, std::max<int64_t>(resident / cluster, 1));
  return narrow({divideCeilSigned(work, rounds) * cluster, 1, 1});
}

//===--- Loading ----------------------------------------------------------===//

/// The kernel in one context.
struct Kernel::Loaded {
  struct Entry {
    cuda::Function function = nullptr;
    int residentBlocks = 0;
  };
  unsigned long long context = 0;
  std::vector<Entry> entries;
  std::unique_ptr<const Loaded> next;
};

/// A list that only grows at its head, so that launches read it with no lock.
struct Kernel::Cache {
  ~Cache() { delete head.load(); }

  const Loaded *find(unsigned long long context) const {
    const Loaded *loaded = head.load(std::memory_order_acquire);
    while (loaded && loaded->context != context)
      loaded = loaded->next.get();
    return loaded;
  }

  std::atomic<const Loaded *> head = nullptr;
  std::mutex loading;
  std::optional<sim::Module> simulated;
};

Kernel::Kernel(KernelDescription description, std::string ptx,
               std::string cubin)
    : description(std::move(description)),
      gridSteps(getGridSteps(this->description)),
      entrySteps(getEntrySteps(this->description)), ptx(std::move(ptx)),
      cubin(std::move(cubin)), cache(std::make_unique<Cache>()) {}

Kernel::~Kernel() = default;

static Expected<cuda::Module> loadModule(const std::string &cubin,
                                         const std::string &ptx) {
  constexpr int kErrorLog = 5, kErrorLogBytes = 6;
  cuda::Module module = nullptr;
  // A cubin does not suit a newer GPU or an older driver; the PTX still may.
  if (!cubin.empty() &&
      api().cuModuleLoadDataEx(&module, cubin.data(), 0, nullptr, nullptr) ==
          Status::Success)
    return module;
  std::array<char, 1024> log = {};
  std::array options = {kErrorLog, kErrorLogBytes};
  std::array<void *, 2> values = {log.data(),
                                  reinterpret_cast<void *>(log.size() - 1)};
  Status status = api().cuModuleLoadDataEx(&module, ptx.c_str(), options.size(),
                                           options.data(), values.data());
  if (Error error = check(status, "load the kernel"))
    return fail(toString(std::move(error)) + (log[0] ? "\n" : "") + log.data(),
                ErrorKind::Device);
  return module;
}

static Error reserveShared(cuda::Function function,
                           const EntryDescription &entry) {
  Expected<int> limit = getAttribute(cuda::DeviceAttribute::MaxSharedBytes);
  if (!limit)
    return limit.takeError();
  int bytes = static_cast<int>(entry.sharedBytes);
  if (bytes > *limit)
    return fail("out of shared memory: '" + entry.name + "' needs " +
                    Twine(bytes) + " bytes, and this GPU has " + Twine(*limit),
                ErrorKind::OutOfResources);
  return check(
      api().cuFuncSetAttribute(
          function, cuda::FunctionAttribute::MaxDynamicSharedBytes, bytes),
      "reserve shared memory");
}

static Expected<int> countResidentBlocks(cuda::Function function,
                                         const EntryDescription &entry) {
  int count = 0;
  if (entry.cluster > 1) {
    cuda::LaunchConfig config = {
        {entry.cluster, 1, 1}, {entry.threads, 1, 1}, entry.sharedBytes};
    if (Error error =
            check(api().cuOccupancyMaxActiveClusters(&count, function, &config),
                  "size the grid"))
      return error;
    return count * entry.cluster;
  }
  Expected<int> units = getAttribute(cuda::DeviceAttribute::Multiprocessors);
  if (!units)
    return units;
  if (Error error = check(api().cuOccupancyMaxActiveBlocksPerMultiprocessor(
                              &count, function, static_cast<int>(entry.threads),
                              entry.sharedBytes),
                          "size the grid"))
    return error;
  return count * *units;
}

static Expected<unsigned long long> getContextId() {
  if (Error error = cuda::initialize())
    return error;
  unsigned long long id = 0;
  if (cuda::hasContext() && api().cuCtxGetId(nullptr, &id) == Status::Success)
    return id;
  if (Error error = cuda::useDevice(0))
    return error;
  if (Error error = check(api().cuCtxGetId(nullptr, &id), "use the GPU"))
    return error;
  return id;
}

Expected<const Kernel::Loaded *> Kernel::getLoaded() const {
  // A context's address may be used again once it is destroyed; its id is not.
  Expected<unsigned long long> context = getContextId();
  if (!context)
    return context.takeError();
  if (const Loaded *loaded = cache->find(*context))
    return loaded;
  std::scoped_lock lock(cache->loading);
  if (const Loaded *loaded = cache->find(*context))
    return loaded;

  Expected<cuda::Module> module = loadModule(cubin, ptx);
  if (!module)
    return module.takeError();
  auto loaded = std::make_unique<Loaded>();
  loaded->context = *context;
  for (const EntryDescription &entry : description.entries) {
    auto &[function, resident] = loaded->entries.emplace_back();
    if (Error error = check(
            api().cuModuleGetFunction(&function, *module, entry.name.c_str()),
            "find the kernel's entry"))
      return error;
    if (Error error = reserveShared(function, entry))
      return error;
    if (entry.persistent)
      if (Error error = countResidentBlocks(function, entry).moveInto(resident))
        return error;
  }
  loaded->next.reset(cache->head.load());
  cache->head.store(loaded.get(), std::memory_order_release);
  return loaded.release();
}

Expected<Kernel::Resources> Kernel::load() const {
  Expected<const Loaded *> loaded = getLoaded();
  if (!loaded)
    return loaded.takeError();
  cuda::Function function = (*loaded)->entries.front().function;
  Resources resources;
  api().cuFuncGetAttribute(&resources.registers,
                           cuda::FunctionAttribute::Registers, function);
  api().cuFuncGetAttribute(&resources.localBytes,
                           cuda::FunctionAttribute::LocalBytes, function);
  return resources;
}

//===--- Launching --------------------------------------------------------===//

std::optional<Grid> Kernel::getGrid(ArrayRef<Argument> arguments) const {
  if (description.grid.empty())
    return std::nullopt;
  Grid grid = {1, 1, 1};
  HostValues call(description, gridSteps, arguments, grid);
  for (auto [axis, extent] : enumerate(description.grid))
    grid[axis] = call[extent];
  return grid;
}

const EntryDescription *Kernel::select(ArrayRef<Argument> arguments,
                                       const Grid &grid) const {
  return HostValues(description, entrySteps, arguments, grid).select();
}

static Error encode(TensorMap &result, const TensorMapDescription &map,
                    const TensorView &view) {
  // The driver's codes for u8, u16, u32 and u64, and for the three swizzles.
  int type = map.elementBytes == 8 ? 4 : countr_zero(map.elementBytes);
  int swizzle = map.swizzleBytes ? countr_zero(map.swizzleBytes / 16) : 0;
  constexpr int kNoInterleave = 0, kPromote128Bytes = 2, kFillWithZeros = 0;
  constexpr std::array kSteps = {1U, 1U, 1U, 1U, 1U};
  return check(
      api().cuTensorMapEncodeTiled(&result, type, map.box.size(), view.base,
                                   view.extents.data(), view.strides.data(),
                                   map.box.data(), kSteps.data(), kNoInterleave,
                                   swizzle, kPromote128Bytes, kFillWithZeros),
      "build a tensor map");
}

Expected<bool> Kernel::launch(ArrayRef<Argument> arguments, const Grid &grid,
                              cuda::Stream stream) const {
  if (Error error = checkCall(description, arguments, grid))
    return error;
  if (isEmpty(grid))
    return true;
  HostValues call(description, entrySteps, arguments, grid);
  const EntryDescription *entry = call.select();
  if (!entry)
    return false;
  Expected<const Loaded *> loaded = getLoaded();
  if (!loaded)
    return loaded.takeError();
  auto [function, resident] =
      (*loaded)->entries[entry - description.entries.data()];

  SmallVector<void *, 128> parameters;
  for (const Argument &argument : arguments)
    parameters.push_back(const_cast<Argument *>(&argument));
  SmallVector<TensorMap, 16> maps;
  maps.resize_for_overwrite(entry->tensorMaps.size());
  for (auto [map, described] : zip(maps, entry->tensorMaps)) {
    if (Error error = encode(map, described, call.getView(described)))
      return error;
    parameters.push_back(&map);
  }
  sim::Dim3 programs = narrow(grid);
  if (entry->persistent)
    for (uint32_t &extent : programs)
      parameters.push_back(&extent);

  auto [x, y, z] = getBlocks(*entry, grid, resident);
  if (Error error =
          check(api().cuLaunchKernel(function, x, y, z, entry->threads, 1, 1,
                                     entry->sharedBytes, stream,
                                     parameters.data(), nullptr),
                "launch the kernel"))
    return error;
  return true;
}

/// Adds the source lines to the simulator's faults.
static Error explainFault(Error error) {
  auto format = [](const sim::Location &place, StringRef severity,
                   StringRef text) {
    return formatMessage(place.file.empty() ? "<ptx>" : place.file, place.line,
                         place.column, severity, text,
                         readLine(place.file, place.line));
  };
  return handleErrors(std::move(error), [&](const sim::Fault &fault) {
    std::string text = format(fault.location, "error", fault.text);
    for (const sim::Fault::Note &note : fault.notes)
      text += "\n" + format(note.location, "note", note.text);
    return make_error<Failure>(ErrorKind::Fault, text, /*hasPlace=*/true);
  });
}

Expected<std::optional<sim::Result>>
Kernel::simulate(ArrayRef<Argument> arguments, const Grid &grid,
                 std::vector<sim::Buffer> buffers, const sim::Options &options,
                 unsigned maxBlocks) const {
  if (Error error = checkCall(description, arguments, grid))
    return error;
  if (isEmpty(grid))
    return sim::Result();
  HostValues call(description, entrySteps, arguments, grid);
  const EntryDescription *entry = call.select();
  if (!entry)
    return std::nullopt;

  sim::Launch launch;
  launch.entry = entry->name;
  launch.grid = getBlocks(*entry, grid, maxBlocks ? maxBlocks : INT32_MAX);
  launch.block = {entry->threads, 1, 1};
  launch.dynamicSharedBytes = entry->sharedBytes;
  launch.buffers = std::move(buffers);
  auto pass = [&](const void *value, size_t bytes) {
    launch.parameters.emplace_back(static_cast<const uint8_t *>(value), bytes);
  };
  for (auto [argument, parameter] : zip(arguments, description.parameters))
    pass(&argument, parameter.getBytes());
  std::vector<sim::TensorMapBytes> maps(entry->tensorMaps.size());
  for (auto [bytes, map] : zip(maps, entry->tensorMaps)) {
    TensorView view = call.getView(map);
    sim::TensorMapSpec spec = {view.base,
                               map.elementBytes,
                               {view.extents.data(), map.extents.size()},
                               {view.strides.data(), map.strides.size()},
                               map.box,
                               map.swizzleBytes};
    if (Error error = sim::encodeTensorMap(spec).moveInto(bytes))
      return explainFault(std::move(error));
    pass(bytes.data(), bytes.size());
  }
  if (entry->persistent)
    for (const uint32_t &extent : launch.programGrid.emplace(narrow(grid)))
      pass(&extent, sizeof(extent));

  if (std::scoped_lock lock(cache->loading); !cache->simulated)
    if (Error error = sim::Module::parse(ptx).moveInto(cache->simulated))
      return explainFault(std::move(error));
  Expected<sim::Result> result = cache->simulated->launch(launch, options);
  if (!result)
    return explainFault(result.takeError());
  return std::move(*result);
}

} // namespace tile
