"""Programs that the fuzzer has caught the compiler getting wrong."""

import numpy as np
import pytest


@pytest.mark.parametrize("source", ["i32", "u8"])
@pytest.mark.parametrize(
    ("target", "wanted"), [("f8e4m3", [0, 3, 16, 208]), ("f8e5m2", [0, 3, 16, 224])]
)
def test_integers_cast_to_8_bit_floats(run, source, target, wanted):
    x, out = np.array([0, 3, 17, 210], np.int32), np.zeros(4, np.float32)
    kernel = f"""
        @kernel(grid=1)
        def k(x, out):
            at = arange(0, 4)
            store(out + at, load(x + at).to({source}).to({target}))
    """
    run(kernel, x=x, out=out)
    np.testing.assert_array_equal(out, wanted)
