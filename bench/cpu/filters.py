"""Times the installed package's `ndimage` beside SciPy's and OpenCV's, after checking each result.

Prints a Markdown table. Exits with 1 if a result is not SciPy's.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import cv2
import numpy as np
import scipy.ndimage
import smemkit

ROUNDS = 3
SQUARE = (2048, 2048)
VOLUME = (64, 256, 256)


@dataclass(frozen=True)
class Case:
    function: str
    dtype: str
    label: str
    options: dict[str, Any] = field(default_factory=dict)
    opencv: Callable[[Any], Any] | None = None
    shape: tuple[int, ...] = SQUARE


def _with_opencv_edges(function: Callable[..., Any], **options: Any) -> Callable[[Any], Any]:
    return partial(function, borderType=cv2.BORDER_REFLECT, **options)


def _cases() -> Iterator[Case]:
    for dtype, sigma in (("float32", 1), ("float32", 4), ("uint16", 1)):
        blur = _with_opencv_edges(cv2.GaussianBlur, ksize=(8 * sigma + 1,) * 2, sigmaX=sigma)
        yield Case("gaussian_filter", dtype, f"sigma {sigma}", {"sigma": sigma}, blur)
    yield Case("gaussian_filter", "float32", "sigma 1, volume", {"sigma": 1}, shape=VOLUME)
    yield Case("uniform_filter", "uint8", "size 3", {}, _with_opencv_edges(cv2.blur, ksize=(3, 3)))
    yield Case("sobel", "float32", "", {}, _with_opencv_edges(cv2.Sobel, ddepth=-1, dx=1, dy=0))
    yield Case("laplace", "float32", "", {}, _with_opencv_edges(cv2.Laplacian, ddepth=-1))
    for dtype, size in (("float32", 3), ("float32", 51), ("uint16", 15)):
        dilate = _with_opencv_edges(cv2.dilate, kernel=np.ones((size, size), "u1"))
        yield Case("maximum_filter", dtype, f"size {size}", {"size": size}, dilate)
    disk = (np.hypot(*np.ogrid[-7:8, -7:8]) <= 7).astype("u1")
    erode = _with_opencv_edges(cv2.erode, kernel=disk)
    yield Case("grey_erosion", "uint16", "disk of 15", {"footprint": disk}, erode)
    yield Case("grey_erosion", "uint8", "heights 5 x 5", {"structure": np.eye(5)})
    for dtype, size in (("float32", 3), ("uint16", 5), ("uint8", 9), ("float64", 7)):
        median = partial(cv2.medianBlur, ksize=size) if dtype != "float64" else None
        yield Case("median_filter", dtype, f"size {size}", {"size": size}, median)
    yield Case("median_filter", "float32", "size 3, volume", {"size": 3}, shape=VOLUME)
    for size in (5, 101, 10001):
        yield Case("median_filter", "float64", f"size {size}, line", {"size": size}, shape=(2**22,))
    yield Case("binary_erosion", "bool", "1 step")
    yield Case("binary_dilation", "bool", "10 steps", {"iterations": 10})
    mask = np.random.default_rng(1).random(SQUARE) < 0.8
    options = {"iterations": 0, "mask": mask, "border_value": 1}
    yield Case("binary_dilation", "empty", "from the border through a mask", options)


def _image(case: Case) -> Any:
    noise = np.random.default_rng(0).uniform(0, 250, case.shape)
    if case.dtype in ("bool", "empty"):
        return scipy.ndimage.uniform_filter(noise, 15) > (128 if case.dtype == "bool" else 250)
    return noise.astype(case.dtype)


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """The fastest of some calls in milliseconds, of which slow ones are not repeated."""
    times: list[float] = []
    while len(times) < ROUNDS and sum(times) < 1:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times), result


def main() -> None:
    print("| Filter | Type | Case | smemkit ms | Against SciPy | Against OpenCV |")
    print("|---|---|---|--:|--:|--:|")
    for case in _cases():
        image = _image(case)
        (ours, result), (theirs, expected) = (
            _timed(partial(getattr(module, case.function), image, **case.options))
            for module in (smemkit.ndimage, scipy.ndimage)
        )
        if not np.allclose(result, expected, 0, 1e-3):
            sys.exit(f"wrong result: {case.function} {case.dtype} {case.label}")
        opencv = f"{_timed(partial(case.opencv, image))[0] / ours:.2f}" if case.opencv else ""
        print(
            f"| {case.function} | {image.dtype} | {case.label} | {ours:.1f} "
            f"| {theirs / ours:.1f} | {opencv} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
