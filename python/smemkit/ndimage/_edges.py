"""Derivatives, and their sums over the axes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from smemkit._libraries import NUMPY, STAND_INS, is_traced
from smemkit._ops import Ints
from smemkit.ndimage._arguments import axes_of, axis_of, modes_of, per_axis
from smemkit.ndimage._correlation import correlate1d, stencil_of_any_rank
from smemkit.ndimage._errors import public
from smemkit.ndimage._filtering import Filtering, is_integral, is_plain
from smemkit.ndimage._relay import Filter, combined
from smemkit.ndimage._smoothing import filtered, gaussian_pass, separable_pass

_SECOND_DIFFERENCE = [1, -2, 1]
# On its way to an integer, a root takes up to so many bytes.
_ROOT_BYTES = 32


def _smoothed_difference(job: Filtering, axis: int, across: list[int], mode: Any) -> Any:
    first = axis_of(axis, job.ndim)
    order = [first, *(other for other in range(job.ndim) if other != first)]
    modes = modes_of(mode, job.ndim)
    weights = [[-1, 0, 1]] + [across] * (job.ndim - 1)
    cvals = job.cvals(job.ndim)[order]
    return filtered(job, separable_pass(job, weights, order, [modes[k] for k in order], cvals))


@public
def sobel(
    input: Any,
    axis: int = -1,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
) -> Any:
    """`scipy.ndimage.sobel`: the difference along one axis, weighted 1, 2, 1 along the others.

    >>> from smemkit import ndimage
    >>> ndimage.sobel([[0, 0, 1, 1]])
    array([[0, 4, 4, 0]])
    """
    return _smoothed_difference(Filtering(input, output, cval), axis, [1, 2, 1], mode)


@public
def prewitt(
    input: Any,
    axis: int = -1,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
) -> Any:
    """`scipy.ndimage.prewitt`: the difference along one axis, summed over 3 along the others.

    >>> from smemkit import ndimage
    >>> ndimage.prewitt([[0, 0, 1, 1]])
    array([[0, 3, 3, 0]])
    """
    return _smoothed_difference(Filtering(input, output, cval), axis, [1, 1, 1], mode)


def _added(job: Filtering, squares: bool, total: Any, part: Any) -> Any:
    """As in SciPy, in the result's type."""
    if squares:
        part = job.library.arithmetic("multiply", part, part, part)
    return part if total is None else job.library.arithmetic("add", total, part, total)


def _summed(job: Filtering, terms: list[Callable[..., Any]], squares: bool = False) -> Any:
    """Each term takes an `output`."""
    target = job.target(job.dtype)
    total = None
    for term in terms:
        part = term(output=job.dtype if target is None or total is not None else target)
        job.dtype = job.library.dtype_name(part.dtype)
        total = _added(job, squares, total, part)
        del part  # Its memory serves the next.
    return total


@public
def laplace(
    input: Any,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.laplace`: the sum of the second differences along the axes.

    >>> from smemkit import ndimage
    >>> ndimage.laplace([[0, 0, 1, 0, 0]])
    array([[ 0,  1, -2,  1,  0]])
    """
    job = Filtering(input, output, cval)
    along = axes_of(axes, job.ndim)
    count = len(along)
    modes, cvals = modes_of(mode, count), job.cvals(count)
    if not along:
        return job.deliver(lambda: job.input)
    # One stencil gives the same integers only if no axis's sum has a fraction to lose.
    is_whole = is_integral(job.input_dtype) and job.dtype != "bool" and not (cvals.real % 1).any()
    if count > 3 or (job.gives_integers and not is_whole):
        terms: list[Callable[..., Any]] = [
            partial(correlate1d, job.input, _SECOND_DIFFERENCE, axis, mode=how, cval=constant)
            for axis, how, constant in zip(along, modes, cvals, strict=True)
        ]
        return job.deliver(lambda: _summed(job, terms))
    star = np.zeros((3,) * count)
    for entry in range(count):
        np.moveaxis(star, entry, -1)[(1,) * (count - 1)] += _SECOND_DIFFERENCE
    linear = partial(stencil_of_any_rank, weights=star, axis=along, origin=0, mode=modes)
    return job.deliver(lambda: job.apply(linear, cvals))


def _gaussian_derivatives(
    job: Filtering, order: int, sigma: Any, mode: Any, axes: Any, options: dict[str, Any]
) -> list[Filter | None]:
    """As in SciPy, each derivative has its own axis's mode along every axis."""
    along = axes_of(axes, job.ndim)
    if order == 2 and len(along) < job.ndim:  # Only then does SciPy leave the other axes sharp.
        widths = dict(zip(along, per_axis("sigma", sigma, len(along)), strict=True))
        sigma = [widths.get(axis, 0) for axis in range(job.ndim)]
    if unknown := options.keys() - {"truncate", "radius"}:
        raise TypeError(f"got the keyword {min(unknown)!r}; expected truncate or radius")
    return [
        gaussian_pass(
            Filtering(job.input, None, constant),
            sigma,
            [order * (each == axis) for each in range(job.ndim)],
            how,
            **options,
        )
        for axis, how, constant in zip(
            along, modes_of(mode, len(along)), job.cvals(len(along)), strict=True
        )
    ]


def _summed_passes(job: Filtering, passes: list[Filter | None], squares: bool) -> Any:
    are_real = is_plain(job.input_dtype) and is_plain(job.dtype) and job.cval.dtype.kind != "c"
    if job.saves_memory and are_real and job.dtype != "bool" and all(passes):
        typed = [partial(each, dtype=job.dtype) for each in passes if each]
        return combined(job, typed, partial(_added, job, squares))

    def term(linear: Filter | None, output: Any) -> Any:
        return filtered(Filtering(job.input, output), linear)

    return _summed(job, [partial(term, each) for each in passes], squares)


def _root(job: Filtering, squares: Any) -> Any:
    if job.library in (NUMPY, STAND_INS):
        return np.sqrt(squares, squares, casting="unsafe")
    if job.gives_integers and job.saves_memory and not is_traced(squares):
        axis = int(np.argmax(squares.shape))
        length = max(squares.shape[axis] * squares.itemsize // _ROOT_BYTES, 1)
        for start in range(0, squares.shape[axis], length):
            slab = squares[(*[slice(None)] * axis, slice(start, start + length))]
            slab[...] = job.converted(job.library.astype(slab, "float64") ** 0.5)
        return squares
    if job.gives_integers:
        return job.library.astype(squares, "float64") ** 0.5
    if not is_traced(squares):
        return squares**0.5
    # A root's slope at 0 is infinite, which would give a flat region a gradient of NaN.
    return (squares + (squares == 0)) ** 0.5 * (squares != 0)


@public
def gaussian_laplace(
    input: Any,
    sigma: float | Sequence[float],
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: Ints | None = None,
    **kwargs: Any,
) -> Any:
    """`scipy.ndimage.gaussian_laplace`: the sum of a blur's second derivatives along the axes.

    >>> from smemkit import ndimage
    >>> ndimage.gaussian_laplace([0.0, 0.0, 10.0, 0.0, 0.0], 1).round(1)
    array([ 2.,  0., -4.,  0.,  2.])
    """
    job = Filtering(input, output, cval)
    terms = _gaussian_derivatives(job, 2, sigma, mode, axes, kwargs)
    return job.deliver(lambda: _summed_passes(job, terms, False) if terms else job.input)


@public
def gaussian_gradient_magnitude(
    input: Any,
    sigma: float | Sequence[float],
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: Ints | None = None,
    **kwargs: Any,
) -> Any:
    """`scipy.ndimage.gaussian_gradient_magnitude`: the length of a blur's gradient.

    >>> from smemkit import ndimage
    >>> ndimage.gaussian_gradient_magnitude([10.0, 10.0, 0.0, 0.0], 1).round(1)
    array([1.1, 3.6, 3.6, 1.1])
    """
    job = Filtering(input, output, cval)
    terms = _gaussian_derivatives(job, 1, sigma, mode, axes, kwargs)
    return job.deliver(lambda: _root(job, _summed_passes(job, terms, True)) if terms else job.input)
