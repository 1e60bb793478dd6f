"""Denoises a generated 16-bit image of cells, and subtracts its uneven background.

Usage: python examples/background.py [PICTURE.png]
"""

import sys

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from smemkit import ndimage

Frame = NDArray[np.uint16]

SIDE = 384
CELL_BRIGHTNESS = 3000


def cells(rng: np.random.Generator) -> NDArray[np.bool_]:
    centres = rng.random((SIDE, SIDE)) < 0.0005
    disk = np.hypot(*np.ogrid[-6:7, -6:7]) <= 6
    found: NDArray[np.bool_] = ndimage.binary_dilation(centres, disk)
    return found


def photographed(rng: np.random.Generator, truth: NDArray[np.bool_]) -> Frame:
    """Blurred, under a lamp in one corner, with noise and hot pixels."""
    y, x = np.ogrid[0 : 1 : SIDE * 1j, 0 : 1 : SIDE * 1j]
    lamp = 2000 + 9000 * np.exp(-2 * (x**2 + y**2))
    light = lamp + CELL_BRIGHTNESS * ndimage.gaussian_filter(truth, 1, output=np.float32)
    frame: Frame = rng.normal(light, 500).clip(0).astype(np.uint16)
    frame[rng.random(frame.shape) < 0.01] = 65535
    return frame


def denoised(frame: Frame) -> Frame:
    """The median removes hot pixels, which a blur alone would only spread."""
    smooth: Frame = ndimage.gaussian_filter(ndimage.median_filter(frame, 3), sigma=1.2)
    return smooth


def without_background(frame: Frame) -> Frame:
    """An opening by a box that is wider than any cell leaves only the background."""
    peaks: Frame = ndimage.white_tophat(frame, size=31)
    return peaks


def main() -> None:
    rng = np.random.default_rng(0)
    truth = cells(rng)
    raw = photographed(rng, truth)
    smooth = denoised(raw)
    flat = without_background(smooth)
    for name, frame in (("raw", raw), ("denoised", smooth), ("flattened", flat)):
        brightest = frame > np.quantile(frame, 1 - truth.mean())
        print(f"{name:9}  one threshold finds {brightest[truth].mean():4.0%} of the cells' area")
    if len(sys.argv) > 1:
        panels = [raw / 14000, smooth / 14000, flat / (1.3 * CELL_BRIGHTNESS)]
        Image.fromarray((255 * np.hstack(panels).clip(0, 1)).astype(np.uint8)).save(sys.argv[1])


if __name__ == "__main__":
    main()
