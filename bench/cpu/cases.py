"""What is timed, and the NumPy or SciPy call that does the same job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from .driver import COMBINES, Array, Options

Shape = tuple[int, ...]
Peers = dict[str, Callable[[], object]]

LINE = (1 << 24,)
SQUARE = (4096, 4096)
CUBE = (256, 256, 256)
TALL = (1 << 22, 4)
WIDE = (4, 1 << 22)
ROWS_OF_64 = (1 << 18, 64)
IMAGE = (2048, 2731, 3)
TINY_AXES = (8,) * 8

UFUNCS: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
}


@dataclass(frozen=True)
class Case:
    op: str
    dtype: str
    shapes: tuple[Shape, ...]
    options: Options = field(default_factory=Options)
    second_is_transposed: bool = False

    def label(self) -> str:
        words = [", ".join("x".join(map(str, shape)) for shape in self.shapes)]
        if self.second_is_transposed:
            words[0] += " transposed"
        if self.op in COMBINES:
            words.append(self.options.combine)
        for name, values in (("axes", self.options.axes), ("window", self.options.window)):
            if values:
                words.append(f"{name} {','.join(map(str, values))}")
        if self.options.steps > 1:
            words.append(f"{self.options.steps} steps")
        if self.options.skip_nan:
            words.append("skipping NaN")
        if self.options.rate:
            words.append(f"rate {self.options.rate}")
        return "; ".join(words)

    def random_inputs(self, rng: np.random.Generator) -> list[Array]:
        inputs = [self._random_array(rng, shape) for shape in self.shapes]
        if self.op == "stencil":
            weights = rng.random(self.shapes[1])
            inputs[1] = weights / weights.sum()
        if self.second_is_transposed:
            inputs[1] = inputs[1].T
        return inputs

    def _random_array(self, rng: np.random.Generator, shape: Shape) -> Array:
        if np.dtype(self.dtype).kind in "iu":
            return rng.integers(0, 100, shape, dtype=self.dtype)
        values = rng.random(shape) - 0.5
        # Products that underflow would be timed on subnormal numbers.
        return (1 + values / 1024 if self.options.combine == "prod" else values).astype(self.dtype)

    def result_dtype(self) -> np.dtype[np.generic]:
        dtype = np.dtype(self.dtype)
        if dtype.kind not in "iu":
            return dtype
        if self.op in ("moving_average", "stencil"):
            return np.dtype("float32" if dtype.itemsize <= 2 else "float64")
        if self.options.combine == "mean":
            return np.dtype("float64")
        widens = self.op in ("scan", "reduce") and self.options.combine in ("sum", "prod")
        return np.dtype(f"{dtype.kind}8") if widens else dtype

    def reference(self, inputs: Sequence[Array]) -> Array:
        """The peer's result, computed in float64 if it is a float."""
        if self.result_dtype().kind == "f" and self.op != "transpose":
            inputs = [array.astype(np.float64) for array in inputs]
        return self.run_peer(inputs, None)

    def peers(self, inputs: Sequence[Array], out: Array) -> Peers:
        name = "SciPy" if self.op in ("moving_average", "stencil") else "NumPy"
        return {name: lambda: self.run_peer(inputs, out)}

    def run_peer(self, inputs: Sequence[Array], out: Array | None) -> Array:
        """Allocates the result only if `out` is None."""
        first, options = inputs[0], self.options
        axes = options.axes or None
        if self.op == "transpose":
            if out is None:
                return first.transpose(axes)
            np.copyto(out, first.transpose(axes))
            return out
        if self.op == "stencil":
            for left in range(options.steps, 0, -1):
                target = out if left == 1 else None
                first = ndimage.correlate(first, inputs[1], output=target, axes=axes)
            return first
        if self.op == "moving_average":
            result = ndimage.uniform_filter(first, options.window, output=out, axes=axes)
        elif self.op == "scan":
            result = UFUNCS[options.combine].accumulate(first, axis=options.axes[0], out=out)
        elif self.op == "reduce" and options.combine == "mean":
            result = np.mean(first, axis=axes, out=out)
        elif self.op == "reduce":
            result = UFUNCS[options.combine].reduce(first, axis=axes, out=out)
        else:
            result = (np.add if self.op == "add" else np.matmul)(first, inputs[1], out=out)
        return np.asarray(result)


def _along(op: str, rows: Sequence[tuple[str, Shape, Shape, str]]) -> list[Case]:
    return [
        Case(op, dtype, (shape,), Options(axes, combine=combine))
        for dtype, shape, axes, combine in rows
    ]


ADD = [
    *(Case("add", dtype, (LINE, LINE)) for dtype in ("float32", "float64", "float16", "uint8")),
    Case("add", "float32", (SQUARE, (4096,))),
    Case("add", "int32", ((4096, 1), (4096,))),
    Case("add", "float32", (TALL, (4,))),
    Case("add", "float32", (SQUARE, SQUARE), second_is_transposed=True),
]

TRANSPOSE = [
    Case("transpose", dtype, (shape,), Options(axes))
    for dtype, shape, axes in (
        ("float32", SQUARE, (1, 0)),
        ("float32", (4093, 4099), (1, 0)),
        ("float64", (4093, 4099), (1, 0)),
        ("uint8", SQUARE, (1, 0)),
        ("float32", TALL, (1, 0)),
        ("float32", WIDE, (1, 0)),
        ("uint8", IMAGE, (2, 0, 1)),
        ("uint8", IMAGE, (1, 0, 2)),
        ("float16", (64, 64, 64, 64), (0, 2, 3, 1)),
        ("float32", CUBE, (2, 1, 0)),
        ("float32", CUBE, (1, 0, 2)),
        ("float32", TINY_AXES, (7, 5, 3, 1, 6, 4, 2, 0)),
        ("float32", SQUARE, (0, 1)),
    )
]

SCAN = _along(
    "scan",
    (
        *((dtype, LINE, (0,), "sum") for dtype in ("float32", "float64", "float16")),
        *((dtype, LINE, (0,), "sum") for dtype in ("int64", "uint8")),
        ("float32", LINE, (0,), "prod"),
        ("float32", LINE, (0,), "max"),
        ("int16", LINE, (0,), "min"),
        *(("float32", shape, (axis,), "sum") for shape in (SQUARE, TALL, WIDE) for axis in (0, 1)),
        ("float64", ROWS_OF_64, (1,), "sum"),
    ),
)

REDUCE = _along(
    "reduce",
    (
        *((dtype, LINE, (), "sum") for dtype in ("float32", "float64", "float16")),
        *((dtype, LINE, (), "sum") for dtype in ("int64", "uint8")),
        *((dtype, LINE, (), "max") for dtype in ("float32", "float64", "int64", "uint8")),
        ("float32", LINE, (), "prod"),
        ("int32", LINE, (), "mean"),
        *(("float32", shape, (axis,), "sum") for shape in (SQUARE, TALL, WIDE) for axis in (0, 1)),
        ("float32", SQUARE, (0,), "min"),
        ("uint8", SQUARE, (0,), "max"),
        ("float32", ROWS_OF_64, (1,), "max"),
        ("uint8", IMAGE, (0, 1), "mean"),
        ("float32", TINY_AXES, (0, 2, 4, 6), "sum"),
    ),
)

MOVING_AVERAGE = [
    Case("moving_average", dtype, (shape,), Options(axes, window))
    for dtype, shape, axes, window in (
        *(("float32", LINE, (0,), (window,)) for window in (3, 31, 4095, 1_000_001)),
        ("float64", SQUARE, (1,), (31,)),
        ("float32", SQUARE, (0,), (31,)),
        ("float32", SQUARE, (1,), (3001,)),
        ("float32", SQUARE, (0, 1), (3, 3)),
        ("float32", CUBE, (0, 1, 2), (5, 5, 5)),
        ("float32", TALL, (1,), (3,)),
        ("float32", ROWS_OF_64, (1,), (31,)),
        ("uint8", IMAGE, (0, 1), (15, 15)),
    )
]

STENCIL = [
    Case("stencil", dtype, (shape, weights), Options(axes, steps=steps))
    for dtype, shape, weights, axes, steps in (
        ("float32", LINE, (3,), (), 1),
        ("float64", LINE, (31,), (), 1),
        ("float32", SQUARE, (3, 3), (), 1),
        ("float64", SQUARE, (5, 5), (), 1),
        ("float32", SQUARE, (3, 3), (), 4),
        ("float32", CUBE, (3, 3, 3), (), 1),
        ("uint8", IMAGE, (3, 3), (0, 1), 1),
        ("float32", (1 << 18, 8, 8), (3, 3), (1, 2), 1),
    )
]

MATMUL = [
    Case("matmul", "float32", (SQUARE, SQUARE)),
    Case("matmul", "float64", ((2048, 2048), (2048, 2048))),
    Case("matmul", "float32", ((2047, 2049), (2051, 2049)), second_is_transposed=True),
    Case("matmul", "float32", (ROWS_OF_64, (64, 64))),
    Case("matmul", "float32", (SQUARE, (4096,))),
    *(Case("matmul", "float32", (((1 << 24) // n**2, n, n),) * 2) for n in (4, 8, 16, 32, 256)),
]

CASES = [*ADD, *TRANSPOSE, *SCAN, *REDUCE, *MOVING_AVERAGE, *STENCIL, *MATMUL]
