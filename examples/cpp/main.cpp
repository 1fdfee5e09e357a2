// Multiplies two matrices on the GPU and checks the product. The program needs
// the CUDA driver and nothing of tilec's.
//
//     product [M N K]

#include "kernels.h"

#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(CUresult result) {
  if (result == CUDA_SUCCESS)
    return;
  const char *reason = "unknown error";
  cuGetErrorString(result, &reason);
  std::fprintf(stderr, "error: %s\n", reason);
  std::exit(1);
}

static CUdeviceptr allocate(size_t bytes) {
  CUdeviceptr address = 0;
  check(cuMemAlloc(&address, bytes));
  return address;
}

/// Small whole numbers, so that every sum is exact.
static std::vector<float> makeMatrix(size_t rows, size_t columns) {
  std::vector<float> values(rows * columns);
  for (float &value : values)
    value = static_cast<float>(std::rand() % 9 - 4);
  return values;
}

static CUdeviceptr uploadAsHalf(const std::vector<float> &values) {
  CUdeviceptr wide = allocate(4 * values.size());
  CUdeviceptr narrow = allocate(2 * values.size());
  check(cuMemcpyHtoD(wide, values.data(), 4 * values.size()));
  check(to_half(nullptr, wide, narrow, static_cast<int>(values.size())));
  return narrow;
}

int main(int argc, char **argv) {
  auto size = [&](int index, int otherwise) {
    return argc == 4 ? std::atoi(argv[index]) : otherwise;
  };
  int m = size(1, 200), n = size(2, 136), k = size(3, 72);

  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));

  std::vector<float> a = makeMatrix(m, k), b = makeMatrix(k, n);
  std::vector<float> c(static_cast<size_t>(m) * n);
  CUdeviceptr product = allocate(4 * c.size());
  check(multiply(nullptr, uploadAsHalf(a), uploadAsHalf(b), product, m, n, k));
  check(cuMemcpyDtoH(c.data(), product, 4 * c.size()));

  int wrong = 0;
  for (int row = 0; row < m; ++row)
    for (int column = 0; column < n; ++column) {
      float expected = 0;
      for (int i = 0; i < k; ++i)
        expected += a[row * k + i] * b[i * n + column];
      wrong += c[row * n + column] != expected;
    }
  std::printf("%dx%d times %dx%d: %d wrong elements\n", m, k, k, n, wrong);
  return wrong != 0;
}
