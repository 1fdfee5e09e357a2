"""`--emit=c`, against the mock driver."""

from pathlib import Path

import pytest

STRICT = ["-O1", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
LANGUAGES = {"c": ["cc", "-std=c99"], "c++": ["c++", "-std=c++11", "-xc++"]}
START = """
  CUcontext context;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context))
    return 1;
"""


@pytest.fixture(params=LANGUAGES)
def build_and_run(request, shell, driver):
    def run(source):
        flags = [*STRICT, "-I.", "-isystem", driver.include, "-pthread"]
        shell(*LANGUAGES[request.param], *flags, source, "-xnone", driver.library, "-o", "program")
        return shell("./program")

    return run


def test_threads_share_one_load_in_each_context(tile_opt, build_and_run, driver, inputs):
    tile_opt("scale.tile", "--emit=c", "--arch=sm_90a", "--arch=sm_80", "-o", "scale.h")
    tile_opt("scale.tile", "--emit=c", "--arch=sm_86", "--prefix=other_", "-o", "other_scale.h")
    build_and_run(inputs / "launch.c")
    assert sorted(driver.take_log()) == [
        *(f"launch scale 3x1x1 on stream {stream}" for stream in range(8)),
        "load sm_80 on GPU 1",
        "load sm_90a on GPU 0",
    ]


def test_the_grid_is_computed_as_the_runtime_does(tile_opt, tile_run, build_and_run, driver):
    Path("k.tile").write_text(
        "@kernel(grid=(max(a // b, 1) + a % b, min(a - c, 7) * 2,\n"
        "              (a >> 2 ^ b | 1) & (b << 1) - 1))\n"
        "def k(a: i32, b: i64, c: i8):\n    pass\n"
    )
    tile_opt("k.tile", "--emit=c", "-o", "k.h")
    Path("main.c").write_text(
        f'#include "k.h"\nint main(void) {{{START}return (int)k(0, 23, 4, -2);}}'
    )
    build_and_run("main.c")
    tile_run("k.tile", "a=23", "b=4", "c=-2", "--arch=sm_80")
    assert driver.take_log() == ["load sm_80 on GPU 0", "launch k 8x14x1 on stream 0"] * 2


def test_names_and_types_of_every_kind_make_valid_c(tile_opt, build_and_run):
    Path("*/ #error").mkdir(parents=True)
    Path("*/ #error/k.tile").write_text(
        "@kernel(grid=1)\n"
        "def switch(int: ptr[f64], stream: bool, x: f16, x_: u8, linux: f64, _Größe: i16):\n"
        "    store(int, where(stream, x, 0) + x_ + linux + _Größe)\n"
        "@kernel(grid=1)\ndef größe():\n    pass\n"
    )
    tile_opt("*/ #error/k.tile", "--emit=c", "-o", "k.h")
    Path("main.c").write_text(
        f"""#include "k.h"
        #include <stdio.h>
        int main(void) {{
          CUdeviceptr out;
          double sum;
          {START}
          if (cuMemAlloc(&out, 8) || switch_(0, out, true, 0x3E00, 200, 0.25, -1000) ||
              grxC3xB6xC3x9Fe(0) || cuMemcpyDtoH(&sum, out, 8))
            return 1;
          printf("%g", sum);
          return 0;
        }}
        """
    )
    assert build_and_run("main.c") == "-798.25"


def test_it_can_be_included_beside_the_c_api(tile_opt, shell, driver, examples):
    tile_opt("scale.tile", "--emit=c", "-o", "scale.h")
    Path("main.c").write_text('#include "scale.h"\n#include <tilec.h>\n')
    api = examples.parent / "include/tile/CAPI"
    assert (
        shell("cc", *STRICT, "-fsyntax-only", "-isystem", driver.include, "-I", api, "main.c") == ""
    )


def test_a_prefix_must_be_a_name(tile_opt):
    assert "cannot start a name" in tile_opt.error("scale.tile", "--emit=c", "--prefix=a-b")
