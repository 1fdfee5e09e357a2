/* The launcher. It takes a kernel whose module is loaded, chooses an entry for
 * a call, builds that entry's tensor maps and launches it.
 *
 * The runtime compiles this file, and every generated header holds a copy of
 * it. So it is both C99 and C++11, and it includes nothing: whoever includes it
 * has declared the CUDA driver's names. Raise the 2 in these names when a
 * release changes them, since a program may mix headers of several releases. */

#define TILEC2_TRY(call)                                                       \
  do {                                                                         \
    CUresult tilec2_status = (call);                                           \
    if (tilec2_status != CUDA_SUCCESS)                                         \
      return tilec2_status;                                                    \
  } while (0)

/* The steps of a launch description that combine two earlier steps. */
enum {
  TILEC2_ADD = 3,
  TILEC2_SUB,
  TILEC2_MUL,
  TILEC2_DIV,
  TILEC2_REM,
  TILEC2_MIN,
  TILEC2_MAX,
  TILEC2_AND,
  TILEC2_OR,
  TILEC2_XOR,
  TILEC2_SHL,
  TILEC2_SHR,
  TILEC2_LESS,
  TILEC2_EQUAL
};

/* A tensor map and an entry, as the launch description gives them. The base,
 * extents, strides and conditions are indices into the values of the steps. */
typedef struct {
  unsigned base, element_bytes, swizzle_bytes, rank;
  unsigned extents[5], strides[5], box[5];
} tilec2_map;

typedef struct {
  const char *name;
  unsigned threads, shared_bytes, cluster;
  bool persistent, cooperative;
  const unsigned *conditions;
  size_t condition_count;
  const tilec2_map *maps;
  size_t map_count;
} tilec2_entry;

/* An entry in one context. */
typedef struct {
  CUfunction handle;
  /* The blocks that the GPU holds at once, if the entry's launch needs that. */
  int resident_blocks;
} tilec2_function;

/* The room that a call needs if its entry has this many tensor maps. The spare
 * map is for alignment, and the three parameters are for a persistent entry. */
#define TILEC2_MAP_BYTES(maps) (((maps) + 1) * sizeof(CUtensorMap))
#define TILEC2_PARAMETERS(arguments, maps) ((arguments) + (maps) + 3)

typedef struct {
  const int64_t *grid, *values;
  /* It starts with a pointer to each argument. The launcher adds the rest. */
  void **parameters;
  size_t argument_count;
  char *map_bytes;
  CUstream stream;
} tilec2_call;

static inline int64_t tilec2_combine(int step, int64_t a, int64_t b) {
  /* Unsigned arithmetic wraps. */
  uint64_t x = (uint64_t)a, y = (uint64_t)b;
  switch (step) {
  case TILEC2_ADD:
    return (int64_t)(x + y);
  case TILEC2_SUB:
    return (int64_t)(x - y);
  case TILEC2_MUL:
    return (int64_t)(x * y);
  case TILEC2_DIV:
    return b == 0 ? 0 : b == -1 ? (int64_t)(0 - x) : a / b;
  case TILEC2_REM:
    return b == 0 || b == -1 ? 0 : a % b;
  case TILEC2_MIN:
    return a < b ? a : b;
  case TILEC2_MAX:
    return a < b ? b : a;
  case TILEC2_AND:
    return a & b;
  case TILEC2_OR:
    return a | b;
  case TILEC2_XOR:
    return a ^ b;
  case TILEC2_SHL:
    return (int64_t)(x << (y & 63));
  case TILEC2_SHR:
    return a >> (y & 63);
  case TILEC2_LESS:
    return a < b;
  default:
    return a == b;
  }
}

static inline int64_t tilec2_grid_limit(int axis) {
  return axis == 0 ? INT32_MAX : UINT16_MAX;
}

/* The first axis whose extent no GPU takes, or -1. */
static inline int tilec2_find_bad_axis(const int64_t *grid) {
  for (int axis = 0; axis < 3; ++axis)
    if (grid[axis] < 0 || grid[axis] > tilec2_grid_limit(axis))
      return axis;
  return -1;
}

static inline bool tilec2_is_empty(const int64_t *grid) {
  return !grid[0] || !grid[1] || !grid[2];
}

/* The first entry whose conditions all hold, or null. */
static inline const tilec2_entry *tilec2_select(const tilec2_entry *entries,
                                                size_t count,
                                                const int64_t *values) {
  for (const tilec2_entry *entry = entries; entry != entries + count; ++entry) {
    size_t held = 0;
    while (held < entry->condition_count && values[entry->conditions[held]])
      ++held;
    if (held == entry->condition_count)
      return entry;
  }
  return NULL;
}

/* Finds an entry in a module of the current context, and makes it ready. */
static inline CUresult tilec2_prepare(tilec2_function *function,
                                      CUmodule module,
                                      const tilec2_entry *entry) {
  CUdevice device;
  int count, multiprocessors;
  TILEC2_TRY(cuModuleGetFunction(&function->handle, module, entry->name));
  TILEC2_TRY(cuFuncSetAttribute(function->handle,
                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                (int)entry->shared_bytes));
  if (!entry->persistent && !entry->cooperative)
    return CUDA_SUCCESS;
  if (entry->cluster > 1) {
    CUlaunchConfig config = {
        entry->cluster, 1,    1, entry->threads, 1, 1, entry->shared_bytes,
        NULL,           NULL, 0};
    TILEC2_TRY(cuOccupancyMaxActiveClusters(&count, function->handle, &config));
    function->resident_blocks = count * (int)entry->cluster;
    return CUDA_SUCCESS;
  }
  TILEC2_TRY(cuCtxGetDevice(&device));
  TILEC2_TRY(cuDeviceGetAttribute(
      &multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
  TILEC2_TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(
      &count, function->handle, (int)entry->threads, entry->shared_bytes));
  function->resident_blocks = count * multiprocessors;
  return CUDA_SUCCESS;
}

/* The blocks to launch for a grid of programs, on a GPU that holds `resident`
 * blocks at once. A persistent entry gets the fewest blocks that need no more
 * rounds than a full GPU would. Each round then works on the same number of
 * neighbouring programs, which share what they load. */
static inline void tilec2_count_blocks(unsigned *blocks,
                                       const tilec2_entry *entry,
                                       const int64_t *grid, int64_t resident) {
  if (entry->persistent) {
    int64_t cluster = entry->cluster;
    int64_t work = (grid[0] * grid[1] * grid[2] - 1) / cluster + 1;
    int64_t room = resident < cluster ? 1 : resident / cluster;
    int64_t rounds = (work - 1) / room + 1;
    blocks[0] = (unsigned)(((work - 1) / rounds + 1) * cluster);
    blocks[1] = blocks[2] = 1;
  } else {
    for (int axis = 0; axis < 3; ++axis)
      blocks[axis] = (unsigned)grid[axis];
  }
}

/* The array that a tensor map describes in one call. */
typedef struct {
  void *base;
  cuuint64_t extents[5], strides[5];
} tilec2_view;

static inline tilec2_view tilec2_get_view(const tilec2_map *map,
                                          const int64_t *values) {
  tilec2_view view = {(void *)(uintptr_t)values[map->base], {0}, {0}};
  for (unsigned axis = 0; axis < map->rank; ++axis)
    view.extents[axis] = (cuuint64_t)values[map->extents[axis]];
  for (unsigned axis = 1; axis < map->rank; ++axis)
    view.strides[axis - 1] = (cuuint64_t)values[map->strides[axis - 1]];
  return view;
}

static inline CUresult tilec2_encode(CUtensorMap *result, const tilec2_map *map,
                                     const int64_t *values) {
  static const unsigned element_strides[] = {1, 1, 1, 1, 1};
  tilec2_view view = tilec2_get_view(map, values);
  /* The type matters only to the copies that add, and those are of f32. */
  return cuTensorMapEncodeTiled(
      result,
      map->element_bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
      : map->element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
      : map->element_bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32
                                : CU_TENSOR_MAP_DATA_TYPE_UINT64,
      map->rank, view.base, view.extents, view.strides, map->box,
      element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE,
      map->swizzle_bytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
      : map->swizzle_bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
      : map->swizzle_bytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                                 : CU_TENSOR_MAP_SWIZZLE_NONE,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

/* The call's grid must be valid, and not empty. */
static inline CUresult tilec2_launch(const tilec2_entry *entry,
                                     const tilec2_function *function,
                                     const tilec2_call *call) {
  void **next = call->parameters + call->argument_count;
  /* The driver wants each map aligned, which C99 cannot declare. */
  uintptr_t start = (uintptr_t)call->map_bytes + sizeof(CUtensorMap) - 1;
  CUtensorMap *maps = (CUtensorMap *)(start - start % sizeof(CUtensorMap));
  unsigned programs[3], blocks[3];
  for (size_t i = 0; i < entry->map_count; ++i) {
    TILEC2_TRY(tilec2_encode(&maps[i], &entry->maps[i], call->values));
    *next++ = &maps[i];
  }
  for (int axis = 0; entry->persistent && axis < 3; ++axis) {
    programs[axis] = (unsigned)call->grid[axis];
    *next++ = &programs[axis];
  }
  tilec2_count_blocks(blocks, entry, call->grid, function->resident_blocks);
  if (entry->cooperative)
    return cuLaunchCooperativeKernel(
        function->handle, blocks[0], blocks[1], blocks[2], entry->threads, 1, 1,
        entry->shared_bytes, call->stream, call->parameters);
  return cuLaunchKernel(function->handle, blocks[0], blocks[1], blocks[2],
                        entry->threads, 1, 1, entry->shared_bytes, call->stream,
                        call->parameters, NULL);
}
