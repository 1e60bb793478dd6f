"""Six filters of `scipy.ndimage`, with its signatures and result types, on smemkit's kernels.

>>> from smemkit import ndimage
>>> ndimage.uniform_filter1d([2, 8, 0, 4, 1, 9, 9, 0], size=3)
array([4, 3, 4, 1, 4, 6, 6, 3])

They take the arrays of NumPy, PyTorch, CuPy, JAX and Dask, and run where those are.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, get_args

import numpy as np

from smemkit._arguments import choice, integer
from smemkit._filtering import Filtering
from smemkit._libraries import NUMPY, find_library
from smemkit._ops import Ints, Mode, moving_average, stencil

__all__ = [
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "uniform_filter",
    "uniform_filter1d",
]

_MODES = {mode: mode for mode in get_args(Mode)} | {
    "grid-mirror": "reflect",
    "grid-wrap": "wrap",
    "grid-constant": "constant",
}
_MOST_STENCIL_AXES = 3


def _mode(function: str, mode: Any) -> Any:
    return choice(function, "mode", mode, _MODES)


def _axes(function: str, axes: Ints | None, ndim: int) -> list[int]:
    given: Any = range(ndim) if axes is None else np.atleast_1d(axes).tolist()
    resolved = []
    for axis in (integer(function, "axes", axis) for axis in given):
        if not -ndim <= axis < ndim or axis % ndim in resolved:
            raise ValueError(f"{function}: axes is {axes!r}; expected distinct axes of {ndim}")
        resolved.append(axis % ndim)
    return resolved


def _axis(function: str, axis: Any, ndim: int) -> list[int]:
    number = integer(function, "axis", axis)
    if not -ndim <= number < ndim:
        raise ValueError(f"{function}: axis is {number}; input has {ndim} axes")
    return [number % ndim]


def _origin(function: str, origin: Any, size: int) -> int:
    shift, least, most = integer(function, "origin", origin), -(size // 2), (size - 1) // 2
    if not least <= shift <= most:
        raise ValueError(
            f"{function}: origin is {shift}; expected {least} to {most} for a size of {size}"
        )
    return shift


def _per_axis(function: str, name: str, value: Any, count: int) -> list[Any]:
    values = [value] * count if np.ndim(value) == 0 else list(value)
    if len(values) != count:
        raise ValueError(f"{function}: {name} is {value!r}; expected one value, or {count}")
    return values


def _host_weights(weights: Any) -> Any:
    if find_library(weights) not in (None, NUMPY) and hasattr(weights, "tolist"):
        weights = weights.tolist()
    return np.asarray(weights, complex if np.iscomplexobj(weights) else float)


def _average(
    job: Filtering, sizes: list[Any], axes: list[int], modes: list[Any], origins: list[Any]
) -> Any:
    windows = [
        (int(size), axis, _origin(job.function, origin, int(size)), _mode(job.function, mode))
        for size, axis, origin, mode in zip(sizes, axes, origins, modes, strict=True)
    ]
    if not windows:
        return job.deliver(lambda: job.input)
    if job.gives_integers:
        return job.deliver(lambda: job.truncated_averages(windows))

    def average(array: Any, cval: float) -> Any:
        if len({mode for *_, mode in windows}) == 1:
            lengths, along, shifts, _ = zip(*windows, strict=True)
            return moving_average(array, lengths, along, shifts, windows[0][3], cval)
        for window in windows:
            array = moving_average(array, *window, cval)
        return array

    return job.deliver(lambda: job.apply(average))


def _stencil_of_any_rank(
    array: Any, cval: float, *, weights: Any, along: list[Any], mode: Any
) -> Any:
    """`along` has an axis and an origin for each axis of the weights."""
    axes, origins = zip(*along, strict=True)
    if weights.ndim <= _MOST_STENCIL_AXES:
        return stencil(array, weights, 1, axes, origins, mode, cval)
    total = 0
    for selector, layer in zip(np.eye(len(weights)), weights, strict=True):
        shifted = stencil(array, selector, 1, axes[0], origins[0], mode, cval)
        total += _stencil_of_any_rank(shifted, cval, weights=layer, along=along[1:], mode=mode)
    return total


def _terms_in_scipys_order(weights: Any) -> Iterator[tuple[Any, float]]:
    """The products that SciPy adds along one axis: each element's sign in one, and its weight.

    Truncation turns a difference in the last bit into one of 1, so integers need this very order.
    """
    size, middle = len(weights), len(weights) // 2
    left, right = weights[:middle], weights[:middle:-1]
    mirror = 0
    for sign in (-1, 1):
        if size % 2 == 1 and (np.abs(left - sign * right) <= np.finfo(float).eps).all():
            mirror = sign
    first = middle if mirror else size - 1
    for index in (first, *range(first)):
        signs = np.zeros(size)
        signs[-1 - index] = mirror
        signs[index] = 1
        yield signs, weights[index]


def _correlate(
    job: Filtering, weights: Any, axes: list[int], mode: Any, origin: Any, flips: bool
) -> Any:
    name = job.function
    weights = _host_weights(weights)
    if weights.ndim != len(axes) or weights.size == 0:
        raise ValueError(
            f"{name}: weights has shape {weights.shape}; expected {len(axes)} axes, none empty"
        )
    origins = [integer(name, "origin", x) for x in _per_axis(name, "origin", origin, len(axes))]
    # As in SciPy, the weights' axes are in the input's order, whatever that of `axes`; and so are
    # the origins, if every axis has one.
    along = sorted(zip(sorted(axes) if len(axes) == job.input.ndim else axes, origins, strict=True))
    for (_, shift), size in zip(along, weights.shape, strict=True):
        _origin(name, shift, size)
    if flips:
        weights = np.flip(weights)
        sizes = zip(along, weights.shape, strict=True)
        along = [(axis, -shift - (1 - size % 2)) for (axis, shift), size in sizes]
    else:
        weights = weights.conj()
    if not axes:
        return job.deliver(lambda: job.input * weights.item())

    def with_weights(part: Any) -> Callable[..., Any]:
        return partial(_stencil_of_any_rank, weights=part, along=along, mode=_mode(name, mode))

    if np.iscomplexobj(weights):
        halves = with_weights(weights.real), with_weights(weights.imag)
        return job.deliver(lambda: job.apply_complex(*halves))
    follows_scipy = name.endswith("1d") and job.gives_integers and find_library(job.input) is NUMPY
    if not follows_scipy or job.sums_exactly(weights):
        return job.deliver(lambda: job.apply(with_weights(weights)))

    def term_by_term(array: Any, cval: float) -> Any:
        total = np.zeros(array.shape)
        for signs, weight in _terms_in_scipys_order(weights):
            if weight != 0:
                total += weight * with_weights(signs)(array, cval)
        return total

    return job.deliver(lambda: job.apply(term_by_term))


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
    job = Filtering("uniform_filter", input, output, cval)
    along = _axes(job.function, axes, job.input.ndim)
    sizes, modes, origins = (
        _per_axis(job.function, name, value, len(along))
        for name, value in (("size", size), ("mode", mode), ("origin", origin))
    )
    wide = [index for index, length in enumerate(sizes) if length > 1]
    return _average(job, *([values[i] for i in wide] for values in (sizes, along, modes, origins)))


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
    job = Filtering("uniform_filter1d", input, output, cval)
    if integer(job.function, "size", size) < 1:
        raise ValueError(f"{job.function}: size is {size}; expected 1 or more")
    return _average(job, [size], _axis(job.function, axis, job.input.ndim), [mode], [origin])


def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.correlate`: the weighted sum of each element's neighbours.

    >>> from smemkit import ndimage
    >>> ndimage.correlate([[1, 2], [3, 4]], [[0, 10], [0, 1]], mode="constant")
    array([[ 1,  2],
           [13, 24]])
    """
    job = Filtering("correlate", input, output, cval)
    return _correlate(job, weights, _axes(job.function, axes, job.input.ndim), mode, origin, False)


def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.convolve`: `correlate` with the weights reversed.

    >>> from smemkit import ndimage
    >>> ndimage.convolve([[0, 0, 1, 0, 0]], [[1, 2, 3]])
    array([[0, 1, 2, 3, 0]])
    """
    job = Filtering("convolve", input, output, cval)
    return _correlate(job, weights, _axes(job.function, axes, job.input.ndim), mode, origin, True)


def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """`scipy.ndimage.correlate1d`: `correlate` along one axis.

    >>> from smemkit import ndimage
    >>> ndimage.correlate1d([0, 0, 1, 0, 0], [1, 2, 3])
    array([0, 3, 2, 1, 0])
    """
    job = Filtering("correlate1d", input, output, cval)
    return _correlate(job, weights, _axis(job.function, axis, job.input.ndim), mode, origin, False)


def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """`scipy.ndimage.convolve1d`: `convolve` along one axis.

    >>> from smemkit import ndimage
    >>> ndimage.convolve1d([0, 0, 1, 0, 0], [1, 2, 3])
    array([0, 1, 2, 3, 0])
    """
    job = Filtering("convolve1d", input, output, cval)
    return _correlate(job, weights, _axis(job.function, axis, job.input.ndim), mode, origin, True)
