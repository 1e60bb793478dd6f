"""The Gaussian, edge, rank and morphology filters of smemkit.ndimage, against SciPy."""

import pickle
import runpy
import sys
import tracemalloc
import types
from fractions import Fraction
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from cases import MODES, pick
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage as reference
from smemkit import ndimage

TYPES = ["float32", "float64", "uint8", "int8", "uint16", "int16", "int32", "uint32", "int64"]
GAUSSIANS = [name for name in ndimage.__all__ if name.startswith("gaussian")]
EDGES = ["laplace", "prewitt", "sobel"]
EXTREMES = [name for name in ndimage.__all__ if name.startswith(("minimum", "maximum"))]
RANKS = ["median_filter", "percentile_filter", "rank_filter"]
GREY = [name for name in ndimage.__all__ if name.startswith("grey") or name.endswith("hat")]
GREY += ["morphological_gradient"]
BINARY = [name for name in ndimage.__all__ if name.startswith("binary")]


def random_image(rng, dtype, least_ndim=1):
    """Some have flat regions, where the last bit of a sum decides an integer result."""
    ndim = rng.integers(least_ndim, 5)
    shape = rng.integers(6, {1: 300, 2: 40, 3: 14, 4: 8}[ndim], ndim)
    most = 100 if dtype in ("float32", "float64") else min(np.iinfo(dtype).max, 10**6)
    values = rng.uniform(0 if dtype.startswith("u") else -most, most, shape)
    values = np.where(values > 0, most, values) if rng.random() < 0.3 else values
    return np.array(values, dtype, order=pick(rng, "CCF"))


def some_axes(rng, ndim, options, in_order=False):
    """For axes in another order, SciPy's dilations shift the wrong ones."""
    if rng.random() < 0.6:
        return ndim
    count = int(rng.integers(1, ndim + 1))
    axes = rng.permutation(ndim)[:count].tolist()
    options["axes"] = sorted(axes) if in_order else axes
    return count


def origins_for(rng, shape):
    return [int(rng.integers(-(n // 2), (n + 1) // 2)) for n in shape]


def linear_call(rng, name):
    image = random_image(rng, pick(rng, TYPES))
    options = {"cval": pick(rng, [0, 3, 2.5])}
    options["output"] = pick(rng, [None, None, None, np.float64, np.float32, np.int32])
    is_along_one = name in ("gaussian_filter1d", "prewitt", "sobel")
    count = image.ndim if is_along_one else some_axes(rng, image.ndim, options)
    modes = [pick(rng, MODES) for _ in range(count)]
    options["mode"] = modes[0] if name.endswith("1d") else pick(rng, [modes, modes[0]])
    if is_along_one:
        options["axis"] = int(rng.integers(-image.ndim, image.ndim))
    if name in GAUSSIANS:
        options["sigma"] = pick(rng, [0.5, 1, 2.3])
        options |= pick(rng, [{}, {"truncate": 2}, {"radius": 3}])
    if name == "gaussian_filter":
        options["sigma"] = [pick(rng, [0, 0.5, 1, 3]) for _ in modes]
    if name.startswith("gaussian_filter") and image.dtype.kind == "f" and not options["output"]:
        options["order"] = pick(rng, [0, 1, 2, 3])
    if (
        name == "gaussian_gradient_magnitude"
        and np.dtype(options["output"] or image.dtype).kind != "f"
    ):
        image = image % 10  # Its squares would wrap, and SciPy would warn of their roots.
    return image, options


def rank_call(rng, name):
    # SciPy's rank filters of one axis ignore a footprint's holes.
    image = random_image(rng, pick(rng, TYPES), 2 if name in RANKS else 1)
    options = {"mode": pick(rng, MODES), "cval": pick(rng, [0, 3, 2.5])}
    if rng.random() < 0.2 and "hat" not in name and "gradient" not in name:
        options["output"] = np.float64
    if name.endswith("1d"):
        size = int(rng.integers(1, 30))
        axis = int(rng.integers(image.ndim))
        return image, options | {"size": size, "axis": axis, "origin": origins_for(rng, [size])[0]}
    count = some_axes(rng, image.ndim, options, in_order=name in GREY)
    shape = [int(n) for n in rng.integers(1, {1: 7, 2: 7, 3: 5, 4: 4}[count], count)]
    options["origin"] = 0 if "axes" in options else origins_for(rng, shape)
    footprint = rng.random(shape) < 0.7
    footprint.flat[rng.integers(footprint.size)] = True
    window = pick(rng, [{"size": shape}, {"footprint": footprint}])
    if name in GREY and "output" not in options and rng.random() < 0.4 and "axes" not in options:
        window = {"structure": rng.integers(0, 9, shape) / 2, "footprint": footprint}
    if name in EXTREMES and "size" in window and rng.random() < 0.5:
        options["mode"] = [pick(rng, MODES) for _ in shape]
    taps = footprint.sum() if "footprint" in window else footprint.size
    if name == "rank_filter":
        options["rank"] = int(rng.integers(-taps, taps))
    if name == "percentile_filter":
        options["percentile"] = pick(rng, [0, 100, -30, rng.uniform(0, 100)])
    return image, options | window


def binary_call(rng, name):
    image = random_image(rng, "float32")
    share = pick(rng, [0.01, 0.5, 0.99])
    image = ((rng.random(image.shape) < share) * image).astype(pick(rng, [bool, bool, "i2", "f4"]))
    options = {"border_value": pick(rng, [0, 1]), "iterations": pick(rng, [1, 1, 2, 5, 9, 40, 0])}
    count = some_axes(rng, image.ndim, options, in_order=True)
    if rng.random() < 0.6:
        shape = rng.integers(1, 5 if count < 3 else 4, count)
        options["structure"] = rng.random(shape) < pick(rng, [0.6, 1])
        options["origin"] = 0 if "axes" in options else origins_for(rng, shape)
        if options["iterations"] == 0:
            options["structure"][tuple(shape // 2 + options["origin"])] = True
    if rng.random() < 0.4:
        options["mask"] = rng.random(image.shape) < 0.9
    return image, options | {"brute_force": True}


def calls(name, count):
    rng = np.random.default_rng(ndimage.__all__.index(name))
    draw = (
        binary_call if name in BINARY else linear_call if name in GAUSSIANS + EDGES else rank_call
    )
    for _ in range(count):
        image, options = draw(rng, name)
        yield image, options, getattr(reference, name)(image, **options)


def assert_as_scipy(name, actual, expected, image, options):
    call = f"{image.dtype} {image.shape} {options}"
    assert actual.dtype == expected.dtype, call
    if expected.dtype.kind == "f" and name in GAUSSIANS + EDGES:
        scale = np.abs(expected).max() + np.abs(image.astype(float)).max()
        assert_allclose(actual, expected, 0, 16 * np.finfo(actual.dtype).eps * scale, err_msg=call)
    else:
        assert_array_equal(actual, expected, call)


NAMES = GAUSSIANS + EDGES + EXTREMES + RANKS + GREY + BINARY


@pytest.mark.parametrize("name", NAMES)
def test_random_arguments(library, name):
    for image, options, expected in calls(name, {"numpy": 120, "torch": 12}.get(library.name, 1)):
        actual = getattr(ndimage, name)(library.wrap(image), **options)
        assert_as_scipy(name, library.unwrap(actual), expected, image, options)


@pytest.mark.parametrize("name", NAMES)
def test_dask_arrays_stay_lazy(name):
    def refuse(*_, **__):
        raise AssertionError("something was computed")

    for image, options, expected in calls(name, 2):
        chunked = da.from_array(image, [max(n // 2, 7) for n in image.shape])
        labelled = types.SimpleNamespace(data=chunked, shape=image.shape)  # As xarray wraps it.
        with dask.config.set(scheduler=refuse):
            lazy = getattr(ndimage, name)(labelled, **options)
        assert_as_scipy(name, lazy.compute(scheduler="sync"), expected, image, options)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
@pytest.mark.parametrize("size", [3, 5, 7, 12, 31])
def test_medians_of_many_tiles(library, dtype, size):
    image = np.random.default_rng(size).uniform(0, 250, (90, 131)).astype(dtype)
    actual = library.unwrap(ndimage.median_filter(library.wrap(image), size))
    assert_array_equal(actual, reference.median_filter(image, size))


@pytest.mark.parametrize("dtype", ["uint8", "int16"])
@pytest.mark.parametrize("sigma", [0.7, 1, 1.5, 4])
def test_flat_integer_regions_are_truncated_as_in_scipy(library, dtype, sigma):
    levels = np.arange(256).astype(dtype).reshape(-1, 1, 1) + np.zeros((2, 2), dtype)
    actual = library.unwrap(ndimage.gaussian_filter(library.wrap(levels), (0, sigma, sigma)))
    assert_array_equal(actual, reference.gaussian_filter(levels, (0, sigma, sigma)))


@pytest.mark.parametrize("size", [2, 3, 49, 255, 3001, 9001])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "bool"])
def test_integer_means_are_scipys(library, dtype, size):
    image = np.random.default_rng(size).integers(-30000, 30000, (9, 400)).astype(dtype)
    actual = library.unwrap(ndimage.uniform_filter(library.wrap(image), (3, size)))
    assert_array_equal(actual, reference.uniform_filter(image, (3, size)))


@pytest.mark.parametrize("mode", ["reflect", "mirror", "nearest", "wrap", "constant"])
@pytest.mark.parametrize("dtype", ["uint8", "int32", "uint32"])
def test_integer_means_of_windows_about_as_long_as_their_axes(dtype, mode):
    image = np.random.default_rng(0).integers(0, 2**32, (2, 21, 70)).astype(dtype)[:, ::-1]
    for size, origin in ((18, 0), ((1, 40, 1), (0, -20, 0)), ((7, 3, 301), (3, 0, 99))):
        for cval in (7, 0.5):
            options = {"size": size, "origin": origin, "mode": mode, "cval": cval}
            expected = reference.uniform_filter(image, **options)
            assert_array_equal(ndimage.uniform_filter(image, **options), expected, strict=True)


@pytest.mark.parametrize("shape", [(2,), (1001,), (40, 3), (40, 70)])
def test_a_huge_integer_or_a_fraction_leaves_no_trace_in_later_means(shape):
    image = np.random.default_rng(0).integers(-999, 999, shape)
    expected = reference.uniform_filter1d(image, 9, 0, mode="nearest")
    assert_array_equal(ndimage.uniform_filter1d(image, 9, 0, mode="nearest"), expected)
    for odd in (image, image.astype(float)):
        odd[0] = 2**60 if odd.dtype == int else 0.1
        means = ndimage.uniform_filter1d(odd, 9, 0, int, "nearest")
        assert_array_equal(means[5:], expected[5:])


def test_a_long_integer_mean_takes_no_copy():
    line = np.random.default_rng(0).integers(0, 256, 10**5, "u1")
    tracemalloc.start()
    means = ndimage.uniform_filter(line, 9001)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.2 * line.nbytes
    assert_array_equal(means, reference.uniform_filter(line, 9001))


def test_sums_on_both_sides_of_int32_are_truncated():
    sums = np.array([-(2**31) - 1.5, -(2**31) + 0.5, -0.9, 2**31 - 0.5, 2**31 + 0.5])
    for values in (sums[1:4], sums):
        actual = ndimage.correlate1d(np.tile(values, 20), [1], output=np.int64)
        assert actual.tolist() == [int(value) for value in values] * 20


def test_wide_integers_are_exact_and_a_nan_stays_in_its_windows(library):
    big = 2**62 + np.array([3, 1, 2, 5, 4])
    for function, ranks in (
        (ndimage.minimum_filter, [1, 1, 1, 2, 4]),
        (ndimage.maximum_filter, [3, 3, 5, 5, 5]),
    ):
        assert (library.unwrap(function(library.wrap(big), 3)) - 2**62).tolist() == ranks
    values = np.array([1, 1, np.nan, 1, 1, 1])
    for function in (ndimage.minimum_filter, ndimage.maximum_filter, ndimage.median_filter):
        assert np.isnan(library.unwrap(function(library.wrap(values), 3))).tolist() == [
            0,
            1,
            1,
            1,
            0,
            0,
        ]


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32"])
@pytest.mark.parametrize("name", ["grey_dilation", "grey_erosion", "grey_opening"])
def test_a_structure_leaves_out_where_it_is_minus_infinity(library, name, dtype):
    image = np.random.default_rng(0).integers(50, 200, (9, 11)).astype(dtype)
    ball = np.array([[-np.inf, 1, -np.inf], [1, 3, 1], [-np.inf, 1, -np.inf]])
    actual = library.unwrap(getattr(ndimage, name)(library.wrap(image), structure=ball))
    expected = getattr(reference, name)(image, structure=ball.clip(0), footprint=ball > 0)
    assert_array_equal(actual, expected)


def test_heights_are_added_in_the_outputs_type():
    image = np.uint8([20, 250, 30, 1])
    for output in (np.int16, np.float32):
        dilated = ndimage.grey_dilation(image, structure=[9] * 3, output=output)
        assert dilated.tolist() == [259, 259, 259, 39]
        eroded = ndimage.grey_erosion(image, structure=[50] * 3, output=output)
        assert eroded.tolist() == [-30, -30, -49, -49]


@pytest.mark.parametrize(
    "call",
    [
        lambda module, x: module.grey_opening(x > 900, structure=np.zeros((2, 2))),
        lambda module, x: module.maximum_filter(x, (1, 3), origin=1),
        lambda module, x: module.minimum_filter(x, (3.5, np.float32(2))),
        lambda module, x: module.percentile_filter(x, np.array(20), 3),
        lambda module, x: module.uniform_filter(x, 3, mode="constant", cval=Fraction(1, 2)),
        lambda module, x: module.uniform_filter(x, (1, 3), mode=(None, "wrap"), origin=(None, 0)),
        lambda module, x: module.gaussian_filter(x * 0 + 1000, np.float32(1.3)),
        lambda module, x: module.gaussian_filter(x.reshape(12, 10, 3), 20),
        lambda module, x: module.median_filter(x.reshape(12, 10, 3), (1, 3, 15), mode="wrap"),
    ],
)
def test_unusual_calls_that_scipy_takes(call):
    image = np.random.default_rng(0).integers(0, 2000, (18, 20), "u2")
    assert_array_equal(call(ndimage, image), call(reference, image), strict=True)


def test_an_object_with_raw_data_gives_its_own_array():
    class Scaled:
        data = np.uint8([2, 4, 6])
        shape = data.shape

        def __array__(self, dtype=None, copy=None):
            return self.data * 0.25

    assert ndimage.maximum_filter(Scaled(), 3).tolist() == [1, 1.5, 1.5]


def test_a_nan_is_zero_for_the_next_axis_of_an_integer_result(library):
    image = np.full((5, 5), 90, "f4")
    image[2, 2] = np.nan
    means = ndimage.uniform_filter(library.wrap(image), 3, output=np.uint8)
    assert library.unwrap(means)[2].tolist() == [90, 60, 60, 60, 90]


@pytest.mark.parametrize("name", ["white_tophat", "morphological_gradient", "gaussian_laplace"])
def test_combined_filters_keep_bfloat16_in_torch(name):
    torch = pytest.importorskip("torch")
    image = torch.arange(12.0).reshape(3, 4) % 5
    actual = getattr(ndimage, name)(image.bfloat16(), 2)
    assert actual.dtype == torch.bfloat16
    assert_allclose(actual.float(), getattr(reference, name)(image.numpy(), 2), atol=0.01)


def test_a_footprint_of_one_axis_has_holes():
    assert ndimage.median_filter([1, 9, 2, 9, 3], footprint=[1, 0, 1, 0, 1])[2] == 2


@pytest.mark.parametrize("name", ["binary_dilation", "binary_erosion"])
def test_a_front_runs_through_a_maze(name):
    mask = np.ones((81, 90), bool)
    mask[1::4, 1:] = mask[3::4, :-1] = False
    seed = np.zeros_like(mask)
    seed[0, 45] = True
    for iterations in (700, 0):
        arguments = (
            (seed, None, iterations, mask)
            if "dil" in name
            else (~seed, None, iterations, mask, None, 1)
        )
        assert_array_equal(getattr(ndimage, name)(*arguments), getattr(reference, name)(*arguments))


def test_steps_that_never_settle_are_refused():
    with pytest.raises(ValueError, match="never stops changing"):
        ndimage.binary_dilation([0, 1, 0, 0, 0], [1, 0, 1], iterations=0)


@pytest.mark.parametrize(
    ("name", "argument", "spare_arrays"),
    [
        ("gaussian_filter", 2, 0),
        ("uniform_filter", 3, 0),
        ("median_filter", 3, 0),
        ("maximum_filter", 9, 0),
        ("correlate", np.ones((3, 3)) / 9, 0),
        ("sobel", 0, 0),
        ("white_tophat", 9, 1),
    ],
)
def test_an_integer_image_is_filtered_straight_into_its_output(name, argument, spare_arrays):
    image = np.random.default_rng(0).integers(0, 60000, (500, 1000), "u2")
    output = np.empty_like(image)
    tracemalloc.start()
    assert getattr(ndimage, name)(image, argument, output=output) is output
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (spare_arrays + 0.2) * image.nbytes
    assert_array_equal(output, getattr(ndimage, name)(image, argument))
    assert_array_equal(getattr(ndimage, name)(image, argument, output=image), output)


def test_the_example_finds_its_cells(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["background.py", str(tmp_path / "cells.png")])
    runpy.run_path(Path(__file__).parents[2] / "examples/background.py", run_name="__main__")
    raw, _, flattened = (
        int(line.split("%")[0].split()[-1]) for line in capsys.readouterr().out.splitlines()
    )
    assert raw < 60 < 90 < flattened
    assert (tmp_path / "cells.png").read_bytes().startswith(b"\x89PNG")


def test_other_names_go_to_scipy_or_cupy(monkeypatch):
    from smemkit.ndimage import label

    assert label(np.array([1, 0, 1]))[1] == 2
    assert pickle.loads(pickle.dumps(label)) is label
    with pytest.raises(AttributeError, match="blur"):
        _ = ndimage.blur

    class CuPyArray:
        pass

    cupyx = types.SimpleNamespace(label=lambda input: "from cupyx")
    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(ndarray=CuPyArray))
    monkeypatch.setitem(sys.modules, "cupyx.scipy.ndimage", cupyx)
    monkeypatch.setattr("smemkit._libraries._by_module", {})
    assert label(input=CuPyArray()) == "from cupyx"


def test_objects_are_refused_and_a_real_type_is_promoted():
    with pytest.raises(RuntimeError, match="uniform_filter: input has type object"):
        ndimage.uniform_filter(np.array([0.5] * 3, object))
    with pytest.warns(UserWarning, match="promoting specified output dtype to complex") as caught:
        assert ndimage.correlate([1.0, 2.0], [1j], output=np.float32).dtype == np.complex64
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ndimage.gaussian_filter(x, -1), "gaussian_filter: sigma is -1"),
        (lambda x: ndimage.gaussian_filter(x, np.nan), "sigma is nan"),
        (lambda x: ndimage.gaussian_filter(x, "wide"), "sigma is 'wide'"),
        (lambda x: ndimage.gaussian_filter(x, 1e12), "sigma is 1000000000000.0, which"),
        (lambda x: ndimage.gaussian_filter(x, (1, 2, 3)), "sigma is"),
        (lambda x: ndimage.gaussian_filter(x, 1, order=-1), "order is -1"),
        (lambda x: ndimage.gaussian_laplace(x, 1, radius=1.5), "gaussian_laplace: radius is 1.5"),
        (lambda x: ndimage.median_filter(x), "median_filter: the window is missing"),
        (lambda x: ndimage.median_filter(x, 0), "size is 0"),
        (lambda x: ndimage.median_filter(x, 10**6), "median_filter: size .* at most 2\\^20"),
        (lambda x: ndimage.maximum_filter(x, 10**12), "maximum_filter: size is 1000000000000"),
        (lambda x: ndimage.rank_filter(x, 9, 3), "rank is 9; expected -9 to 8"),
        (lambda x: ndimage.percentile_filter(x, 101, 3), "percentile is 101"),
        (lambda x: ndimage.minimum_filter(x, footprint=[1, 1]), "footprint has shape"),
        (
            lambda x: ndimage.grey_opening(x, footprint=[[0]]),
            "grey_opening: footprint is all zeros",
        ),
        (lambda x: ndimage.minimum_filter(x + 1j, 3), "input has type complex128"),
        (lambda x: ndimage.binary_erosion(x, iterations=1.5), "iterations is 1.5"),
        (lambda x: ndimage.binary_erosion(x, mask=[1]), "mask has shape"),
        (lambda x: ndimage.grey_dilation([1], structure=[np.inf]), "heights has inf"),
        (lambda x: ndimage.grey_dilation([1], structure=[-np.inf]), "heights are all -inf"),
        (lambda x: ndimage.sobel(x, 2), "sobel: axis is 2"),
    ],
)
def test_wrong_calls_raise_scipys_error_and_ours(call, message):
    with pytest.raises(RuntimeError, match=message) as caught:
        call(np.ones((3, 3)))
    assert isinstance(caught.value, ValueError)
