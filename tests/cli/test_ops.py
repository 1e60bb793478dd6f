"""Each op and option, on each device, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import ndimage
from tool import FLOATS, assert_same, compute, listed, npy_bytes, random_array, run

MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def op(device):
    return lambda *arguments: compute(*arguments, "--device", device)


def assert_close(actual, exact, dtype):
    """`exact` is in float64; rounding errors scale with the largest value."""
    assert (actual.dtype, actual.shape) == (dtype, exact.shape)
    roundings = 2 if dtype == "float16" else 32  # Halves are rounded only at the end.
    scale = np.abs(exact[np.isfinite(exact)]).max(initial=0)
    np.testing.assert_allclose(actual, exact, rtol=0, atol=roundings * np.finfo(dtype).eps * scale)


@pytest.mark.parametrize(
    ("a_shape", "b_shape", "dtype"),
    [
        *(((67, 130), (130, 33), dtype) for dtype in FLOATS),
        ((2, 1, 5, 7), (3, 7, 4), "float32"),
        ((9,), (9,), "float64"),
        ((3, 2, 0), (3, 0, 3), "float32"),
    ],
)
def test_matmul(op, rng, a_shape, b_shape, dtype):
    a, b = random_array(rng, a_shape, dtype), random_array(rng, b_shape, dtype)
    assert_close(op("matmul", a, b), np.asarray(a.astype("f8") @ b.astype("f8")), dtype)


@pytest.mark.parametrize(("precision", "error"), [("full", 0), ("split", 1e-6), ("tf32", 1e-3)])
def test_matmul_by_the_identity(op, rng, precision, error):
    a = random_array(rng, (8, 8), "float32")
    product = op("matmul", a, np.eye(8, dtype="f4"), "--precision", precision)
    np.testing.assert_allclose(product, a, rtol=error, atol=0)


@pytest.mark.parametrize(
    ("shape", "axes", "dtype"),
    [
        ((65, 127), None, "float32"),
        ((2, 3, 33, 5), (0, 2, 3, 1), "uint8"),
        ((4, 5, 6), (-1, 0, -2), "complex128"),
        ((0, 3), None, "int16"),
        ((), None, "float64"),
    ],
)
def test_transpose(op, rng, shape, axes, dtype):
    a = random_array(rng, shape, dtype)
    result = op("transpose", a, *(("--axes", listed(axes)) if axes else ()))
    assert_same(result, a.transpose(axes))
    assert result.flags.c_contiguous


@pytest.mark.parametrize("mode", MODES)
def test_moving_average_modes(op, rng, mode):
    a = random_array(rng, (19, 3, 70), "float32")
    options = ["--window", "4,7", "--axis", "-1,0", "--origin=-2,1", "--cval", "-.5"]
    exact = ndimage.uniform_filter(a.astype("f8"), (7, 1, 4), None, mode, -0.5, (1, 0, -2))
    assert_close(op("moving-average", a, *options, "--mode", mode), exact, "float32")


@pytest.mark.parametrize(
    ("dtype", "result"), [("float16", "float16"), ("uint8", "float32"), ("int32", "float64")]
)
def test_moving_average_defaults_and_types(op, rng, dtype, result):
    a = random_array(rng, (3, 5000), dtype)
    exact = ndimage.uniform_filter1d(a.astype("f8"), 31)
    assert_close(op("moving-average", a, "--window", 31), exact, result)


def test_trailing_average_from_the_help(op):
    options = ["--window", 3, "--origin", 1, "--mode", "constant", "--cval", "nan"]
    result = op("moving-average", np.array([3.0, 6, 9, 12]), *options)
    assert_close(result, np.array([np.nan, np.nan, 6, 9]), "float64")


@pytest.mark.parametrize("mode", MODES)
def test_stencil_modes(op, rng, mode):
    a, weights = random_array(rng, (40, 2, 37), "float32"), random_array(rng, (3, 4), "float64")
    exact = a.astype("f8")
    for _ in range(2):
        exact = ndimage.correlate(exact, weights.T[:, None], None, mode, 2.5, (1, 0, -1))
    options = ["--steps", 2, "--axis", "2,0", "--origin", "-1,1", "--cval", 2.5]
    assert_close(op("stencil", a, weights, *options, "--mode", mode), exact, "float32")


@pytest.mark.parametrize("weights_shape", [(5,), (3, 3), (3, 2, 3)])
def test_stencil_runs_over_the_last_axes(op, rng, weights_shape):
    a, weights = random_array(rng, (2, 6, 9, 35), "int16"), random_array(rng, weights_shape, "int8")
    exact = ndimage.correlate(a.astype("f8"), np.array(weights, "f8", ndmin=4))
    assert_close(op("stencil", a, weights), exact, "float32")


@pytest.mark.parametrize("name", UFUNCS)
@pytest.mark.parametrize(("axis", "dtype"), [(0, "int16"), (-1, "uint8")])
def test_scan_of_integers(op, rng, name, axis, dtype):
    a = random_array(rng, (37, 300), dtype)
    assert_same(op("scan", a, "--op", name, "--axis", axis), UFUNCS[name].accumulate(a, axis))


def test_exclusive_scan_defaults_to_sums_along_the_last_axis(op, rng):
    a = random_array(rng, (2, 20011), "float32")
    assert_close(op("scan", a, "--exclusive"), a.cumsum(-1, "f8") - a, "float32")


@pytest.mark.parametrize("name", [*UFUNCS, "mean"])
def test_reduce_over_axes(op, rng, name):
    a = random_array(rng, (5, 33, 7), "int8")
    result = op("reduce", a, "--op", name, "--axis", "0,-1", "--keepdims")
    expected = getattr(np, name)(a, (0, -1), keepdims=True)
    if name == "mean":
        assert_close(result, expected, "float64")
    else:
        assert_same(result, expected)


@pytest.mark.parametrize("dtype", FLOATS)
def test_reduce_defaults_to_the_sum_of_everything(op, rng, dtype):
    a = np.abs(random_array(rng, (301, 211), dtype))
    assert_close(op("reduce", a), np.asarray(a.sum(dtype="f8")), dtype)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32"])
def test_add_broadcasts(op, rng, dtype):
    a, b = random_array(rng, (5, 1, 67), dtype), random_array(rng, (9, 1), dtype)
    assert_same(op("add", a, b), a + b)


def test_bfloat16_is_computed_and_written_as_float32(op):
    result = op("add", np.array([256.0, 1]), np.array([1.0, 2**-7]), "--dtype", "bfloat16")
    assert_same(result, np.array([256, 1 + 2**-7], "f4"))


@pytest.mark.parametrize(
    ("inputs", "arguments"),
    [
        (2, ["matmul"]),
        (1, ["transpose"]),
        (1, ["moving-average", "--window", "5,9"]),
        (1, ["scan"]),
        (1, ["reduce", "--axis", 0]),
        (2, ["add"]),
    ],
)
def test_fortran_order_and_byte_order_change_no_bit(op, rng, inputs, arguments):
    a = random_array(rng, (300, 300), "float32")
    unusual = np.asfortranarray(a.astype(">f4"))
    assert_same(op(*arguments, *[unusual] * inputs), op(*arguments, *[a] * inputs))


def test_a_mapped_file_gives_the_same_result_as_a_pipe(device, rng):
    a = random_array(rng, 1_000_003, "float32")
    mapped = compute("scan", a, "--device", device)
    assert_close(mapped, a.cumsum(dtype="f8"), "float32")
    assert_same(compute("scan", "-", "--device", device, input=npy_bytes(a)), mapped)


def test_auto_takes_a_gpu_only_if_there_is_one(rng):
    a = random_array(rng, 100_003, "float32")
    default = "cuda" if b"default device: cuda" in run("info").stdout else "cpu"
    assert_same(compute("scan", a), compute("scan", a, "--device", default))
