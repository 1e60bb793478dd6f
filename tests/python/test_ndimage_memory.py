"""Combined filters and binary morphology take at most one array beyond their result."""

import ctypes
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from libraries import import_torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage as reference
from smemkit import ndimage
from smemkit.ndimage import _filtering, _relay

# Of an array, for the tiles and for the first slab of a sum of filters.
ALLOWANCE = 0.2
VOLUME, PLANE = (128, 96, 96), (2400, 2400)
# These windows are too large for one tile to hold all their axes.
COMBINED = {
    "grey_opening": {"size": 41},
    "grey_closing": {"size": (41, 41, 45), "mode": "wrap"},
    "white_tophat": {"size": 41},
    "black_tophat": {"size": 41},
    "morphological_gradient": {"size": 41},
    "gaussian_laplace": {"sigma": 5},
    "gaussian_gradient_magnitude": {"sigma": 5},
    "laplace": {},
}
BINARY = [
    ("binary_opening", "bool", {"iterations": 5}),
    ("binary_closing", "float32", {"iterations": 3, "mask": True}),
    ("binary_erosion", "uint8", {"iterations": 0, "border_value": 1}),
    ("binary_erosion", "bool", {"iterations": 40, "mask": True}),
]


def combined_call(name, wrap):
    image = wrap(np.random.default_rng(0).random(VOLUME))
    return lambda: getattr(ndimage, name)(image, **COMBINED[name])


def binary_call(number, wrap):
    name, dtype, options = BINARY[number]
    noise = np.random.default_rng(0).integers(0, 100, PLANE, "u1")
    image = wrap((noise % 10 > 0).astype(dtype))
    options = options | {"mask": wrap(noise > 20) if "mask" in options else None}
    return lambda: getattr(ndimage, name)(image, **options)


def thin_call(shape, wrap):
    image = wrap(np.random.default_rng(0).integers(0, 100, shape, "u1") == 0)
    return lambda: ndimage.binary_dilation(image, iterations=30)


def resident_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def arrays_at_peak(make_call, case, is_on_host):
    """Resident memory also counts what the library takes for itself."""
    _filtering.Filtering.is_on_host = is_on_host
    call = make_call(case, np.asarray)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts afresh.
    before = resident_bytes("VmRSS")
    result_bytes = call().nbytes
    return (resident_bytes("VmHWM") - before) / result_bytes


@pytest.fixture(scope="module")
def measuring_process():
    """It has one thread's tiles, and gives freed arrays back to the system."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OMP_NUM_THREADS", "1")
            patch.setenv("MALLOC_MMAP_THRESHOLD_", "65536")
            patch.setenv("NUMPY_MADVISE_HUGEPAGE", "0")
            try:
                process.submit(arrays_at_peak, binary_call, 0, False).result()
            except OSError as error:
                pytest.skip(f"needs Linux's peak of resident memory: {error}")
        yield process


@pytest.mark.parametrize("name", COMBINED)
def test_peak_of_combined_filters(measuring_process, name):
    peak = measuring_process.submit(arrays_at_peak, combined_call, name, True).result()
    assert 1 - ALLOWANCE < peak < 2 + ALLOWANCE


@pytest.mark.parametrize("is_on_host", [True, False], ids=["in bits", "as on a GPU"])
@pytest.mark.parametrize("number", range(len(BINARY)))
def test_peak_of_binary_morphology(measuring_process, number, is_on_host):
    peak = measuring_process.submit(arrays_at_peak, binary_call, number, is_on_host).result()
    assert 1 - ALLOWANCE < peak < 2 + ALLOWANCE


@pytest.mark.parametrize("shape", [(1, *PLANE), (*PLANE, 1), (1, 1, 1, *PLANE)])
def test_axes_of_one_element_take_no_more_bits(measuring_process, shape):
    peak = measuring_process.submit(arrays_at_peak, thin_call, shape, True).result()
    assert 1 - ALLOWANCE < peak < 2 + ALLOWANCE


@pytest.mark.parametrize(
    ("make_call", "case"),
    [
        *((combined_call, name) for name in COMBINED),
        *((binary_call, n) for n in range(len(BINARY))),
    ],
)
def test_peak_in_torch_on_a_gpu(make_call, case):
    torch = import_torch()
    call = make_call(case, lambda array: torch.from_numpy(array).cuda())
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    result_bytes = call().nbytes
    assert torch.cuda.max_memory_allocated() - before < (2 + ALLOWANCE) * result_bytes


@pytest.fixture(params=[True, False], ids=["whole", "apart"])
def saving_memory(request, monkeypatch):
    """Small arrays go the way of large ones, with ops that need a spare array or that do not."""
    monkeypatch.setattr(_filtering, "SMALL_SIZE", 0)
    monkeypatch.setattr("smemkit.ndimage._replay.SMALL_SIZE", 0)
    if not request.param:
        monkeypatch.setattr(_relay, "_runs_whole", lambda *_: False)


@pytest.mark.parametrize("name", [name for name in COMBINED if name != "laplace"])
def test_combined_filters_in_two_arrays(library, saving_memory, name):
    if library.name == "jax":
        pytest.skip("its arrays are immutable")
    image = np.random.default_rng(0).integers(0, 12, (7, 9, 11))
    windows = [{"size": (3, 4, 2)}, {"size": (5, 1, 3), "origin": (1, 0, -1)}]
    windows += [{"size": (2, 3), "axes": (2, 1)}, {"size": 1}]
    if name.startswith("gaussian"):
        windows = [{"sigma": 0.7}, {"sigma": (1, 0, 0.6)}, {"sigma": 0.6, "axes": (2, 1)}]
    modes, dtypes = ["reflect", "constant", "wrap", "mirror"], ["f8", "i2", "u1", "i4"]
    cases = zip(windows, modes, dtypes, strict=False)
    for window, mode, dtype in cases:
        values, options = image.astype(dtype), window | {"mode": mode, "cval": 3}
        expected = getattr(reference, name)(values, **options)
        array = library.wrap(values)
        for output in (None, library.wrap(np.zeros_like(values)), array):
            actual = getattr(ndimage, name)(array, output=output, **options)
            assert output is None or actual is output
            assert_allclose(library.unwrap(actual), expected, 0, 1e-13, strict=True)


@pytest.mark.parametrize("name", [name for name in ndimage.__all__ if name.startswith("binary")])
def test_binary_steps_in_two_arrays(library, saving_memory, monkeypatch, name):
    if library.name == "jax":
        pytest.skip("its arrays are immutable")
    monkeypatch.setattr(_filtering.Filtering, "is_on_host", False)
    rng = np.random.default_rng(0)
    image = rng.random((23, 30)) < (0.02 if "dilation" in name or "closing" in name else 0.98)
    mask = rng.random(image.shape) < 0.8
    for options in (
        {"iterations": 1},
        {"iterations": 11, "structure": [[0, 1], [1, 1]], "border_value": 1},
        {"iterations": 2, "structure": np.ones((3, 2))},
        {"iterations": 3, "mask": mask},
        {"iterations": 2, "mask": mask, "structure": np.ones((2, 3))},
        {"iterations": 0, "mask": mask, "structure": np.ones((3, 3))},
        {"iterations": 35, "mask": mask},
        {"iterations": 0, "structure": [[1, 0, 0]]},
    ):
        expected = getattr(reference, name)(image, brute_force=True, **options)
        array = library.wrap(image)
        if "mask" in options:
            options["mask"] = library.wrap(mask)
        for values, output in ((library.wrap(image * 0.5), None), (array, None), (array, array)):
            actual = getattr(ndimage, name)(values, output=output, **options)
            assert_array_equal(library.unwrap(actual), expected, strict=True)
