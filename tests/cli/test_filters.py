"""The Gaussian, separable and rank filters, and the stencil's source, whole and in pieces."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage
from tool import assert_same, compute, refusal

RNG = np.random.default_rng(13)
IMAGE = RNG.integers(0, 60000, (70, 90), "u2")
PHOTO = RNG.random((40, 50, 3))
FOOTPRINT = np.asfortranarray([[1, 1, 0], [0, 1, 0]], bool)


@pytest.fixture(params=[(), ("--memory-limit", "40K")], ids=["whole", "pieces"])
def op(request, device):
    return lambda *arguments: compute(*arguments, "--device", device, *request.param)


def test_gaussian(op):
    assert_allclose(
        op("gaussian-filter", IMAGE, "--sigma", 1), ndimage.gaussian_filter(IMAGE, 1, 0, "f8"), 1e-6
    )
    result = op(
        "gaussian-filter",
        PHOTO,
        "--sigma",
        "1,2,0",
        "--order",
        "0,3,0",
        "--radius",
        4,
        "--mode",
        "wrap,constant,wrap",
        "--cval",
        2,
    )
    expected = ndimage.gaussian_filter(
        PHOTO, (1, 2, 0), (0, 3, 0), None, ["wrap", "constant", "wrap"], 2, radius=4
    )
    assert_allclose(result, expected, 0, 1e-14)


def test_separable(op):
    rows = np.asfortranarray([[-1, 0, 1], [1, 2, 1]], ">i2")
    result = op("separable-filter", IMAGE, rows, "--result-dtype", "int32")
    assert_same(result, ndimage.sobel(IMAGE, 0, "i4"))
    result = op("separable-filter", PHOTO, np.array([0.5, 0.25]), "--axis", 1, "--origin=-1")
    assert_allclose(result, ndimage.correlate1d(PHOTO, [0.5, 0.25], 1, origin=-1))


def test_rank(op):
    assert_same(op("rank-filter", IMAGE, "--size", 3), ndimage.median_filter(IMAGE, 3))
    result = op("rank-filter", PHOTO, "--size", "5,2", "--axis", "0,1", "--rank=-3")
    assert_same(result, ndimage.rank_filter(PHOTO, -3, (5, 2, 1)))
    result = op("rank-filter", IMAGE, "--footprint", FOOTPRINT, "--op", "max", "--steps", 2)
    once = ndimage.maximum_filter(IMAGE, footprint=FOOTPRINT)
    assert_same(result, ndimage.maximum_filter(once, footprint=FOOTPRINT))
    result = op("rank-filter", PHOTO, "--heights", -np.eye(3), "--op", "min")
    assert_same(result, ndimage.grey_erosion(PHOTO, structure=np.eye(3)[None]))


def test_integer_averages(op):
    result = op("moving-average", IMAGE, "--window", "3,5", "--result-dtype", "uint16")
    assert_same(result, ndimage.uniform_filter(IMAGE, (3, 5)))


def test_a_source_and_a_mode_for_each_axis(op):
    plate, source = RNG.random((60, 80)), RNG.random((60, 1))
    weights = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]) / 4
    expected = plate
    for _ in range(11):
        walled = np.pad(expected, [(1, 1), (0, 0)], constant_values=7)
        expected = ndimage.correlate(walled, weights, mode="wrap")[1:-1] + source
    result = op(
        "stencil",
        plate,
        weights,
        "--steps",
        11,
        "--source",
        source,
        "--mode",
        "constant,wrap",
        "--cval",
        "7,0",
    )
    assert_allclose(result, expected, 1e-13)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gaussian-filter", IMAGE, "--sigma=-1"], "sigma is -1; expected a finite number"),
        (["gaussian-filter", IMAGE, "--sigma", "1,x"], "--sigma is '1,x'"),
        (["gaussian-filter", IMAGE, "--sigma", 1e9], "gives a radius of 4000000000"),
        (["gaussian-filter", IMAGE, "--sigma", 1, "--order", "0,1,2"], "order has 3 values"),
        (["gaussian-filter", IMAGE, "--sigma", 1, "--result-dtype", "bool"], "dtype is bool"),
        (["separable-filter", IMAGE, PHOTO], "b.npy: has type float64 and shape (40, 50, 3)"),
        (["separable-filter", IMAGE, np.ones((9, 3))], "weights has 9 vectors"),
        (["rank-filter", IMAGE], "the window is missing"),
        (["rank-filter", IMAGE, "--size", 0], "size is 0"),
        (["rank-filter", IMAGE, "--size", 2000], "expected at most 2^20"),
        (["rank-filter", IMAGE, "--size", 3, "--rank", 9], "rank is 9; expected -9 to 8"),
        (["rank-filter", IMAGE, "--size", 3, "--rank", 1, "--op", "min"], "are both given"),
        (["rank-filter", IMAGE, "--footprint", np.zeros((2, 2))], "footprint is all zeros"),
        (["rank-filter", IMAGE, "--size", 3, "--footprint", FOOTPRINT], "the window's shape"),
        (["rank-filter", IMAGE, "--heights", np.ones(3)], "expected op min or max"),
        (["rank-filter", IMAGE, "--size", 3, "--mode", "wrap,edge"], "--mode is 'edge'"),
        (["rank-filter", IMAGE, "--size", 3, "--mode", "wrap,wrap,wrap"], "mode has 3 values"),
        (["stencil", IMAGE, np.ones(3), "--source", np.ones(1)], "source has type float64"),
        (["stencil", PHOTO, np.ones(3), "--source", np.ones(2)], "source has shape (2,)"),
    ],
)
def test_wrong_call(arguments, message):
    assert message in refusal(*arguments)
