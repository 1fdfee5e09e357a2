/* Compiles scale.tile through the C API, then simulates and launches it. */

#include <assert.h>
#include <cuda.h>
#include <string.h>
#include <tilec.h>

static void expect(tilec_error *error, tilec_error_kind kind,
                   const char *text) {
  assert(error && tilec_error_get_kind(error) == kind);
  assert(strstr(tilec_error_get_message(error), text));
  tilec_error_destroy(error);
}

int main(void) {
  tilec_option options[] = {
      {"D", "BLOCK=2"}, {"arch", "sm_86"}, {"remarks", NULL}, {"fast", NULL}};
  tilec_module *module;
  expect(tilec_compile(NULL, "scale.tile", options, 4, &module),
         TILEC_ERROR_USAGE, "no option 'fast'");
  expect(
      tilec_compile("@kernel\ndef k():\n  f()\n", "k.tile", NULL, 0, &module),
      TILEC_ERROR_COMPILE, "k.tile:3:3: error: ");
  assert(!module);
  assert(!tilec_compile(NULL, "scale.tile", options, 3, &module));
  assert(strstr(tilec_module_get_ptx(module), ".target sm_86"));
  assert(strstr(tilec_module_get_json(module), "\"factor\""));
  assert(strstr(tilec_module_get_messages(module), "remark: "));

  float values[] = {1, 2, 3}, *host = values, factor = 2;
  int32_t n = 3;
  void *onHost[] = {&host, &host, &n, &factor};
  size_t sizes[] = {sizeof values, sizeof values, 0, 0};
  assert(!tilec_simulate(module, "scale", NULL, onHost, 4, sizes));
  assert(values[0] == 2 && values[2] == 6);
  expect(tilec_simulate(module, "shift", NULL, onHost, 4, sizes),
         TILEC_ERROR_USAGE, "no kernel 'shift'");
  expect(tilec_simulate(module, "scale", NULL, onHost, 3, sizes),
         TILEC_ERROR_USAGE, "4 arguments");
  n = 4;
  expect(tilec_simulate(module, "scale", NULL, onHost, 4, sizes),
         TILEC_ERROR_FAULT, "scale.tile:5:");

  CUcontext context;
  CUdeviceptr x;
  assert(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0));
  assert(!cuCtxSetCurrent(context) && !cuMemAlloc(&x, sizeof values));
  assert(!cuMemcpyHtoD(x, values, sizeof values));
  void *onDevice[] = {&x, &x, &n, &factor};
  const int64_t firstBlock[] = {1, 1, 1};
  assert(!tilec_launch(module, "scale", firstBlock, onDevice, 4, NULL));
  assert(!cuMemcpyDtoH(values, x, sizeof values));
  assert(values[0] == 4 && values[1] == 8 && values[2] == 6);
  tilec_module_destroy(module);
  return 0;
}
