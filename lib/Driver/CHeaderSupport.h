/* What the launchers of every generated header share. */
#ifndef TILEC_SUPPORT_1
#define TILEC_SUPPORT_1

#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
  const char *name;
  unsigned threads, shared_bytes, cluster;
  bool persistent;
} tilec_entry;

/* The code for one architecture. */
typedef struct {
  int arch;
  const unsigned char *ptx;
  const tilec_entry *entries;
  size_t entry_count;
} tilec_image;

typedef struct {
  /* An entry that does not fit the GPU fails only when it is launched. */
  CUresult status;
  CUfunction function;
  int resident_blocks;
} tilec_function;

/* An image in one context. It stays as long as the process does. */
typedef struct tilec_loaded {
  unsigned long long context;
  const tilec_image *image;
  tilec_function *functions;
  struct tilec_loaded *next;
} tilec_loaded;

typedef struct {
  const tilec_image *images;
  size_t image_count;
  pthread_mutex_t lock;
  tilec_loaded *loaded;
} tilec_program;

#define TILEC_TRY(call)                                                        \
  do {                                                                         \
    CUresult tilec_status = (call);                                            \
    if (tilec_status != CUDA_SUCCESS)                                          \
      return tilec_status;                                                     \
  } while (0)

static inline int64_t tilec_div(int64_t a, int64_t b) {
  return b == 0 ? 0 : b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
}

static inline int64_t tilec_rem(int64_t a, int64_t b) {
  return b == 0 || b == -1 ? 0 : a % b;
}

static inline CUresult tilec_prepare(tilec_function *result, CUmodule module,
                                     const tilec_entry *entry, int units) {
  int count = 0;
  TILEC_TRY(cuModuleGetFunction(&result->function, module, entry->name));
  TILEC_TRY(cuFuncSetAttribute(result->function,
                               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               (int)entry->shared_bytes));
  if (entry->persistent && entry->cluster > 1) {
    CUlaunchConfig config = {
        entry->cluster, 1,    1, entry->threads, 1, 1, entry->shared_bytes,
        NULL,           NULL, 0};
    TILEC_TRY(cuOccupancyMaxActiveClusters(&count, result->function, &config));
    result->resident_blocks = count * (int)entry->cluster;
  } else if (entry->persistent) {
    TILEC_TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &count, result->function, (int)entry->threads, entry->shared_bytes));
    result->resident_blocks = count * units;
  }
  return CUDA_SUCCESS;
}

/* Loads the latest image that the current context's GPU can run. */
static inline CUresult tilec_load(tilec_program *program,
                                  unsigned long long context) {
  const tilec_image *image = NULL;
  tilec_loaded *loaded;
  CUdevice device;
  CUmodule module;
  int major, minor, units;
  size_t i;
  TILEC_TRY(cuCtxGetDevice(&device));
  TILEC_TRY(cuDeviceGetAttribute(
      &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  TILEC_TRY(cuDeviceGetAttribute(
      &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  TILEC_TRY(cuDeviceGetAttribute(
      &units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
  for (i = 0; i < program->image_count; ++i) {
    int arch = program->images[i].arch, gpu = 10 * major + minor;
    if (arch == 90 ? gpu == arch : gpu >= arch)
      image = &program->images[i];
  }
  if (!image)
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  TILEC_TRY(cuModuleLoadData(&module, image->ptx));
  loaded = (tilec_loaded *)calloc(
      1, sizeof *loaded + image->entry_count * sizeof(tilec_function));
  if (!loaded)
    return CUDA_ERROR_OUT_OF_MEMORY;
  loaded->context = context;
  loaded->image = image;
  loaded->functions = (tilec_function *)(loaded + 1);
  for (i = 0; i < image->entry_count; ++i)
    loaded->functions[i].status =
        tilec_prepare(&loaded->functions[i], module, &image->entries[i], units);
  loaded->next = program->loaded;
  program->loaded = loaded;
  return CUDA_SUCCESS;
}

static inline CUresult tilec_find(tilec_program *program,
                                  const tilec_loaded **result) {
  CUresult status = CUDA_SUCCESS;
  unsigned long long context;
  TILEC_TRY(cuCtxGetId(NULL, &context));
  pthread_mutex_lock(&program->lock);
  *result = program->loaded;
  while (*result && (*result)->context != context)
    *result = (*result)->next;
  if (!*result) {
    status = tilec_load(program, context);
    *result = program->loaded;
  }
  pthread_mutex_unlock(&program->lock);
  return status;
}

static inline CUresult tilec_check_grid(int64_t x, int64_t y, int64_t z) {
  bool fits = (uint64_t)x <= INT32_MAX && (uint64_t)y <= UINT16_MAX &&
              (uint64_t)z <= UINT16_MAX;
  return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static inline CUresult tilec_encode(CUtensorMap *map, int64_t base,
                                    CUtensorMapDataType type, unsigned rank,
                                    const cuuint64_t *extents,
                                    const cuuint64_t *strides,
                                    const cuuint32_t *box,
                                    CUtensorMapSwizzle swizzle) {
  const cuuint32_t steps[] = {1, 1, 1, 1, 1};
  return cuTensorMapEncodeTiled(
      map, type, rank, (void *)(uintptr_t)base, extents, strides, box, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

static inline CUresult tilec_launch(const tilec_loaded *loaded, size_t index,
                                    CUstream stream, const unsigned *grid,
                                    void **parameters) {
  const tilec_entry *entry = &loaded->image->entries[index];
  const tilec_function *function = &loaded->functions[index];
  unsigned x = grid[0], y = grid[1], z = grid[2];
  TILEC_TRY(function->status);
  if (entry->persistent) {
    uint64_t programs = (uint64_t)x * y * z;
    uint64_t resident = (uint64_t)function->resident_blocks;
    x = (unsigned)(programs < resident ? programs : resident) / entry->cluster;
    x = (x ? x : 1) * entry->cluster;
    y = z = 1;
  }
  return cuLaunchKernel(function->function, x, y, z, entry->threads, 1, 1,
                        entry->shared_bytes, stream, parameters, NULL);
}

#endif /* TILEC_SUPPORT_1 */
