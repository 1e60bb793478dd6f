"""A call on small NumPy arrays is remembered, and must serve only the calls that are like it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage as reference
from smemkit import ndimage

IMAGE = np.random.default_rng(0).integers(0, 100, (9, 12), "i2")
CALLS = {
    "correlate": ([[1, 2], [3, 4]],),
    "uniform_filter": (3,),
    "gaussian_gradient_magnitude": (1,),
    "median_filter": (None, np.eye(3)),
    "white_tophat": (3,),
    "binary_closing": (None, 2),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_second_call_skips_the_checks_of_its_arguments(name, monkeypatch):
    function, arguments = getattr(ndimage, name), CALLS[name]
    function(IMAGE, *arguments)
    monkeypatch.setattr("smemkit.ndimage._filtering.Filtering.__init__", None)
    for image in (IMAGE[::-2, 1:], IMAGE.T, IMAGE[:0], np.broadcast_to(IMAGE[0], (4, 12))):
        expected = getattr(reference, name)(image, *arguments)
        assert_array_equal(function(image, *arguments), expected, strict=True)


@pytest.mark.parametrize("name", CALLS)
def test_types_and_outputs_are_told_apart(name):
    function, arguments = getattr(ndimage, name), CALLS[name]
    for image in (IMAGE, IMAGE.astype("i4"), IMAGE.astype(">i2"), IMAGE.astype("q")):
        expected = getattr(reference, name)(image, *arguments)
        copy = image.copy()
        assert_array_equal(function(image, *arguments), expected)
        for output in (np.empty_like(image), np.empty_like(image), copy[...]):
            assert function(copy, *arguments, output=output) is output
            assert_array_equal(output, expected)
        with pytest.raises(ValueError, match="output has shape"):
            function(image, *arguments, output=copy[1:])
        copy.flags.writeable = False
        with pytest.raises(ValueError, match=r"read-only(; expected a writable array)?$"):
            function(image, *arguments, output=copy)


def test_an_output_that_maps_the_inputs_file_is_refused(tmp_path):
    IMAGE.tofile(tmp_path / "image")
    image, output = (np.asarray(np.memmap(tmp_path / "image", "i2")) for _ in range(2))
    with pytest.raises(ValueError, match="in the file that both map"):
        ndimage.maximum_filter(image, 3, output=output)


def test_weights_count_by_their_values():
    weights = np.array([[1.0, 2], [3, 4]])
    for change in (0, 5, 0):
        weights[0, 0] = change
        for each in (weights, weights.T, weights.reshape(1, 4)):
            assert_array_equal(ndimage.correlate(IMAGE, each), reference.correlate(IMAGE, each))
    for image in (IMAGE[:2, :2], IMAGE[2:4, :2]):
        assert_array_equal(ndimage.correlate(image, image), reference.correlate(image, image))


def test_an_image_that_is_also_an_option_counts_by_its_value():
    for value in (0, 1):
        image = np.array([value])
        assert ndimage.binary_dilation(image, border_value=image).tolist() == [value]


def test_equal_numbers_of_other_kinds_are_told_apart():
    ndimage.binary_erosion(IMAGE, iterations=1)
    with pytest.raises(TypeError, match=r"iterations is 1\.0"):
        ndimage.binary_erosion(IMAGE, iterations=1.0)
    for cval in (0.0, -0.0, np.float64(0), np.float64(-0.0)):
        (least,) = ndimage.minimum_filter(np.ones(1), 3, mode="constant", cval=cval)
        assert np.signbit(least) == np.signbit(cval)


def test_every_call_warns_once():
    for _ in range(2):
        with pytest.warns(UserWarning, match="ignoring size") as caught:
            ndimage.maximum_filter(IMAGE, 3, np.eye(2))
        assert len(caught) == 1


def test_bools_of_any_byte():
    for byte in (1, 2):
        image = np.uint8([0, byte, 0, 0]).view(bool)
        assert ndimage.correlate1d(image, [1, 1, 1], output=float).tolist() == [1, 1, 1, 0]
