"""Binary morphology of host arrays, which runs on packed bits."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage as reference
from smemkit import ndimage

NAMES = [name for name in ndimage.__all__ if name.startswith("binary")]


def assert_as_scipy(name, image, **options):
    expected = getattr(reference, name)(image, brute_force=True, **options)
    assert_array_equal(getattr(ndimage, name)(image, **options), expected, strict=True)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(1,), (63,), (64,), (5000,), (70, 129), (300, 2), (9, 1, 66)])
def test_rows_that_end_anywhere_in_a_word(name, shape):
    rng = np.random.default_rng(shape)
    image = rng.random(shape) < (0.002 if name in ("binary_dilation", "binary_closing") else 0.998)
    mask = rng.random(shape) < 0.97
    for iterations in (1, 7, 0):
        for border in (0, 1):
            assert_as_scipy(name, image, iterations=iterations, border_value=border, mask=mask)


@pytest.mark.parametrize("name", NAMES)
def test_a_structure_that_reaches_past_a_word_and_past_the_array(name):
    rng = np.random.default_rng(0)
    image = rng.random((3, 150)) < 0.5
    structure = rng.random((9, 141)) < 0.01
    for border in (0, 1):
        padded = np.pad(image, 150, constant_values=border)
        inside = np.pad(np.ones_like(image), 150)
        expected = getattr(reference, name)(padded, structure, 2, mask=inside, brute_force=True)
        actual = getattr(ndimage, name)(image, structure, 2, border_value=border)
        assert_array_equal(actual, expected[150:-150, 150:-150])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(70, 200), (70, 200, 3)])
def test_structures_with_long_rows(name, shape):
    rng = np.random.default_rng(0)
    image = (rng.random(shape) < 3e-4) ^ (name in ("binary_erosion", "binary_opening"))
    rows, columns = np.ogrid[-4:5, -70:70]
    oval = (rows / 4) ** 2 + (columns / 70) ** 2 <= 1
    for structure in (oval, oval & (columns % 50 != 0), np.ones((5, 23))):
        for iterations, mask, border in ((1, None, 0), (2, rng.random(shape) < 0.9, 1)):
            options = {"iterations": iterations, "mask": mask, "border_value": border}
            assert_as_scipy(name, image, structure=structure, axes=(0, 1), **options)


@pytest.mark.parametrize("iterations", [3, 6, 9, 12, 0])
def test_a_front_that_grows_long_and_short_again(iterations):
    image = np.zeros((400, 1280), bool)
    image[100::200, 160::320] = True
    structure = np.zeros((41, 129), bool)
    structure[20] = structure[:, 64] = True
    expected = reference.binary_dilation(image, structure, iterations)
    assert_array_equal(ndimage.binary_dilation(image, structure, iterations), expected)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "f2", "f4", "f8"])
def test_whatever_is_not_zero_is_true(dtype):
    values = [0, 1, 0, 64, 0, 0, 2, 0]
    if dtype.startswith("f"):
        values = [-0.0, 0.5, 0, np.nan, -0.0, 0, -np.inf, 0]
    image = np.array(values * 10, dtype)
    assert_array_equal(ndimage.binary_erosion(image, [1]), image != 0)
    assert_array_equal(ndimage.binary_erosion(np.ones(80), [1, 1, 1] * 60, mask=image), image == 0)


def test_any_strides_and_an_output_that_is_the_mask():
    rng = np.random.default_rng(0)
    image, mask = (rng.random((2, 90, 140)) < [[[0.05]], [[0.8]]])[:, ::-1, ::2]
    structure = rng.random((3, 4)) < 0.7
    expected = reference.binary_dilation(image, structure, 3, mask, brute_force=True)
    for output in (np.empty(image.shape, bool, "F"), np.empty(image.shape, "f4"), mask):
        assert ndimage.binary_dilation(image, structure, 3, mask, output) is output
        assert_array_equal(output, expected)


@pytest.mark.parametrize("steps", [40, 41, 10**15, 10**15 + 1])
def test_steps_that_go_round_in_a_cycle(steps):
    image = np.arange(9) == 2
    expected = reference.binary_dilation(image, [1, 0, 1], 40 + steps % 2, brute_force=True)
    assert_array_equal(ndimage.binary_dilation(image, [1, 0, 1], steps), expected)


def test_an_empty_array_and_an_empty_structure():
    assert ndimage.binary_opening(np.zeros((0, 3)), iterations=0).shape == (0, 3)
    for name in NAMES:
        assert_as_scipy(name, np.arange(4) % 2, structure=[0, 0], mask=np.arange(4) < 2)
