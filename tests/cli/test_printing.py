"""Without -o, a result appears exactly as NumPy prints it."""

import numpy as np
import pytest
from tool import COPY, DTYPES, FLOATS, in_order, random_array, run

pytestmark = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.3.0",
    reason="older NumPy changes to exponents at other sizes",
)

SHAPES = [(), (), (1,), (7,), (90,), (1000,), (1001,), (3, 40), (200, 6), (2, 3, 4), (7, 8, 30)]
SPECIALS = [0, -0.0, np.nan, np.inf, -np.inf]


def assert_prints_as_numpy(array):
    assert run(*COPY, array, *in_order(array)).stdout.decode() == f"{array!s}\n"


def varied_floats(rng, shape):
    values = rng.uniform(1, 10, shape) * rng.choice([-1, 1], shape) if shape else rng.normal()
    values = np.round(values, rng.integers(0, 12)) * 10.0 ** rng.integers(-6, 10)
    values = values * 10.0 ** rng.integers(0, rng.choice([1, 1, 3, 120]), shape)
    return np.where(rng.random(shape) < rng.choice([0, 0.2]), rng.choice(SPECIALS, shape), values)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("seed", range(250))
def test_random_floats(seed):
    rng = np.random.default_rng(seed)
    shape = SHAPES[rng.integers(len(SHAPES))]
    array = np.empty(shape, rng.choice([*FLOATS, "complex64", "complex128"]))
    array.real = varied_floats(rng, shape)
    if array.dtype.kind == "c":
        array.imag = varied_floats(rng, shape)
    assert_prints_as_numpy(array)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 25), (7, 1, 8, 20)])
def test_each_type(dtype, shape):
    assert_prints_as_numpy(random_array(np.random.default_rng(5), shape, dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_extremes_and_thresholds(dtype):
    limits = np.finfo(dtype)
    for value in [limits.max, limits.smallest_subnormal, 1e-4, 999, 1000, 2**-6, *SPECIALS]:
        assert_prints_as_numpy(np.array(value, dtype))
        assert_prints_as_numpy(np.array([value], dtype))
    assert_prints_as_numpy((2.0 ** np.arange(-24, 16)).astype(dtype))


def test_eight_axes():
    assert_prints_as_numpy(np.ones((1, 2, 1, 1, 1, 1, 2, 30), bool))
