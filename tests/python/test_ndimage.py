"""The signatures, correlations and uniform filters of smemkit.ndimage, against SciPy."""

import inspect

import numpy as np
import pytest
from cases import MODES, pick
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage as reference
from smemkit import ndimage

NAMES = [name for name in ndimage.__all__ if name.startswith(("convolve", "correlate", "uniform"))]
ALL_MODES = [*MODES, "grid-mirror", "grid-wrap", "grid-constant"]
TYPES = ["float32", "float64", "uint8", "int16", "int64", "complex64"]


def random_call(rng, name, types=TYPES):
    """Weights are eighths, so that integer results do not hang on the order of a sum."""
    shape = rng.integers(3, 8, rng.integers(1, 5))
    values = rng.uniform(0, 40, shape)
    dtype = np.dtype(pick(rng, types))
    values = (values + 1j * values[::-1] if dtype.kind == "c" else values).astype(dtype)
    options = {"mode": pick(rng, ALL_MODES), "cval": pick(rng, [0, 3, 2.5])}
    if name.endswith("1d"):
        count, options["axis"] = 1, int(rng.integers(-values.ndim, values.ndim))
    elif rng.random() < 0.5:
        count = values.ndim
    else:
        count = int(rng.integers(1, values.ndim + 1))
        options["axes"] = tuple(int(axis) for axis in rng.permutation(values.ndim)[:count])
    lengths = [int(n) for n in rng.integers(1, 12 if name.endswith("1d") else 5, count)]
    origins = [int(rng.integers(-(n // 2), (n + 1) // 2)) for n in lengths]
    options["origin"] = origins[0] if name.endswith("1d") else origins
    if dtype.kind != "c":
        options["output"] = pick(rng, [None, None, np.float64, np.float32, np.int32])
    if name == "uniform_filter" and rng.random() < 0.3:
        options["mode"] = [pick(rng, MODES) for _ in lengths]
    if name.startswith("uniform"):
        return values, lengths[0] if name.endswith("1d") else lengths, options
    if count < values.ndim and "axes" in options:
        lengths = [lengths[index] for index in np.argsort(options["axes"])]
    weights = rng.integers(0, 3, lengths) / 8
    if options.get("output") is None and rng.random() < 0.2:
        weights = weights + 1j * rng.integers(1, 3, lengths)
    return values, weights, options


def assert_as_scipy(actual, expected, call):
    assert actual.dtype == expected.dtype, call
    if expected.dtype.kind in "iu":
        assert_array_equal(actual, expected, str(call))
    else:
        assert_allclose(
            actual, expected, 200 * np.finfo(expected.dtype).eps, 1e-12, err_msg=str(call)
        )


@pytest.mark.parametrize("name", ndimage.__all__)
def test_signature(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in found]

    assert parameters(ndimage) == parameters(reference)


@pytest.mark.parametrize("name", NAMES)
def test_random_arguments(library, name):
    rng = np.random.default_rng(NAMES.index(name))
    for _ in range({"numpy": 300, "torch": 40}.get(library.name, 2)):
        values, second, options = random_call(rng, name)
        expected = getattr(reference, name)(values, second, **options)
        actual = getattr(ndimage, name)(library.wrap(values), second, **options)
        assert_as_scipy(library.unwrap(actual), expected, (values.dtype, second, options))


@pytest.mark.parametrize("name", ["binary_dilation", "morphological_gradient", "maximum_filter"])
def test_a_masked_output_is_written(name):
    output = np.ma.zeros((4, 4))
    window = np.ones((2, 2)) if name.startswith("binary") else 2
    getattr(ndimage, name)(np.eye(4), window, output=output)
    assert_array_equal(output, getattr(reference, name)(np.eye(4), window))


def test_output_may_be_an_array_or_the_input():
    values = np.arange(12.0).reshape(3, 4) ** 2
    expected = reference.uniform_filter(values)
    for output in (np.empty((4, 3)).T, values):
        assert ndimage.uniform_filter(values, output=output) is output
        assert_allclose(output, expected)


@pytest.mark.parametrize(
    "values", [[1, 5, 9], np.array([1, 1, 1, 0], bool), np.arange(4, dtype=">f4"), np.ones((0, 2))]
)
@pytest.mark.parametrize("size", [1, 3])
def test_other_inputs(values, size):
    result = ndimage.uniform_filter(values, size)
    assert result is not values
    assert_allclose(result, reference.uniform_filter(values, size), 1e-6)


def test_negative_results_wrap_as_in_scipy():
    values = np.uint8([0, 9, 0, 200])
    assert_array_equal(ndimage.correlate1d(values, [1, -1]), reference.correlate1d(values, [1, -1]))


@pytest.mark.parametrize("name", ["correlate1d", "convolve1d"])
@pytest.mark.parametrize("mode", MODES)
def test_integers_are_summed_in_scipys_order(name, mode):
    values = np.random.default_rng(0).integers(0, 30, (300, 2), "i2")
    tenths = np.array([1, 2, 3, 7, 0, 4, 1]) / 10
    for weights in (
        np.ones(3) / 3,
        np.ones(6) / 6,
        tenths,
        tenths + tenths[::-1],
        tenths - tenths[::-1],
    ):
        options = {"axis": 0, "mode": mode, "cval": 3, "origin": -1}
        expected = getattr(reference, name)(values, weights, **options)
        assert_array_equal(getattr(ndimage, name)(values, weights, **options), expected)
    assert ndimage.correlate1d(np.uint8([3, 4, 5]), np.ones(3) / 3)[1] == 4


def test_jax_narrows_only_the_result():
    jax = pytest.importorskip("jax")
    with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(False):
        values = jax.numpy.array([123456789] * 2, "int32")
        for result in (
            ndimage.correlate1d(values, [1]),
            ndimage.correlate1d(values, [1], output=np.int64),
            ndimage.uniform_filter(values),
        ):
            assert (result.dtype, result.tolist()) == (np.int32, [123456789] * 2)


@pytest.mark.parametrize("weights", [[1], [2 + 1j]])
@pytest.mark.parametrize("value", [complex(1, np.inf), complex(np.nan, 1), np.inf])
def test_complex_parts_stay_apart(library, value, weights):
    if library.name not in ("numpy", "jax"):
        pytest.skip("this library joins the parts by arithmetic")
    values = np.full(3, value)
    actual = library.unwrap(ndimage.correlate(library.wrap(values), weights))
    assert_array_equal(actual.view(float), reference.correlate(values, weights).view(float))


def test_a_weight_that_is_nan_is_used():
    assert np.isnan(ndimage.correlate([1.0, 2.0], [np.nan, 1])).all()


def test_an_axis_and_a_size_are_integers():
    with pytest.raises(TypeError, match="uniform_filter1d: axis is None"):
        ndimage.uniform_filter1d(np.ones((3, 3)), 3, axis=None)
    with pytest.raises(TypeError, match=r"uniform_filter1d: size is 2\.7"):
        ndimage.uniform_filter1d(np.ones(3), 2.7)


def test_where_we_are_more_exact():
    nan = np.nan
    assert_array_equal(ndimage.uniform_filter1d([1, nan, 1, 1, 1], 3), [nan, nan, nan, 1, 1])
    assert_array_equal(ndimage.uniform_filter1d([1e30, 3, 3, 3, 3], 3)[2:], [3, 3, 3])
    assert_array_equal(ndimage.correlate1d([1, nan, 1], [0, 1, 0]), [1, nan, 1])
    assert_array_equal(ndimage.correlate([1e20], [1e-20]), [1e20 * 1e-20])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ndimage.uniform_filter(x, (3, 3, 3)), "size is"),
        (lambda x: ndimage.uniform_filter(x, axes=(0, 0)), "axes is"),
        (lambda x: ndimage.uniform_filter(x, mode="edge"), "mode is 'edge'"),
        (lambda x: ndimage.uniform_filter(x, output=np.ones(3)), "output has shape"),
        (lambda x: ndimage.uniform_filter1d(x, 0), "uniform_filter1d: size is 0"),
        (lambda x: ndimage.correlate(x, [1, 2]), "weights has shape"),
        (lambda x: ndimage.convolve1d(x, [1, 2], origin=5), "convolve1d: origin is 5"),
        (lambda x: ndimage.convolve(x[0], [1] * 4, origin=2), "origin is 2; expected -2 to 1"),
        (lambda x: ndimage.uniform_filter(x, origin=2), "uniform_filter: origin is 2"),
        (lambda x: ndimage.correlate1d(x, [1], axis=2), "axis is 2; input has 2 axes"),
    ],
)
def test_wrong_call(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.ones((3, 3)))
