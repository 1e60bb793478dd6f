"""Seeded random calls of each op, with results from NumPy, SciPy and pandas in high precision."""

import math
import warnings
from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np
import pandas as pd
import smemkit
from scipy import linalg, ndimage, special

OPS = ["add", "matmul", "moving_average", "reduce", "scan", "stencil", "transpose"]
OPS += ["ewma", "recurrence", "rolling", "gaussian_filter", "rank_filter", "separable_filter"]
MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
FLOATS = ["float16", "float32", "float64"]
REALS = [*FLOATS, "float32", "bool", "int8", "uint8", "int32", "int64"]
UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
UFUNCS["logsumexp"] = np.logaddexp
TOLERANCES = {"float16": 4e-3, "float32": 1e-4, "float64": 1e-11}


@dataclass
class Case:
    op: str
    inputs: dict
    options: dict
    expected: np.ndarray

    def run(self, wrap=lambda x: x, **options):
        arrays = {name: wrap(array) for name, array in self.inputs.items()}
        return getattr(smemkit, self.op)(**arrays, **self.options, **options)

    def check(self, actual):
        arrays = {name: (x.dtype.name, x.shape) for name, x in self.inputs.items()}
        call = f"{self.op} of {arrays}, {self.options}"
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
    modes = [pick(rng, MODES) for _ in axes]
    return {"axis": axes, "origin": origin, "mode": pick(rng, [modes, modes[0]]), "cval": 0.5}


def along_each_axis(options):
    count = len(options["axis"])
    modes = np.broadcast_to(options["mode"], count).tolist()
    return list(zip(options["axis"], modes, options["origin"], strict=True))


def by_windows(statistic, array, shape, options):
    """Applies a function of the windows, whose own axes come last."""
    names = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}
    for length, (axis, mode, origin) in zip(shape, along_each_axis(options), strict=True):
        widths = np.zeros((array.ndim, 2), int)
        widths[axis] = length // 2 + origin, (length - 1) // 2 - origin
        constant = {"constant_values": options["cval"]} if mode == "constant" else {}
        array = np.pad(array, widths, names.get(mode, mode), **constant)
    return statistic(np.lib.stride_tricks.sliding_window_view(array, shape, options["axis"]))


def broadcasting_to(rng, shape):
    return [pick(rng, [1, n, n]) for n in shape[rng.integers(len(shape) + 1) :]]


def add_case(rng, shape):
    dtype = pick(rng, REALS)
    other = broadcasting_to(rng, shape)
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
    for length, (axis, mode, origin) in zip(window, along_each_axis(options), strict=True):
        expected = ndimage.uniform_filter1d(expected, length, axis, None, mode, 0.5, origin)
    return [a], {"window": window, **options}, expected.astype(filter_dtype(a))


def stencil_case(rng, shape):
    a = random_array(rng, shape, pick(rng, REALS))
    axes = sorted(some_axes(rng, a.ndim))
    weights = rng.random([rng.integers(1, {1: 7, 2: 4, 3: 3}[len(axes)]) for _ in axes])
    weights /= weights.sum()
    options = window_options(rng, axes, weights.shape)
    steps = pick(rng, [0, 1, 1, 2, 7])
    source = random_array(rng, broadcasting_to(rng, shape), np.dtype(filter_dtype(a)).name)
    source = pick(rng, [None, None, 0.25, source, source])
    expected = a.astype(float)
    for _ in range(steps):
        expected = by_windows(
            partial(np.tensordot, b=weights, axes=weights.ndim), expected, weights.shape, options
        )
        expected += 0 if source is None else source
    inputs = {"a": a}
    (inputs if isinstance(source, np.ndarray) else options)["source"] = source
    return inputs, {"weights": weights, "steps": steps, **options}, expected.astype(filter_dtype(a))


def gaussian_filter_case(rng, shape):
    a = random_array(rng, shape, pick(rng, REALS))
    axes = some_axes(rng, a.ndim)
    options = {
        "mode": [pick(rng, MODES) for _ in axes],
        "cval": 0.5,
        "truncate": 6 / (1 + len(axes)),
    }
    options |= {
        "sigma": [pick(rng, [0, 0.7, 1]) for _ in axes],
        "order": [pick(rng, [0, 0, 1, 2]) for _ in axes],
    }
    expected = ndimage.gaussian_filter(a.astype(float), axes=axes, **options)
    return [a], {"axis": axes, **options}, expected.astype(filter_dtype(a))


def separable_filter_case(rng, shape):
    a = random_array(rng, shape, pick(rng, REALS))
    axes = some_axes(rng, a.ndim)
    weights = [rng.uniform(-1, 1, rng.integers(1, {1: 12, 2: 6, 3: 3}[len(axes)])) for _ in axes]
    options = window_options(rng, axes, [len(vector) for vector in weights])
    dtype = pick(rng, [None, None, "int16"])
    expected = a.astype(float)
    for vector, (axis, mode, origin) in zip(weights, along_each_axis(options), strict=True):
        expected = ndimage.correlate1d(expected, vector, axis, dtype, mode, 0.5, origin)
    options |= {"weights": weights, "dtype": dtype}
    return [a], options, expected.astype(dtype or filter_dtype(a))


def rank_filter_case(rng, shape):
    a = random_array(rng, shape, pick(rng, REALS))
    axes = some_axes(rng, a.ndim)
    footprint = rng.random([rng.integers(1, {1: 12, 2: 5, 3: 3}[len(axes)]) for _ in axes]) < pick(
        rng, [0.7, 1]
    )
    footprint.flat[0] = True
    options = window_options(rng, axes, footprint.shape) | {
        "cval": 1,
        "steps": pick(rng, [1, 1, 3]),
    }
    ranks = {"min": 0, "max": -1, "median": footprint.sum() // 2}
    op = pick(rng, [*ranks, int(rng.integers(footprint.sum()))])
    expected = a
    for _ in range(options["steps"]):
        expected = by_windows(
            lambda x: np.sort(x[..., footprint])[..., ranks.get(op, op)],
            expected,
            footprint.shape,
            options,
        )
    return [a], {"op": op, "footprint": footprint, **options}, expected


def with_gaps(rng, array):
    """Floats get no NaN, a few, or so many that some lines and windows hold nothing else."""
    if array.dtype.kind == "f":
        array[rng.random(array.shape) < pick(rng, [0, 0.02, 0.7])] = np.nan
    return array


def numpy_dtype(op, array):
    if op == "logsumexp":
        return array.dtype if array.dtype.kind == "f" else np.float64
    return getattr(np, op)(np.ones(1, array.dtype)).dtype


def index_of_extreme(op, a, axis, keepdims, skip_nan):
    """NumPy's own takes only one axis, and refuses a line of NaN."""
    axes = sorted(np.arange(a.ndim)[np.atleast_1d(axis)]) if axis is not None else range(a.ndim)
    moved = np.moveaxis(a, axes, range(-len(axes), 0))
    lines = moved.reshape(*moved.shape[: -len(axes)], -1)
    is_skipped = (lines != lines) & skip_nan
    ranked = np.where(is_skipped, np.inf if op == "argmin" else -np.inf, lines)
    index = np.where(is_skipped.all(-1), -1, getattr(np, op)(ranked, -1))
    return np.expand_dims(index, tuple(axes)) if keepdims else index


def reduce_case(rng, shape):
    op = pick(rng, get_args(smemkit._ops.ReduceOp))
    a, skip_nan = operand_of(rng, shape, op), pick(rng, [False, True])
    if skip_nan or rng.random() < 0.3:
        a = with_gaps(rng, a)
    axis = pick(rng, [None, tuple(some_axes(rng, a.ndim)), -1])
    options = {"axis": axis, "keepdims": pick(rng, [False, True])}
    if op in ("var", "std"):
        options["ddof"] = pick(rng, [0, 1])
    if op in ("argmin", "argmax"):
        expected = index_of_extreme(op, a, skip_nan=skip_nan, **options)
    elif op == "logsumexp":
        terms = np.where((a != a) & skip_nan, -np.inf, a.astype(float))
        expected = special.logsumexp(terms, **options)
    else:
        expected = getattr(np, "nan" * skip_nan + op)(precise(a), **options)
    dtype = pick(rng, [None, None, "float64" if a.dtype.kind == "f" and "arg" not in op else None])
    options |= {"op": op, "skip_nan": skip_nan, "dtype": dtype}
    return [a], options, expected.astype(dtype or numpy_dtype(op, a))


def identity_of(op, dtype):
    least, most = {"f": (-np.inf, np.inf), "b": (False, True)}.get(dtype.kind) or (
        np.iinfo(dtype).min,
        np.iinfo(dtype).max,
    )
    return {"sum": 0, "prod": 1, "min": most, "max": least, "logsumexp": -np.inf}[op]


def scan_case(rng, shape):
    op = pick(rng, get_args(smemkit._series.ScanOp))
    a, axis = operand_of(rng, shape, op), int(rng.integers(-len(shape), len(shape)))
    options = {name: pick(rng, [False, True]) for name in ("exclusive", "reverse", "skip_nan")}
    if options["skip_nan"] or rng.random() < 0.3:
        a = with_gaps(rng, a)
    terms = a.astype(float) if op == "logsumexp" or a.dtype.kind == "f" else a
    if options["skip_nan"] and a.dtype.kind == "f":
        terms[np.isnan(terms)] = identity_of(op, a.dtype)
    flip = partial(np.flip, axis=axis if options["reverse"] else ())
    expected = UFUNCS[op].accumulate(flip(terms), axis)
    if options["exclusive"]:
        expected = np.roll(expected, 1, axis)
        np.moveaxis(expected, axis, 0)[0] = identity_of(op, a.dtype)
    dtype = pick(rng, [None, None, "float64" if a.dtype.kind == "f" else None])
    options |= {"axis": axis, "op": op, "dtype": dtype}
    return [a], options, flip(expected).astype(dtype or numpy_dtype(op, a))


def solved(a, b, initial):
    """The recurrence along the last axis, as one bidiagonal system. Overwrites `a` and `b`."""
    b[..., 0] += a[..., 0] * initial
    a[..., 0] = 0
    diagonals = [np.ones(a.size), -np.roll(a.ravel(), -1)]
    return linalg.solve_banded((1, 0), diagonals, b.ravel()).reshape(b.shape)


def recurrence_case(rng, shape):
    axis, reverse = int(rng.integers(-len(shape), len(shape))), pick(rng, [False, True])
    b = random_array(rng, shape, pick(rng, REALS))
    # Factors near 1 let a wrong carry show long after its cut.
    factors = 1 - rng.random(broadcasting_to(rng, shape)) ** 3 / 2
    a = pick(rng, [-0.75, 0.9, *[factors.astype(pick(rng, FLOATS))] * 3])
    lines = broadcasting_to(rng, np.delete(shape, axis))
    initial = pick(rng, [None, 2.5, *[random_array(rng, lines, pick(rng, REALS))] * 2])
    flip = partial(np.flip, axis=axis if reverse else ())
    along = (np.moveaxis(flip(np.broadcast_to(x, shape)), axis, -1).astype(float) for x in (a, b))
    expected = flip(np.moveaxis(solved(*along, 0 if initial is None else initial), -1, axis))
    dtype = np.result_type(filter_dtype(b), a) if np.ndim(a) > 0 else filter_dtype(b)
    arguments = {"a": a, "b": b, "initial": initial, "axis": axis, "reverse": reverse}
    arrays = {name: x for name, x in arguments.items() if np.ndim(x) > 0}
    options = {name: x for name, x in arguments.items() if name not in arrays}
    return arrays, options, expected.astype(dtype)


def by_pandas(statistic, array, axis):
    """Applies a function of a DataFrame whose columns are the array's lines."""
    lines = np.moveaxis(array.astype(float), axis, 0)
    results = statistic(pd.DataFrame(lines.reshape(len(lines), -1))).to_numpy()
    return np.moveaxis(results.reshape(lines.shape), 0, axis).astype(filter_dtype(array))


def long_lines(rng, shape):
    """An axis along which the lines are few, since pandas takes them one at a time."""
    axes = [axis for axis, extent in enumerate(shape) if math.prod(shape) <= 500 * extent]
    shape = shape if axes else (math.prod(shape[:-1]), shape[-1])
    axis = pick(rng, axes or [int(np.argmax(shape))]) - pick(rng, [0, len(shape)])
    return with_gaps(rng, random_array(rng, shape, pick(rng, REALS))), axis


def ewma_case(rng, shape):
    a, axis = long_lines(rng, shape)
    rate = pick(rng, [{"alpha": 0.3}, {"alpha": 1.0}, {"span": 500}, {"halflife": 7.5}])
    options = {**rate, "adjust": pick(rng, [False, True])}
    count = pick(rng, [0, 1, 5])
    expected = by_pandas(lambda lines: lines.ewm(min_periods=count, **options).mean(), a, axis)
    return [a], {"axis": axis, "min_count": count, **options}, expected


def rolling_case(rng, shape):
    a, axis = long_lines(rng, shape)
    op, window = pick(rng, get_args(smemkit._series.RollingOp)), pick(rng, [1, 2, 5, 20, 63])
    count = pick(rng, [None, 0, 1, int(rng.integers(window + 1))])
    center = pick(rng, [False, True])
    freedom = {"ddof": pick(rng, [0, 1])} if op in ("var", "std") else {}

    def statistic(lines):
        windows = lines.rolling(window, count, center)
        results = getattr(windows, op)(**freedom)
        # pandas' running sums leave a residue in a constant window, which a root would magnify.
        return results * (windows.max() != windows.min()) if op == "std" else results

    options = {"window": window, "op": op, "axis": axis, "min_count": count, "center": center}
    return [a], options | freedom, by_pandas(statistic, a, axis)


def transpose_case(rng, shape):
    a = random_array(rng, shape, pick(rng, [*REALS, "complex64"]))
    axes = pick(rng, [None, [int(axis) for axis in rng.permutation(a.ndim)]])
    return [a], {"axes": axes}, np.transpose(a, axes)


def random_cases(op, count, size, seed=0):
    rng = np.random.default_rng([seed, OPS.index(op)])
    for _ in range(count):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # NumPy's, about lines of NaN.
            inputs, options, expected = globals()[f"{op}_case"](rng, random_shape(rng, size))
        if isinstance(inputs, list):
            inputs = dict(zip("ab", inputs, strict=False))
        yield Case(op, inputs, options, np.asarray(expected))
