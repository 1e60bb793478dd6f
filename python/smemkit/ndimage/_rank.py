"""Minimum, maximum, median and other rank filters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from smemkit import _filters
from smemkit._call import on_host
from smemkit._ops import Ints
from smemkit.ndimage._arguments import (
    axes_of,
    axis_of,
    in_input_order,
    integer,
    length_of,
    modes_of,
    origins_of,
    per_axis,
    real,
    require_axes,
    require_origins,
    require_untraced,
    reversed_origins,
)
from smemkit.ndimage._errors import public
from smemkit.ndimage._filtering import Filtering, is_integral
from smemkit.ndimage._relay import Filter


@dataclass(frozen=True)
class Window:
    """A rank filter's window as SciPy's arguments give it, with an entry for each of `axes`."""

    axes: list[int]
    shape: list[int]
    origins: list[int]
    modes: list[Any]
    cvals: list[float]
    footprint: Any = None
    heights: Any = None

    @property
    def count(self) -> int:
        return math.prod(self.shape) if self.footprint is None else int(self.footprint.sum())

    @property
    def is_plain_box(self) -> bool:
        return self.footprint is None and self.heights is None

    def in_input_order(self, ndim: int) -> "Window":
        listed: tuple[Any, ...] = self.origins, self.modes, self.cvals
        origins, modes, cvals = (in_input_order(values, self.axes, ndim) for values in listed)
        return replace(self, axes=sorted(self.axes), origins=origins, modes=modes, cvals=cvals)

    def reversed(self) -> "Window":
        footprint, heights = (
            None if x is None else np.flip(x) for x in (self.footprint, self.heights)
        )
        origins = reversed_origins(self.origins, self.shape)
        return replace(self, origins=origins, footprint=footprint, heights=heights)


def window_of(
    job: Filtering,
    size: Any,
    footprint: Any,
    mode: Any,
    origin: Any,
    axes: Any,
    structure: Any = None,
) -> Window:
    job.require_real()
    along = axes_of(axes, job.ndim)
    count = len(along)
    cvals = job.cvals(count).real.astype(float).tolist()
    placement = origins_of(origin, count), modes_of(mode, count), cvals
    if size is not None and footprint is not None:
        job.warn("ignoring size because footprint is set")
    if footprint is None and structure is None:
        if size is None:
            raise ValueError("the window is missing; expected a size or a footprint")
        sizes = per_axis("size", size, count)
        whole = (int(x) if isinstance(x, float | np.floating) and x < np.inf else x for x in sizes)
        return Window(along, list(map(length_of, whole)), *placement)
    heights = None if structure is None else on_host(structure).astype(float)
    if heights is not None:
        require_axes("structure", heights, count)
        footprint = np.ones(heights.shape, bool) if footprint is None else footprint
    footprint = on_host(footprint).astype(bool)
    require_axes("footprint", footprint, count)
    if heights is not None and heights.shape != footprint.shape:
        raise ValueError(f"structure has shape {heights.shape}; expected {footprint.shape}")
    if not footprint.any():
        raise ValueError("footprint is all zeros; expected an element that counts")
    holes = None if footprint.all() else footprint
    window = Window(along, list(footprint.shape), *placement, holes, heights)
    return window if holes is None and heights is None else window.in_input_order(job.ndim)


def _holds(dtype: str, numbers: Any) -> bool:
    if not is_integral(dtype):
        return dtype == "float64" or not numbers.any()
    with np.errstate(invalid="ignore"):
        return bool((numbers.astype(dtype) == numbers).all())


def _type_of_sums(job: Filtering) -> str:
    """Of elements and heights. SciPy adds to bools as to bytes."""
    if job.dtype in (job.input_dtype, "bool"):
        return job.input_dtype.replace("bool", "uint8")
    are_integral = is_integral(job.input_dtype) and is_integral(job.dtype)
    return job.dtype if are_integral and np.can_cast(job.input_dtype, job.dtype) else "float64"


def rank_pass(window: Window, op: Any) -> Filter:
    """`op` is "min", "max" or a rank."""
    origins = window.origins
    if window.is_plain_box and op in ("min", "max"):  # SciPy skips the axes of size 1.
        origins = [origin * (size > 1) for origin, size in zip(origins, window.shape, strict=True)]
    require_origins(origins, window.shape)
    return partial(
        _filters.rank_filter,
        size=window.shape,
        op=op,
        axis=window.axes,
        footprint=window.footprint,
        heights=window.heights,
        origin=origins,
        mode=window.modes,
        cval=window.cvals,
    )


def _needs_float(job: Filtering, window: Window, op: Any) -> bool:
    """Only for the extremes of a box does SciPy leave the constant as it is."""
    if job.dtype == job.input_dtype or not window.is_plain_box:
        return False
    constants = [x for x, how in zip(window.cvals, window.modes, strict=True) if how == "constant"]
    is_extreme = op in ("min", "max", 0, window.count - 1)
    return is_extreme and not _holds(job.input_dtype, np.array(constants))


def ranked(job: Filtering, window: Window, op: Any) -> Any:
    """For `job.deliver`."""
    if not window.axes:
        return job.input
    run, array = rank_pass(window, op), job.input
    if _needs_float(job, window, op):
        array = job.library.astype(array, "float64")
    elif window.heights is not None:
        array = job.library.astype(array, _type_of_sums(job))
    return run(array, out=job.target(job.library.dtype_name(array.dtype)))


def _along_one_axis(job: Filtering, op: str, size: int, axis: int, mode: str, origin: int) -> Any:
    window = window_of(job, integer("size", size), None, mode, origin, axis_of(axis, job.ndim))
    return job.deliver(lambda: ranked(job, window, op))


def _of_rank(job: Filtering, window: Window, rank: int) -> Any:
    count = window.count
    if not -count <= rank < count:
        raise ValueError(
            f"rank is {rank}; expected {-count} to {count - 1}, for a window of {count}"
        )
    return job.deliver(lambda: ranked(job, window.in_input_order(job.ndim), rank % count))


@public
def minimum_filter(
    input: Any,
    size: Ints | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.minimum_filter`: the least element of the window around each one.

    >>> from smemkit import ndimage
    >>> ndimage.minimum_filter([5, 1, 9, 7, 8], 3)
    array([1, 1, 1, 7, 7])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes)
    return job.deliver(lambda: ranked(job, window, "min"))


@public
def maximum_filter(
    input: Any,
    size: Ints | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.maximum_filter`: the greatest element of the window around each one.

    >>> from smemkit import ndimage
    >>> ndimage.maximum_filter([5, 1, 9, 7, 8], 3)
    array([5, 9, 9, 9, 8])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes)
    return job.deliver(lambda: ranked(job, window, "max"))


@public
def minimum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Any:
    """`scipy.ndimage.minimum_filter1d`: `minimum_filter` along one axis.

    >>> from smemkit import ndimage
    >>> ndimage.minimum_filter1d([5, 1, 9, 7, 8], 2)
    array([5, 1, 1, 7, 7])
    """
    return _along_one_axis(Filtering(input, output, cval), "min", size, axis, mode, origin)


@public
def maximum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Any:
    """`scipy.ndimage.maximum_filter1d`: `maximum_filter` along one axis.

    >>> from smemkit import ndimage
    >>> ndimage.maximum_filter1d([5, 1, 9, 7, 8], 2)
    array([5, 5, 9, 9, 8])
    """
    return _along_one_axis(Filtering(input, output, cval), "max", size, axis, mode, origin)


@public
def median_filter(
    input: Any,
    size: Ints | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.median_filter`: the median of the window around each element.

    >>> from smemkit import ndimage
    >>> ndimage.median_filter([5, 1, 9, 7, 8], 3)
    array([5, 5, 7, 8, 8])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes)
    return _of_rank(job, window, window.count // 2)


@public
def rank_filter(
    input: Any,
    rank: int,
    size: Ints | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.rank_filter`: the element of a given rank in the window around each one.

    >>> from smemkit import ndimage
    >>> ndimage.rank_filter([5, 1, 9, 7, 8], -2, 3)
    array([5, 5, 7, 8, 8])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes)
    return _of_rank(job, window, integer("rank", rank))


@public
def percentile_filter(
    input: Any,
    percentile: float,
    size: Ints | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.percentile_filter`: `rank_filter` with the rank as a percentage.

    >>> from smemkit import ndimage
    >>> ndimage.percentile_filter([5, 1, 9, 7, 8], 20, 3)
    array([1, 1, 1, 7, 7])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes)
    require_untraced("percentile", percentile)
    share = real("percentile", np.asarray(percentile)[()])
    if not -100 <= share <= 100:
        raise ValueError(f"percentile is {percentile}; expected -100 to 100")
    rank = int(window.count * (share + 100 if share < 0 else share) / 100)
    return _of_rank(job, window, min(rank, window.count - 1))
