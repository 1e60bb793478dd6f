"""Seeded random calls of each op, with results from NumPy and SciPy in high precision."""

from dataclasses import dataclass

import numpy as np
import smemkit
from scipy import ndimage

OPS = ["add", "matmul", "moving_average", "reduce", "scan", "stencil", "transpose"]
MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
FLOATS = ["float16", "float32", "float64"]
REALS = [*FLOATS, "float32", "bool", "int8", "uint8", "int32", "int64"]
UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
TOLERANCES = {"float16": 4e-3, "float32": 1e-4, "float64": 1e-11}


@dataclass
class Case:
    op: str
    inputs: list
    options: dict
    expected: np.ndarray

    def run(self, wrap=lambda x: x, **options):
        return getattr(smemkit, self.op)(*map(wrap, self.inputs), **self.options, **options)

    def check(self, actual):
        call = f"{self.op} of {[(x.dtype.name, x.shape) for x in self.inputs]}, {self.options}"
        assert (actual.shape, actual.dtype) == (self.expected.shape, self.expected.dtype), call
        tolerance = TOLERANCES.get(actual.dtype.name)
        if tolerance is None or self.op in ("add", "transpose"):
            np.testing.assert_array_equal(actual, self.expected, call)
        else:
            scale = np.abs(self.expected[np.isfinite(self.expected)], dtype=float).max(initial=1)
            np.testing.assert_allclose(actual, self.expected, 0, tolerance * scale, err_msg=call)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_shape(rng, size):
    """Of rank 1 to 3, with about `size` elements."""
    shares = rng.dirichlet(np.full(rng.integers(1, 4), 2.0))
    return tuple(int(extent) for extent in np.ceil(size**shares))


def random_array(rng, shape, dtype):
    if dtype in FLOATS:
        return rng.uniform(-1, 1, shape).astype(dtype)
    return rng.integers(0, 2 if dtype == "bool" else 100, shape).astype(dtype)


def operand_of(rng, shape, op):
    array = random_array(rng, shape, pick(rng, REALS))
    # Products stay away from zero and from infinity.
    if op == "prod" and array.dtype.kind == "f":
        return np.copysign(1 + array / 512, array)
    return array | 1 if op == "prod" and array.dtype.kind in "iu" else array


def precise(array):
    return array.astype(float) if array.dtype.kind == "f" else array


def filter_dtype(array):
    if array.dtype.kind == "f":
        return array.dtype
    return np.float32 if array.itemsize <= 2 else np.float64


def some_axes(rng, ndim):
    return [int(axis) for axis in rng.permutation(ndim)[: rng.integers(1, ndim + 1)]]


def window_options(rng, axes, lengths):
    origin = [int(rng.integers(-(n // 2), (n + 1) // 2)) for n in lengths]
    return {"axis": axes, "origin": origin, "mode": pick(rng, MODES), "cval": 0.5}


def add_case(rng, shape):
    dtype = pick(rng, REALS)
    other = [pick(rng, [1, n, n]) for n in shape[rng.integers(len(shape) + 1) :]]
    inputs = [random_array(rng, s, dtype) for s in (shape, other)][:: pick(rng, [1, -1])]
    return inputs, {}, np.add(*inputs)


def matmul_case(rng, shape):
    dtype = pick(rng, FLOATS)
    batch = [pick(rng, [1, n]) for n in shape[:-2]]
    other = pick(rng, [(shape[-1],), (*batch, shape[-1], 7), (2, 1, shape[-1], 3)])
    a, b = random_array(rng, shape, dtype), random_array(rng, other, dtype)
    return [a, b], {}, (precise(a) @ precise(b)).astype(dtype)


def moving_average_case(rng, shape):
    a = random_array(rng, shape, pick(rng, REALS))
    axes = some_axes(rng, a.ndim)
    window = [int(rng.integers(1, {1: 24, 2: 6, 3: 3}[len(axes)])) for _ in axes]
    options = window_options(rng, axes, window)
    expected = a.astype(float)
    for length, axis, origin in zip(window, axes, options["origin"], strict=True):
        expected = ndimage.uniform_filter1d(
            expected, length, axis, None, options["mode"], 0.5, origin
        )
    return [a], {"window": window, **options}, expected.astype(filter_dtype(a))


def stencil_case(rng, shape):
    a = random_array(rng, shape, pick(rng, REALS))
    axes = sorted(some_axes(rng, a.ndim))
    weights = rng.random([rng.integers(1, {1: 7, 2: 4, 3: 3}[len(axes)]) for _ in axes])
    weights /= weights.sum()
    options = window_options(rng, axes, weights.shape)
    steps = pick(rng, [0, 1, 1, 2, 7])
    origin = np.zeros(a.ndim, int)
    origin[axes] = options["origin"]
    placed = np.expand_dims(weights, [axis for axis in range(a.ndim) if axis not in axes])
    expected = a.astype(float)
    for _ in range(steps):
        expected = ndimage.correlate(expected, placed, None, options["mode"], 0.5, origin)
    return [a], {"weights": weights, "steps": steps, **options}, expected.astype(filter_dtype(a))


def reduce_case(rng, shape):
    op = pick(rng, [*UFUNCS, "mean"])
    a = operand_of(rng, shape, op)
    axis = pick(rng, [None, tuple(some_axes(rng, a.ndim)), -1])
    options = {"axis": axis, "keepdims": pick(rng, [False, True])}
    expected = getattr(np, op)(precise(a), **options)
    return [a], {"op": op, **options}, expected.astype(getattr(np, op)(a.flat[:1]).dtype)


def scan_case(rng, shape):
    op = pick(rng, list(UFUNCS))
    a = operand_of(rng, shape, op)
    axis, exclusive = int(rng.integers(-a.ndim, a.ndim)), pick(rng, [False, True])
    expected = UFUNCS[op].accumulate(precise(a), axis)
    expected = expected.astype(UFUNCS[op].accumulate(a.flat[:1]).dtype)
    if exclusive:
        least, most = {"f": (-np.inf, np.inf), "b": (0, 1)}.get(a.dtype.kind) or (
            np.iinfo(a.dtype).min,
            np.iinfo(a.dtype).max,
        )
        expected = np.roll(expected, 1, axis)
        np.moveaxis(expected, axis, 0)[0] = {"sum": 0, "prod": 1, "min": most, "max": least}[op]
    return [a], {"axis": axis, "op": op, "exclusive": exclusive}, expected


def transpose_case(rng, shape):
    a = random_array(rng, shape, pick(rng, [*REALS, "complex64"]))
    axes = pick(rng, [None, [int(axis) for axis in rng.permutation(a.ndim)]])
    return [a], {"axes": axes}, np.transpose(a, axes)


def random_cases(op, count, size, seed=0):
    rng = np.random.default_rng([seed, OPS.index(op)])
    for _ in range(count):
        inputs, options, expected = globals()[f"{op}_case"](rng, random_shape(rng, size))
        yield Case(op, inputs, options, np.asarray(expected))
