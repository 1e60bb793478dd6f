"""Times seeded random calls of every `ndimage` function beside SciPy's, after checking each result.

Prints a Markdown table by size, and the calls that lose. Exits with 1 if a result is not SciPy's.
Run it with OMP_NUM_THREADS=1: it compares processor times.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.ndimage
from smemkit import ndimage

ROUNDS = 3
LEAST_SECONDS = 1e-3
TYPES = ["uint8", "uint16", "int16", "int32", "int64", "float32", "float32", "float64"]
MODES = ["reflect", "reflect", "mirror", "nearest", "wrap", "constant"]
# A line, a plane, a volume and a plane of three channels, for each count of elements.
SHAPES: dict[int, list[tuple[int, ...]]] = {
    2**10: [(1024,), (32, 32), (10, 10, 10), (18, 19, 3)],
    2**14: [(16384,), (128, 128), (16, 32, 32), (73, 75, 3)],
    2**18: [(262144,), (512, 512), (64, 64, 64), (295, 296, 3)],
}


def _pick(rng: np.random.Generator, values: list[Any]) -> Any:
    return values[rng.integers(len(values))]


def _ball(side: int, rank: int) -> Any:
    return ((np.indices((side,) * rank) - side // 2) ** 2).sum(0) <= (side // 2) ** 2


def _binary_call(rng: np.random.Generator, shape: tuple[int, ...], rank: int) -> tuple[Any, Any]:
    share = _pick(rng, [0.001, 0.5, 0.999])
    noise = scipy.ndimage.uniform_filter(rng.random(shape), _pick(rng, [1, 5]))
    options = {"iterations": _pick(rng, [1, 1, 2, 5, 20, 100, 0])}
    options["border_value"] = _pick(rng, [0, 0, 1])
    options["structure"] = _pick(rng, [None, None, np.ones((3,) * rank, bool), _ball(5, rank)])
    if rng.random() < 0.4:
        options["mask"] = rng.random(shape) < _pick(rng, [0.1, 0.7, 0.95])
    return noise < np.quantile(noise, share), options


def _window(rng: np.random.Generator, name: str, rank: int) -> dict[str, Any]:
    small = _pick(rng, {1: [3, 5, 15, 51], 2: [3, 3, 5, 9], 3: [3, 3, 5]}[rank])
    large = _pick(rng, [3, 5, 15, 31, 101, 1001, 3001] if rank == 1 else [3, 3, 5, 15, 31])
    if name.startswith("gaussian"):
        return {"sigma": _pick(rng, [0.5, 1, 2, 5])}
    if name.startswith(("correlate", "convolve")):
        return {"weights": rng.random((small,) * rank) / small**rank}
    if name in ("laplace", "prewitt", "sobel"):
        return {}
    if name.startswith("uniform") or name.endswith("1d"):
        return {"size": large}
    if name.startswith(("median", "rank", "percentile")):
        ranks: dict[str, Any] = {"rank": {"rank": 1}, "percentile": {"percentile": 30}}
        window = _pick(rng, [{"size": small}, {"footprint": _ball(small, rank)}])
        return {**window, **ranks.get(name.removesuffix("_filter"), {})}
    windows = [{"size": large}, {"size": large}, {"footprint": _ball(small, rank)}]
    if not name.endswith("filter"):
        windows.append({"structure": rng.integers(0, 3, (small,) * rank)})
    return dict(_pick(rng, windows))


def random_call(seed: int, name: str, elements: int) -> tuple[Any, dict[str, Any]]:
    rng = np.random.default_rng([seed, ndimage.__all__.index(name), elements])
    shape = _pick(rng, SHAPES[elements])
    rank = len(shape) - (shape[-1] == 3)
    has_one_axis = name.endswith("1d") or name in ("prewitt", "sobel")
    if name.startswith("binary"):
        image, options = _binary_call(rng, shape, rank)
    else:
        image = rng.uniform(10, 100, shape).astype(_pick(rng, TYPES))
        options = _window(rng, name, 1 if has_one_axis else rank) | {"mode": _pick(rng, MODES)}
    if has_one_axis:
        options["axis"] = int(rng.integers(rank))
    elif rank < len(shape):
        options["axes"] = (0, 1)
    return image, options


def _seconds(call: Callable[[], Any], repeats: int) -> float:
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


def least_seconds(*calls: Callable[[], Any]) -> list[float]:
    """The calls take turns, and the fastest turn of each counts."""
    repeats = [1 + int(LEAST_SECONDS / max(_seconds(call, 1), 1e-6)) for call in calls]
    turns = [list(map(_seconds, calls, repeats)) for _ in range(ROUNDS)]
    return [min(times) for times in zip(*turns, strict=True)]


def _described(name: str, image: Any, options: dict[str, Any]) -> str:
    def brief(value: Any) -> Any:
        is_array = isinstance(value, np.ndarray)
        return f"{value.shape}, mean {value.mean():.2g}" if is_array else value

    listed = "; ".join(f"{key} {brief(value)}" for key, value in options.items())
    return f"{name} of {image.dtype} {brief(image)}; {listed}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="calls for each function and size")
    parser.add_argument("--only", default="", help="a part of the functions' names")
    arguments = parser.parse_args()
    names = [name for name in ndimage.__all__ if arguments.only in name]
    losses = []
    print("| Elements | Calls | Slower than SciPy | Worst | Median | Best |")
    print("|--:|--:|--:|--:|--:|--:|")
    for elements in SHAPES:
        ratios = []
        for name, seed in ((name, seed) for name in names for seed in range(arguments.seeds)):
            image, options = random_call(seed, name, elements)
            ours, theirs = (
                partial(getattr(module, name), image, **options)
                for module in (ndimage, scipy.ndimage)
            )
            call = _described(name, image, options)
            if not np.allclose(ours(), theirs(), 0, 1e-3):
                sys.exit(f"wrong result: {call}")
            our_time, their_time = least_seconds(ours, theirs)
            ratios.append(their_time / our_time)
            if their_time < our_time:
                losses.append(f"{ratios[-1]:.2f} at {1e3 * our_time:.3f} ms: {call}")
        print(
            f"| {elements} | {len(ratios)} | {sum(ratio < 1 for ratio in ratios)} "
            f"| {min(ratios):.2f} | {statistics.median(ratios):.1f} | {max(ratios):.0f} |",
            flush=True,
        )
    print("", *sorted(losses), sep="\n")


if __name__ == "__main__":
    main()
