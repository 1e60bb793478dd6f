"""Times large medians beside CuPy's: run `python -m bench.python.medians` in the repository."""

import sys
from functools import partial

import cupy
import smemkit.ndimage
from cupyx.scipy import ndimage

from .gpu_time import gpu_milliseconds

SIDE = 2048


def main() -> None:
    image = cupy.random.default_rng(1).standard_normal((SIDE, SIDE), dtype=cupy.float32)
    for size in (7, 8, 9, 10, 11, 15, 21, 31):
        ours, theirs = (
            partial(module.median_filter, image, size) for module in (smemkit.ndimage, ndimage)
        )
        if not cupy.array_equal(ours(), theirs()):
            sys.exit(f"size {size}: smemkit and CuPy disagree")
        our_time, their_time = gpu_milliseconds({"smemkit": ours, "CuPy": theirs}, 1).values()
        print(f"{size} x {size}: {our_time:.3f} ms, {their_time / our_time:.1f} x CuPy", flush=True)


if __name__ == "__main__":
    main()
