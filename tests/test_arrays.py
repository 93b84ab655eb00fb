import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from pinnate.arrays import through_numpy

ON_ONE_CORE = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import jax, numpy as np
from pinnate.arrays import through_numpy
twice = jax.jit(jax.vmap(lambda x: through_numpy(lambda rows: 2 * rows, x + 1, 1)))
print(int(twice(np.ones((100_000, 1))).sum()))
"""


@pytest.mark.parametrize("shape", [(), (0,), (7,), (3, 5001)])
def test_numpy_sees_every_digit_of_each_row_whatever_the_batch(shape):
    x = np.random.default_rng(0).normal(size=(4, *shape, 2))

    def function(rows):
        return np.stack([rows[..., 0], -rows[..., 1], rows.prod(axis=-1)], axis=-1)

    with jax.enable_x64(True):
        values = jax.jit(jax.vmap(lambda own: through_numpy(function, own, 3)))(jnp.asarray(x))
    assert np.array_equal(values, function(x))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="the process cannot be held to one core")
def test_a_large_call_returns_on_one_core():
    assert subprocess.run([sys.executable, "-c", ON_ONE_CORE], capture_output=True, timeout=120).stdout == b"400000\n"
