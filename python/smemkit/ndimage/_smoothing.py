"""Uniform and Gaussian filters."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from smemkit._filters import moving_average, separable_filter
from smemkit._ops import Ints
from smemkit.ndimage._arguments import (
    axes_of,
    axis_of,
    integer,
    length_of,
    modes_of,
    origins_of,
    per_axis,
    require_origins,
    require_untraced,
)
from smemkit.ndimage._errors import public
from smemkit.ndimage._filtering import Filtering, is_integral
from smemkit.ndimage._relay import Filter

# Only a moving average that gives its default type takes longer windows in constant work.
_LONGEST_WINDOW_OF_ANY_TYPE = 2048
_LONG_WINDOW_ON_HOST = 2**13
_LONGEST_WINDOW_ON_HOST = 2**16
_LONGEST_REMEMBERED_VECTOR = 4096
_MOST_RADIUS = 2**19 - 1
_MOST_ORDER = 32
# SciPy leaves an axis with a narrower bell as it is.
_LEAST_SIGMA = 1e-15


def _long_averages(
    job: Filtering, windows: list[tuple[Any, ...]], array: Any, *, cval: Any, dtype: str, out: Any
) -> Any:
    """As SciPy does, it stores the result of each axis as integers before it goes on."""
    library = job.library
    for (size, axis, origin, mode), constant in zip(windows, cval, strict=True):
        is_whole = is_integral(library.dtype_name(array.dtype)) and (
            mode != "constant" or constant % 1 == 0
        )
        array = moving_average(library.astype(array, "float64"), size, axis, origin, mode, constant)
        if is_integral(dtype) and is_whole:
            # A mean is a multiple of 1 / size, and must not be rounded to just under one.
            array = array + (library.astype(array > 0, "float64") - 0.5) / size
        array = job.converted(array) if is_integral(dtype) else library.astype(array, dtype)
    return array


def _fits_tiles(job: Filtering, length: int, axis: int) -> bool:
    """The host's tiles hold longer windows, but a very long one must not outgrow its axis."""
    if length <= (_LONG_WINDOW_ON_HOST if job.is_on_host else _LONGEST_WINDOW_OF_ANY_TYPE):
        return True
    job.forbid_replay()
    return job.is_on_host and length <= min(2 * job.input.shape[axis], _LONGEST_WINDOW_ON_HOST)


def _average(job: Filtering, sizes: list[Any], axes: list[int], mode: Any, origin: Any) -> Any:
    count = len(axes)
    wide = [entry for entry, size in enumerate(sizes) if size > 1]
    if not wide:
        return job.deliver(lambda: job.input)
    listed = sizes, axes, per_axis("origin", origin, count), per_axis("mode", mode, count)
    sizes, along, origin, mode = ([values[entry] for entry in wide] for values in listed)
    lengths = [int(size) for size in sizes]
    origins, modes = origins_of(origin, len(wide)), modes_of(mode, len(wide))
    require_origins(origins, lengths)
    average: Any = partial(moving_average, window=lengths, axis=along, origin=origins, mode=modes)
    keeps_float = job.dtype == job.input_dtype and not job.gives_integers
    if not keeps_float and not all(map(partial(_fits_tiles, job), lengths, along)):
        average = partial(
            _long_averages, job, list(zip(lengths, along, origins, modes, strict=True))
        )
    return job.deliver(lambda: job.apply(average, job.cvals(count)[wide]))


@public
def uniform_filter(
    input: Any,
    size: Ints = 3,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.uniform_filter`: the mean of a box around each element.

    >>> import numpy as np; from smemkit import ndimage
    >>> ndimage.uniform_filter(np.array([[9.0, 0.0], [0.0, 0.0]]), size=3)
    array([[4., 2.],
           [2., 1.]])
    """
    job = Filtering(input, output, cval)
    along = axes_of(axes, job.ndim)
    return _average(job, per_axis("size", size, len(along)), along, mode, origin)


@public
def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """`scipy.ndimage.uniform_filter1d`: the mean of a window along one axis.

    >>> from smemkit import ndimage
    >>> ndimage.uniform_filter1d([0.0, 3.0, 0.0, 0.0], size=3)
    array([1., 1., 1., 0.])
    """
    job = Filtering(input, output, cval)
    sizes = [length_of(size)]
    require_origins(origins_of(origin, 1), sizes)
    modes_of(mode, 1)
    return _average(job, sizes, [axis_of(axis, job.ndim)], mode, origin)


def _non_negative(name: str, value: Any) -> float:
    require_untraced(name, value)
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise TypeError(f"{name} is {value!r}; expected a real number") from None
    if not 0 <= number < math.inf:
        raise ValueError(f"{name} is {value}; expected a finite number from 0 on")
    return number


@lru_cache(maxsize=16, typed=True)
def _bell(sigma: float | np.float32, order: int, radius: int) -> Any:
    """The library has these weights too, but integer results need the last bits of NumPy's."""
    x = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 / (sigma * sigma) * x**2)
    if order == 0:
        return bell / bell.sum()
    factor = np.polynomial.Polynomial([1.0])
    for _ in range(order):
        factor = factor.deriv() - factor * [0, 1 / float(sigma * sigma)]
    return bell / bell.sum() * factor(-x)


def _gaussian_weights(sigma: Any, order: Any, truncate: Any, radius: Any) -> Any:
    """None for an axis that stays as it is."""
    width, degree = _non_negative("sigma", sigma), integer("order", order)
    if not 0 <= degree <= _MOST_ORDER:
        raise ValueError(f"order is {degree}; expected 0 to {_MOST_ORDER}")
    if radius is None:
        reach = _non_negative("truncate", truncate) * width + 0.5
        if reach >= _MOST_RADIUS + 1:
            raise ValueError(
                f"sigma is {sigma}, which with truncate {truncate} gives a radius of {reach:.0f}; "
                f"expected at most {_MOST_RADIUS}"
            )
        radius = int(reach)
    if not 0 <= integer("radius", radius) <= _MOST_RADIUS:
        raise ValueError(f"radius is {radius}; expected 0 to {_MOST_RADIUS}")
    if width <= _LEAST_SIGMA:
        return None
    # SciPy squares a float32 as it is.
    return _bell(sigma if isinstance(sigma, np.float32) else width, degree, int(radius))


def separable_pass(
    job: Filtering, weights: list[Any], axes: list[int], modes: list[Any], cvals: Any
) -> Filter | None:
    """A vector of weights, unless it is None, along each axis."""
    used = [entry for entry, vector in enumerate(weights) if vector is not None]
    if not used:
        return None
    vectors, along, modes = ([values[entry] for entry in used] for values in (weights, axes, modes))
    if max(len(weights[entry]) for entry in used) > _LONGEST_REMEMBERED_VECTOR:
        job.forbid_replay()
    return partial(
        separable_filter, weights=vectors, axis=along, mode=modes, cval=cvals[used].tolist()
    )


def filtered(job: Filtering, linear: Filter | None) -> Any:
    if linear is None:
        return job.deliver(lambda: job.input)
    return job.deliver(lambda: job.apply(linear, np.array(linear.keywords["cval"])))


def gaussian_pass(
    job: Filtering,
    sigma: Any,
    order: Any,
    mode: Any,
    truncate: Any = 4.0,
    radius: Any = None,
    axes: Any = None,
) -> Filter | None:
    along = axes_of(axes, job.ndim)
    count = len(along)
    given = {"sigma": sigma, "order": order, "radius": radius}
    listed = (per_axis(name, value, count) for name, value in given.items())
    weights = [_gaussian_weights(s, o, truncate, r) for s, o, r in zip(*listed, strict=True)]
    return separable_pass(job, weights, along, modes_of(mode, count), job.cvals(count))


@public
def gaussian_filter(
    input: Any,
    sigma: float | Sequence[float],
    order: Ints = 0,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | Sequence[int | None] | None = None,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.gaussian_filter`: a blur, or with `order` its derivative.

    >>> import numpy as np; from smemkit import ndimage
    >>> ndimage.gaussian_filter(np.uint16([0, 0, 1000, 0, 0]), sigma=1)
    array([ 58, 242, 398, 242,  58], dtype=uint16)
    """
    job = Filtering(input, output, cval)
    return filtered(job, gaussian_pass(job, sigma, order, mode, truncate, radius, axes))


@public
def gaussian_filter1d(
    input: Any,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Any:
    """`scipy.ndimage.gaussian_filter1d`: `gaussian_filter` along one axis.

    >>> from smemkit import ndimage
    >>> ndimage.gaussian_filter1d([0.0, 2.0, 4.0, 6.0, 8.0], 0.4, order=1).round(1)
    array([0.5, 1. , 1. , 1. , 0.5])
    """
    job = Filtering(input, output, cval)
    weights = [_gaussian_weights(sigma, order, truncate, radius)]
    along = [axis_of(axis, job.ndim)]
    return filtered(job, separable_pass(job, weights, along, modes_of(mode, 1), job.cvals(1)))
