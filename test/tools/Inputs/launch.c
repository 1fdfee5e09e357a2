/* Launches `scale` through its header, as C or as C++: from several threads, on
 * two GPUs, and in ways that must fail. */

#include "scale.h"

#include "other_scale.h"
#include "scale.h"

#include <assert.h>

enum { kCount = 300, kThreads = 8 };

static void use(CUdevice device) {
  CUcontext context;
  assert(!cuDevicePrimaryCtxRetain(&context, device));
  assert(!cuCtxSetCurrent(context));
}

static void *work(void *number) {
  uintptr_t id = (uintptr_t)number;
  float values[kCount];
  CUdeviceptr x;
  use((CUdevice)(id % 2));
  for (int i = 0; i < kCount; ++i)
    values[i] = (float)i;
  assert(!cuMemAlloc(&x, sizeof values));
  assert(!cuMemcpyHtoD(x, values, sizeof values));
  /* Leaves the first `id` elements alone, and so misaligns the rest. */
  assert(!scale((CUstream)id, x + 4 * id, x + 4 * id, kCount - (int)id, 3));
  assert(!cuMemcpyDtoH(values, x, sizeof values));
  for (uintptr_t i = 0; i < kCount; ++i)
    assert(values[i] == (float)(i < id ? i : 3 * i));
  return NULL;
}

int main(void) {
  pthread_t threads[kThreads];
  assert(!cuInit(0));
  assert(scale(NULL, 0, 0, 1, 1) == CUDA_ERROR_INVALID_CONTEXT);
  for (uintptr_t id = 0; id < kThreads; ++id)
    assert(!pthread_create(&threads[id], NULL, work, (void *)id));
  for (int id = 0; id < kThreads; ++id)
    assert(!pthread_join(threads[id], NULL));

  use(1);
  assert(scale(NULL, 0, 0, 0, 1) == CUDA_SUCCESS);
  assert(scale(NULL, 0, 0, -999, 1) == CUDA_ERROR_INVALID_VALUE);
  assert(scale_with_grid(NULL, 1, 65536, 1, 0, 0, 0, 1) ==
         CUDA_ERROR_INVALID_VALUE);
  assert(other_scale(NULL, 0, 0, 1, 1) == CUDA_ERROR_NO_BINARY_FOR_GPU);
  return 0;
}
