import io
from pathlib import Path

import numpy as np
import pytest

TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
RUN = ["keep.tile", "--device=sim", "--save=x=out.npy"]


@pytest.fixture(autouse=True)
def kernel(in_own_folder):
    Path("keep.tile").write_text("@kernel(grid=1)\ndef keep(x):\n    pass\n")


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize("dtype", TYPES)
def test_any_order_of_bytes_and_axes_is_read(tile_run, dtype):
    expected = (np.arange(24).reshape(2, 3, 4) % 7 * 9).astype(dtype)
    swapped = expected.astype(expected.dtype.newbyteorder(">"))
    forms = [expected, swapped, np.asfortranarray(swapped)]
    for version, array in enumerate(forms, start=1):
        Path("a b.npy").write_bytes(saved(array, (version, 0)))
        tile_run(*RUN, "x=a b.npy")
        np.testing.assert_array_equal(np.load("out.npy"), expected, strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,) * 32])
def test_shapes_survive(tile_run, shape):
    np.save("x.npy", np.ones(shape, np.float32))
    tile_run(*RUN, "x=x.npy")
    np.testing.assert_array_equal(np.load("out.npy"), np.ones(shape, np.float32), strict=True)


@pytest.mark.parametrize("dtype", ["u2", "V2"])
def test_bits_take_the_type_that_follows_the_path(tile_run, dtype):
    bits = np.uint16([0x3FC0, 0xC000])
    np.save("x.npy", bits.view(dtype))
    assert tile_run(*RUN, "x=x.npy:bf16", "--print=x").stdout == "x:\n1.5  -2\n"
    np.testing.assert_array_equal(np.load("out.npy"), bits, strict=True)
    assert "not the size of f32" in tile_run.error(*RUN, "x=x.npy:f32")


GOOD = saved(np.zeros(4, np.float32))
REFUSED = {
    "empty": (b"", "not a .npy file"),
    "text": (b"1,2,3\n4,5,6\n7,8,9\n", "not a .npy file"),
    "archive": (b"PK\x03\x04" + GOOD, ".npz archive"),
    "version": (GOOD.replace(b"Y\x01", b"Y\x04"), "version 4"),
    "short header": (GOOD[:40], "ends inside its header"),
    "short data": (GOOD[:-1], "needs 16 bytes, and it has 15"),
    "no shape": (GOOD.replace(b"'shape': (4,),", b" " * 14), "header is damaged"),
    "negative": (GOOD.replace(b"(4,)", b"(-4)"), "header is damaged"),
    "huge": (GOOD.replace(b"(4,), }" + b" " * 20, b"(4294967296, 4294967296), }"), "memory"),
    "complex": (saved(np.zeros(2, np.complex64)), "its elements are '<c8'"),
    "objects": (saved(np.array([None])), "its elements are '|O'"),
    "records": (saved(np.zeros(2, [("a", "i4")])), "records"),
    "raw": (saved(np.zeros(2, "V2")), "x.npy:bf16"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_is_refused_with_the_cause(tile_run, case):
    contents, cause = REFUSED[case]
    Path("bad.npy").write_bytes(contents)
    error = tile_run.error(*RUN, "x=bad.npy")
    assert "bad.npy" in error and cause in error
    assert not Path("out.npy").exists()
