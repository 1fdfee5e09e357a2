/* What the launchers of every generated header share. The 1 in the names is its
 * version, so that headers from different releases can be used together. */
#ifndef TILEC1_SUPPORT
#define TILEC1_SUPPORT

#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
  const char *name;
  unsigned threads, shared_bytes, cluster;
  bool persistent;
} tilec1_entry;

/* The code for one architecture. */
typedef struct {
  int arch;
  const unsigned char *ptx;
  const tilec1_entry *entries;
  size_t entry_count;
} tilec1_image;

typedef struct {
  /* An entry that does not fit the GPU fails only when it is launched. */
  CUresult status;
  CUfunction function;
  int resident_blocks;
} tilec1_function;

/* An image in one context. It stays as long as the process does. */
typedef struct tilec1_loaded {
  unsigned long long context;
  const tilec1_image *image;
  tilec1_function *functions;
  struct tilec1_loaded *next;
} tilec1_loaded;

typedef struct {
  const tilec1_image *images;
  size_t image_count;
  pthread_mutex_t lock;
  tilec1_loaded *loaded;
} tilec1_program;

#define TILEC1_TRY(call)                                                       \
  do {                                                                         \
    CUresult tilec1_status = (call);                                           \
    if (tilec1_status != CUDA_SUCCESS)                                         \
      return tilec1_status;                                                    \
  } while (0)

static inline int64_t tilec1_div(int64_t a, int64_t b) {
  return b == 0 ? 0 : b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
}

static inline int64_t tilec1_rem(int64_t a, int64_t b) {
  return b == 0 || b == -1 ? 0 : a % b;
}

static inline CUresult tilec1_prepare(tilec1_function *result, CUmodule module,
                                      const tilec1_entry *entry, int units) {
  int count = 0;
  TILEC1_TRY(cuModuleGetFunction(&result->function, module, entry->name));
  TILEC1_TRY(cuFuncSetAttribute(result->function,
                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                (int)entry->shared_bytes));
  if (entry->persistent && entry->cluster > 1) {
    CUlaunchConfig config = {
        entry->cluster, 1,    1, entry->threads, 1, 1, entry->shared_bytes,
        NULL,           NULL, 0};
    TILEC1_TRY(cuOccupancyMaxActiveClusters(&count, result->function, &config));
    result->resident_blocks = count * (int)entry->cluster;
  } else if (entry->persistent) {
    TILEC1_TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &count, result->function, (int)entry->threads, entry->shared_bytes));
    result->resident_blocks = count * units;
  }
  return CUDA_SUCCESS;
}

/* Loads the latest image that the current context's GPU can run. */
static inline CUresult tilec1_load(tilec1_program *program,
                                   unsigned long long context) {
  const tilec1_image *image = NULL;
  tilec1_loaded *loaded;
  CUdevice device;
  CUmodule module;
  int major, minor, units;
  size_t i;
  TILEC1_TRY(cuCtxGetDevice(&device));
  TILEC1_TRY(cuDeviceGetAttribute(
      &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  TILEC1_TRY(cuDeviceGetAttribute(
      &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  TILEC1_TRY(cuDeviceGetAttribute(
      &units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
  for (i = 0; i < program->image_count; ++i) {
    int arch = program->images[i].arch, gpu = 10 * major + minor;
    if (arch == 90 ? gpu == arch : gpu >= arch)
      image = &program->images[i];
  }
  if (!image)
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  TILEC1_TRY(cuModuleLoadData(&module, image->ptx));
  loaded = (tilec1_loaded *)calloc(
      1, sizeof *loaded + image->entry_count * sizeof(tilec1_function));
  if (!loaded)
    return CUDA_ERROR_OUT_OF_MEMORY;
  loaded->context = context;
  loaded->image = image;
  loaded->functions = (tilec1_function *)(loaded + 1);
  for (i = 0; i < image->entry_count; ++i)
    loaded->functions[i].status = tilec1_prepare(&loaded->functions[i], module,
                                                 &image->entries[i], units);
  loaded->next = program->loaded;
  program->loaded = loaded;
  return CUDA_SUCCESS;
}

static inline CUresult tilec1_find(tilec1_program *program,
                                   const tilec1_loaded **result) {
  CUresult status = CUDA_SUCCESS;
  unsigned long long context;
  TILEC1_TRY(cuCtxGetId(NULL, &context));
  pthread_mutex_lock(&program->lock);
  *result = program->loaded;
  while (*result && (*result)->context != context)
    *result = (*result)->next;
  if (!*result) {
    status = tilec1_load(program, context);
    *result = program->loaded;
  }
  pthread_mutex_unlock(&program->lock);
  return status;
}

static inline CUresult tilec1_check_grid(int64_t x, int64_t y, int64_t z) {
  bool fits = (uint64_t)x <= INT32_MAX && (uint64_t)y <= UINT16_MAX &&
              (uint64_t)z <= UINT16_MAX;
  return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static inline CUresult tilec1_encode(CUtensorMap *map, int64_t base,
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

static inline CUresult tilec1_launch(const tilec1_loaded *loaded, size_t index,
                                     CUstream stream, const unsigned *grid,
                                     void **parameters) {
  const tilec1_entry *entry = &loaded->image->entries[index];
  const tilec1_function *function = &loaded->functions[index];
  unsigned x = grid[0], y = grid[1], z = grid[2];
  TILEC1_TRY(function->status);
  if (entry->persistent) {
    /* The fewest clusters that need no more rounds than all would. */
    uint64_t work = ((uint64_t)x * y * z - 1) / entry->cluster + 1;
    uint64_t room = (uint64_t)function->resident_blocks / entry->cluster;
    uint64_t rounds = (work - 1) / (room ? room : 1) + 1;
    x = (unsigned)((work - 1) / rounds + 1) * entry->cluster;
    y = z = 1;
  }
  return cuLaunchKernel(function->function, x, y, z, entry->threads, 1, 1,
                        entry->shared_bytes, stream, parameters, NULL);
}

#endif /* TILEC1_SUPPORT */
