// The CUDA driver's names, declared as cuda.h has them so that no toolkit is
// needed.

#ifndef TILE_LIB_RUNTIME_CUDAAPI_H
#define TILE_LIB_RUNTIME_CUDAAPI_H

#include "tile/Runtime/Cuda.h"

namespace tile::cuda {

enum CUresult : int {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701,
};

enum CUdevice_attribute : int {
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
};

enum CUfunction_attribute : int {
  CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
  CU_FUNC_ATTRIBUTE_NUM_REGS = 4,
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
};

enum : int {
  CU_TENSOR_MAP_DATA_TYPE_UINT8 = 0,
  CU_TENSOR_MAP_DATA_TYPE_UINT16 = 1,
  CU_TENSOR_MAP_DATA_TYPE_UINT64 = 4,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT32 = 7,
  CU_TENSOR_MAP_INTERLEAVE_NONE = 0,
  CU_TENSOR_MAP_SWIZZLE_NONE = 0,
  CU_TENSOR_MAP_SWIZZLE_32B = 1,
  CU_TENSOR_MAP_SWIZZLE_64B = 2,
  CU_TENSOR_MAP_SWIZZLE_128B = 3,
  CU_TENSOR_MAP_L2_PROMOTION_L2_128B = 2,
  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE = 0,
};

using cuuint64_t = uint64_t;
using CUdevice = int;
using CUstream = Stream;
using CUmodule = struct OpaqueModule *;
using CUfunction = struct OpaqueFunction *;
using CUevent = struct OpaqueEvent *;

struct CUtensorMap {
  uint64_t opaque[16];
};

struct CUlaunchConfig {
  unsigned gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes;
  CUstream stream;
  void *attributes;
  unsigned attributeCount;
};

// Each row is the name without `cu`, the symbol's suffix, and the parameters.
#define TILE_CUDA_FUNCTIONS(X)                                                 \
  X(Init, "", unsigned)                                                        \
  X(GetErrorString, "", CUresult, const char **)                               \
  X(DeviceGet, "", int *, int)                                                 \
  X(DeviceGetName, "", char *, int, int)                                       \
  X(DeviceGetAttribute, "", int *, CUdevice_attribute, int)                    \
  X(DevicePrimaryCtxRetain, "", Context *, int)                                \
  X(CtxSetCurrent, "", Context)                                                \
  X(CtxGetCurrent, "", Context *)                                              \
  X(CtxGetDevice, "", int *)                                                   \
  X(CtxGetId, "", Context, unsigned long long *)                               \
  X(PointerGetAttribute, "", void *, int, uint64_t)                            \
  X(MemGetInfo, "_v2", size_t *, size_t *)                                     \
  X(MemAlloc, "_v2", uint64_t *, size_t)                                       \
  X(MemFree, "_v2", uint64_t)                                                  \
  X(MemcpyHtoD, "_v2", uint64_t, const void *, size_t)                         \
  X(MemcpyDtoH, "_v2", void *, uint64_t, size_t)                               \
  X(MemsetD32Async, "", uint64_t, unsigned, size_t, Stream)                    \
  X(ModuleLoadDataEx, "", CUmodule *, const void *, unsigned, int *, void **)  \
  X(ModuleUnload, "", CUmodule)                                                \
  X(ModuleGetFunction, "", CUfunction *, CUmodule, const char *)               \
  X(FuncGetAttribute, "", int *, CUfunction_attribute, CUfunction)             \
  X(FuncSetAttribute, "", CUfunction, CUfunction_attribute, int)               \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, "", int *, CUfunction, int,     \
    size_t)                                                                    \
  X(OccupancyMaxActiveClusters, "", int *, CUfunction, const CUlaunchConfig *) \
  X(TensorMapEncodeTiled, "", CUtensorMap *, int, unsigned, void *,            \
    const uint64_t *, const uint64_t *, const unsigned *, const unsigned *,    \
    int, int, int, int)                                                        \
  X(LaunchKernel, "", CUfunction, unsigned, unsigned, unsigned, unsigned,      \
    unsigned, unsigned, unsigned, Stream, void **, void **)                    \
  X(LaunchCooperativeKernel, "", CUfunction, unsigned, unsigned, unsigned,     \
    unsigned, unsigned, unsigned, unsigned, Stream, void **)                   \
  X(ThreadExchangeStreamCaptureMode, "", int *)                                \
  X(StreamIsCapturing, "", Stream, int *)                                      \
  X(StreamSynchronize, "", Stream)                                             \
  X(EventCreate, "", CUevent *, unsigned)                                      \
  X(EventDestroy, "_v2", CUevent)                                              \
  X(EventRecord, "", CUevent, Stream)                                          \
  X(EventElapsedTime, "", float *, CUevent, CUevent)

// Each is valid once initialize() has succeeded.
#define TILE_DECLARE(name, suffix, ...)                                        \
  inline CUresult (*cu##name)(__VA_ARGS__);
TILE_CUDA_FUNCTIONS(TILE_DECLARE)
#undef TILE_DECLARE

/// Loads and initialises the driver, once.
llvm::Error initialize();

/// Fails with "cannot `action`: " and the driver's reason.
llvm::Error check(CUresult status, const char *action);

/// An attribute of the device of this thread's context.
llvm::Expected<int> getAttribute(CUdevice_attribute attribute);

/// Asked before other questions about the context, since compute-sanitizer
/// reports every call that fails.
inline bool hasContext() {
  Context context = nullptr;
  return cuCtxGetCurrent(&context) == CUDA_SUCCESS && context;
}

} // namespace tile::cuda

#endif // TILE_LIB_RUNTIME_CUDAAPI_H
