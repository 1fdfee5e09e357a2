// A CUDA driver whose two GPUs are the simulator, so that launchers can be
// tested anywhere. It is compiled against the real cuda.h, and so checks the
// runtime's own declarations too.
//
// MOCK_CUDA_CAPABILITY is that of GPU 0, by default 90; GPU 1 has 80. Loads and
// launches are appended to the file MOCK_CUDA_LOG, and all the arguments of the
// calls that set up and make a launch to MOCK_CUDA_TRACE. MOCK_CUDA_FREE is the
// most bytes that an allocation gets. Stream 99 is always being captured.

#include "tile/Simulator/Simulator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <atomic>
#include <cuda.h>
#include <fstream>
#include <list>
#include <map>
#include <mutex>

using namespace llvm;
using namespace tile;

struct CUctx_st {
  CUdevice device;
};

struct CUfunc_st {
  sim::Module module;
  CUcontext context;
  std::string name;
  std::vector<size_t> parameterBytes;
  unsigned maxSharedBytes = 48 << 10;
};

struct CUmod_st {
  std::string ptx;
  sim::Module module;
  std::list<CUfunc_st> functions;
};

struct CUevent_st {
  uint64_t steps = 0;
};

namespace {

constexpr int kMultiprocessors = 2;

std::mutex mutex;
std::array<CUctx_st, 2> contexts = {{{0}, {1}}};
thread_local CUcontext current = nullptr;
std::map<CUdeviceptr, size_t> allocations;
std::list<CUmod_st> modules;
/// The clock, which ticks once a microsecond for each instruction simulated.
uint64_t steps = 0;
bool hasFaulted = false;
std::array<std::atomic<bool>, 2> isActive;

void log(const std::string &line, const char *variable = "MOCK_CUDA_LOG") {
  if (const char *path = std::getenv(variable))
    std::ofstream(path, std::ios::app) << line << '\n';
}

template <typename... Values>
void trace(const char *format, Values... values) {
  log(formatv(format, values...), "MOCK_CUDA_TRACE");
}

/// Addresses differ from run to run, so they are spelt as the size of their
/// allocation and an offset.
std::string spell(uint64_t value) {
  for (auto [address, bytes] : allocations)
    if (value - address < bytes)
      return formatv("@{0}+{1}", bytes, value - address);
  return utostr(value);
}

std::string spell(ArrayRef<uint8_t> parameter) {
  uint64_t value = 0;
  if (parameter.size() > sizeof value)
    return "map";
  std::memcpy(&value, parameter.data(), parameter.size());
  return spell(value);
}

int getCapability(CUdevice device) {
  const char *first = std::getenv("MOCK_CUDA_CAPABILITY");
  return device ? 80 : first ? std::atoi(first) : 90;
}

int getSharedLimit(CUdevice device) {
  int capability = getCapability(device);
  return (capability == 90 ? 227 : capability == 80 ? 163 : 99) << 10;
}

size_t getFreeBytes() {
  const char *bytes = std::getenv("MOCK_CUDA_FREE");
  return bytes ? std::atoi(bytes) : SIZE_MAX;
}

void *toPointer(CUdeviceptr address) {
  return reinterpret_cast<void *>(address);
}

template <typename T, typename Value>
CUresult give(T *result, Value value) {
  *result = value;
  return CUDA_SUCCESS;
}

CUresult refuse(Error error, CUresult status) {
  log("refused: " + toString(std::move(error)));
  return status;
}

} // namespace

//===--- Devices and contexts ---------------------------------------------===//

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }

CUresult cuGetErrorString(CUresult, const char **text) {
  return give(text, "the mock driver refused");
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return ordinal < 2 ? give(device, ordinal) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice) {
  std::snprintf(name, length, "Mock GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return give(value, getCapability(device) / 10);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return give(value, getCapability(device) % 10);
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return give(value, kMultiprocessors);
  case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
    return give(value, 1024);
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return give(value, getSharedLimit(device));
  default:
    return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  isActive.at(device) = true;
  return give(context, &contexts.at(device));
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *, int *active) {
  return give(active, isActive.at(device).load());
}

CUresult cuCtxSetCurrent(CUcontext context) { return give(&current, context); }

CUresult cuCtxGetCurrent(CUcontext *context) { return give(context, current); }

CUresult cuCtxGetDevice(CUdevice *device) {
  return current ? give(device, current->device) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetId(CUcontext, unsigned long long *id) {
  return current ? give(id, current->device + 1) : CUDA_ERROR_INVALID_CONTEXT;
}

//===--- Memory -----------------------------------------------------------===//

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  *total = SIZE_MAX;
  return give(free, getFreeBytes());
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  if (bytes > getFreeBytes())
    return CUDA_ERROR_OUT_OF_MEMORY;
  void *memory = nullptr;
  if (!current || !bytes || posix_memalign(&memory, 256, bytes))
    return CUDA_ERROR_INVALID_VALUE;
  std::scoped_lock lock(mutex);
  *address = reinterpret_cast<CUdeviceptr>(std::memset(memory, 0xCD, bytes));
  allocations[*address] = bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  std::scoped_lock lock(mutex);
  allocations.erase(address);
  std::free(toPointer(address));
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  std::memcpy(toPointer(to), from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  std::memcpy(to, toPointer(from), bytes);
  return cuStreamSynchronize(nullptr);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count,
                          CUstream) {
  std::fill_n(static_cast<unsigned *>(toPointer(to)), count, value);
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *, CUpointer_attribute, CUdeviceptr) {
  return CUDA_ERROR_INVALID_VALUE;
}

//===--- Code -------------------------------------------------------------===//

CUresult cuModuleLoadData(CUmodule *result, const void *image) {
  StringRef ptx = static_cast<const char *>(image);
  StringRef target = ptx.split("\n.target sm_").second.take_while(isAlnum);
  int arch = std::atoi(target.str().c_str());
  int capability = getCapability(current->device);
  if (!arch || capability < arch || (target == "90a" && capability != 90))
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  Expected<sim::Module> module = sim::Module::parse(ptx);
  if (!module)
    return refuse(module.takeError(), CUDA_ERROR_INVALID_PTX);
  std::scoped_lock lock(mutex);
  log(formatv("load sm_{0} on GPU {1}", target, current->device));
  modules.push_back({ptx.str(), *module, {}});
  return give(result, &modules.back());
}

CUresult cuModuleLoadDataEx(CUmodule *result, const void *image, unsigned,
                            CUjit_option *, void **) {
  return cuModuleLoadData(result, image);
}

CUresult cuModuleUnload(CUmodule module) {
  std::scoped_lock lock(mutex);
  log(formatv("unload on GPU {0}", current->device));
  modules.remove_if([&](const CUmod_st &other) { return &other == module; });
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *result, CUmodule module,
                             const char *name) {
  StringRef rest =
      StringRef(module->ptx).split(formatv(".entry {0}(", name).str()).second;
  if (rest.empty())
    return CUDA_ERROR_NOT_FOUND;
  CUfunc_st function = {module->module, current, name, {}};
  for (StringRef parameter : split(rest.split(')').first, ',')) {
    // Either `.param .u64 name` or `.param .align 64 .b8 name[128]`.
    bool isArray = parameter.contains('[');
    StringRef size = parameter.substr(parameter.find(isArray ? '[' : '.'));
    if (int count = std::atoi(size.drop_until(isDigit).str().c_str()))
      function.parameterBytes.push_back(isArray ? count : count / 8);
  }
  return give(result, &module->functions.emplace_back(function));
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute, CUfunction) {
  return give(value, 0);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute,
                            int value) {
  trace("set {0} of {1} to {2}", static_cast<int>(attribute), function->name,
        value);
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
      value > getSharedLimit(current->device))
    return CUDA_ERROR_INVALID_VALUE;
  return give(&function->maxSharedBytes, value);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *count,
                                                     CUfunction function,
                                                     int threads,
                                                     size_t sharedBytes) {
  trace("count blocks of {0}: {1} threads, {2} bytes", function->name, threads,
        sharedBytes);
  return give(count, 1);
}

CUresult cuOccupancyMaxActiveClusters(int *count, CUfunction function,
                                      const CUlaunchConfig *config) {
  trace("count clusters of {0}: {1}x{2}x{3} of {4}x{5}x{6}, {7} bytes, {8} "
        "attributes",
        function->name, config->gridDimX, config->gridDimY, config->gridDimZ,
        config->blockDimX, config->blockDimY, config->blockDimZ,
        config->sharedMemBytes, config->numAttrs);
  return give(count, kMultiprocessors / config->gridDimX);
}

//===--- Launches ---------------------------------------------------------===//

CUresult cuTensorMapEncodeTiled(
    CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *base,
    const cuuint64_t *extents, const cuuint64_t *strides, const cuuint32_t *box,
    const cuuint32_t *steps, CUtensorMapInterleave interleave,
    CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill) {
  static const std::map<CUtensorMapDataType, unsigned> elementBytes = {
      {CU_TENSOR_MAP_DATA_TYPE_UINT8, 1},
      {CU_TENSOR_MAP_DATA_TYPE_UINT16, 2},
      {CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4},
      {CU_TENSOR_MAP_DATA_TYPE_UINT64, 8}};
  static const std::map<CUtensorMapSwizzle, unsigned> swizzleBytes = {
      {CU_TENSOR_MAP_SWIZZLE_NONE, 0},
      {CU_TENSOR_MAP_SWIZZLE_32B, 32},
      {CU_TENSOR_MAP_SWIZZLE_64B, 64},
      {CU_TENSOR_MAP_SWIZZLE_128B, 128}};
  if (reinterpret_cast<uintptr_t>(map) % 64 ||
      count(ArrayRef(steps, rank), 1U) != rank ||
      interleave != CU_TENSOR_MAP_INTERLEAVE_NONE ||
      fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)
    return CUDA_ERROR_INVALID_VALUE;
  std::scoped_lock lock(mutex);
  trace("map {0} of type {1}: extents {2}; strides {3}; box {4}; swizzle {5}, "
        "promotion {6}",
        spell(reinterpret_cast<uintptr_t>(base)), static_cast<int>(type),
        make_range(extents, extents + rank),
        make_range(strides, strides + rank - 1), make_range(box, box + rank),
        static_cast<int>(swizzle), static_cast<int>(promotion));
  auto bytes = sim::encodeTensorMap({base,
                                     elementBytes.at(type),
                                     {extents, rank},
                                     {strides, rank - 1},
                                     {box, rank},
                                     swizzleBytes.at(swizzle)});
  if (!bytes)
    return refuse(bytes.takeError(), CUDA_ERROR_INVALID_VALUE);
  std::memcpy(map, bytes->data(), bytes->size());
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z,
                        unsigned blockX, unsigned blockY, unsigned blockZ,
                        unsigned sharedBytes, CUstream stream,
                        void **parameters, void **) {
  if (function->context != current)
    return CUDA_ERROR_INVALID_HANDLE;
  if (!x || !y || !z || sharedBytes > function->maxSharedBytes)
    return CUDA_ERROR_INVALID_VALUE;
  std::scoped_lock lock(mutex);
  log(formatv("launch {0} {1}x{2}x{3} on stream {4}", function->name, x, y, z,
              reinterpret_cast<uintptr_t>(stream)));
  sim::Launch launch;
  launch.entry = function->name;
  launch.grid = {x, y, z};
  launch.block = {blockX, blockY, blockZ};
  launch.dynamicSharedBytes = sharedBytes;
  for (size_t bytes : function->parameterBytes)
    launch.parameters.emplace_back(static_cast<uint8_t *>(*parameters++),
                                   bytes);
  trace("launch {0}: {1}x{2}x{3} of {4}x{5}x{6}, {7} bytes, stream {8}: {9}",
        function->name, x, y, z, blockX, blockY, blockZ, sharedBytes,
        reinterpret_cast<uintptr_t>(stream),
        join(map_range(launch.parameters,
                       [](ArrayRef<uint8_t> bytes) { return spell(bytes); }),
             ", "));
  for (auto [address, bytes] : allocations)
    launch.buffers.push_back({"memory", toPointer(address), bytes, 1, {}});
  Expected<sim::Result> result = function->module.launch(launch);
  // As on a GPU, a fault shows only later.
  hasFaulted |= !result;
  if (!result)
    return refuse(result.takeError(), CUDA_SUCCESS);
  steps += result->steps;
  return CUDA_SUCCESS;
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned x, unsigned y,
                                   unsigned z, unsigned blockX, unsigned blockY,
                                   unsigned blockZ, unsigned sharedBytes,
                                   CUstream stream, void **parameters) {
  if (x * y * z > kMultiprocessors)
    return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  log("cooperative");
  return cuLaunchKernel(function, x, y, z, blockX, blockY, blockZ, sharedBytes,
                        stream, parameters, nullptr);
}

CUresult cuStreamSynchronize(CUstream) {
  std::scoped_lock lock(mutex);
  return hasFaulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  return give(status, reinterpret_cast<uintptr_t>(stream) == 99
                          ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                          : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *) {
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned) {
  return give(event, new CUevent_st);
}

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream) {
  return give(&event->steps, steps);
}

// The driver keeps the first version of this function beside the header's.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *milliseconds, CUevent start,
                                       CUevent stop) {
  return give(milliseconds,
              static_cast<float>(stop->steps - start->steps) / 1000);
}
