"""The ops' public functions, but for those in `_series`."""

from collections.abc import Sequence
from typing import Any, Literal

from smemkit import _core
from smemkit._arguments import HOST, device_index, flag, integer, integers, real, type_name
from smemkit._call import as_weights
from smemkit._dispatch import Array, dispatch

Ints = int | Sequence[int]
Mode = Literal["reflect", "mirror", "nearest", "wrap", "constant"]
ReduceOp = Literal[
    "sum", "prod", "min", "max", "mean", "var", "std", "argmin", "argmax", "logsumexp"
]


def add(
    a: Array,
    b: Array,
    *,
    out: Array | None = None,
    device: str | None = None,
    memory_limit: int | str | None = None,
) -> Array:
    """`numpy.add` of two arrays of one type, with broadcasting. `out` may be `a` or `b`.

    >>> import numpy as np, smemkit
    >>> smemkit.add(np.array([[10], [20]]), np.array([1, 2]))
    array([[11, 12],
           [21, 22]])
    """
    return dispatch(_core.add, (), (a, b), out, device, memory_limit)


def matmul(
    a: Array,
    b: Array,
    precision: Literal["full", "split", "tf32"] = "full",
    *,
    out: Array | None = None,
    device: str | None = None,
    memory_limit: int | str | None = None,
) -> Array:
    """`numpy.matmul` of two arrays of one floating-point type. Halves accumulate in float32.

    `precision` lets a GPU multiply float32 on tensor cores: "split" keeps float32's accuracy, and
    "tf32" rounds the operands to 10 bits of mantissa.

    >>> import numpy as np, smemkit
    >>> smemkit.matmul(np.array([[1.0, 2.0], [3.0, 4.0]]), np.array([1.0, 1.0]))
    array([3., 7.])
    """
    return dispatch(_core.matmul, (precision,), (a, b), out, device, memory_limit)


def transpose(
    a: Array,
    axes: Sequence[int] | None = None,
    *,
    out: Array | None = None,
    device: str | None = None,
    memory_limit: int | str | None = None,
) -> Array:
    """A contiguous copy of `numpy.transpose(a, axes)`. By default the axes are reversed.

    >>> import numpy as np, smemkit
    >>> smemkit.transpose(np.zeros((8, 3, 32, 32)), (0, 2, 3, 1)).shape
    (8, 32, 32, 3)
    """
    if axes is None or (getattr(a, "ndim", None) == 0 and axes in ((), [])):
        order: tuple[int, ...] = ()
    else:
        order = integers("transpose", "axes", axes)
    return dispatch(_core.transpose, (order,), (a,), out, device, memory_limit)


def reduce(
    a: Array,
    axis: Ints | None = None,
    keepdims: bool = False,
    op: ReduceOp = "sum",
    *,
    skip_nan: bool = False,
    ddof: int = 0,
    dtype: Any = None,
    out: Array | None = None,
    device: str | None = None,
    memory_limit: int | str | None = None,
) -> Array:
    """`numpy.sum` and its kin, over all axes by default. The result is always an array.

    An index is the first, flat over the reduced axes. `var` and `std` divide by the count less
    `ddof`. Where `skip_nan` leaves nothing, min, max and mean give NaN, and an index is -1. `dtype`
    is the result's.

    >>> import numpy as np, smemkit
    >>> smemkit.reduce(np.array([[1, 2], [3, 5]]), axis=0, op="mean")
    array([2. , 3.5])
    >>> smemkit.reduce(np.array([1.0, np.nan, 5.0]), op="argmax", skip_nan=True)
    array(2)
    """
    options = (
        () if axis is None else integers("reduce", "axis", axis),
        op,
        flag("reduce", "keepdims", keepdims),
        flag("reduce", "skip_nan", skip_nan),
        integer("reduce", "ddof", ddof),
        None if dtype is None else type_name("reduce", dtype),
    )
    return dispatch(_core.reduce, options, (a,), out, device, memory_limit)


def _placement(function: str, axis: Any, origin: Any, mode: Any, cval: Any) -> tuple[Any, ...]:
    axes = () if axis is None else integers(function, "axis", axis)
    return axes, integers(function, "origin", origin), mode, real(function, "cval", cval)


def moving_average(
    a: Array,
    window: Ints,
    axis: Ints | None = None,
    origin: Ints = 0,
    mode: Mode = "reflect",
    cval: float = 0.0,
    *,
    out: Array | None = None,
    device: str | None = None,
    memory_limit: int | str | None = None,
) -> Array:
    """The mean of a sliding window, with the origins and modes of `scipy.ndimage.uniform_filter`.

    `window` and `origin` have one value per axis, or one for them all. By default the axes are the
    last ones, one per window. Integers of up to 16 bits give float32, and wider ones float64.

    >>> import numpy as np, smemkit
    >>> smemkit.moving_average(np.array([0.0, 0.0, 6.0, 0.0, 0.0]), 3)
    array([0., 2., 2., 2., 0.])
    """
    name = "moving_average"
    options = (integers(name, "window", window), *_placement(name, axis, origin, mode, cval))
    return dispatch(_core.moving_average, options, (a,), out, device, memory_limit)


def stencil(
    a: Array,
    weights: Any,
    steps: int = 1,
    axis: Ints | None = None,
    origin: Ints = 0,
    mode: Mode = "reflect",
    cval: float = 0.0,
    *,
    out: Array | None = None,
    device: str | None = None,
    memory_limit: int | str | None = None,
) -> Array:
    """`scipy.ndimage.correlate` with weights of rank 1 to 3, applied `steps` times.

    The weights run along the last axes of `a` by default. They may be lists or a host array of any
    real type, which is fastest, or an array on the GPU of `a`. A zero weight ignores its element.

    >>> import numpy as np, smemkit
    >>> smemkit.stencil(np.array([0.0, 0.0, 16.0, 0.0, 0.0]), [0.25, 0.5, 0.25], steps=2)
    array([1., 4., 6., 4., 1.])
    """
    name = "stencil"
    options = (integer(name, "steps", steps), *_placement(name, axis, origin, mode, cval))
    weights = as_weights(name, weights)
    return dispatch(_core.stencil, options, (a,), out, device, memory_limit, weights=weights)


def release_memory(device: str = "auto") -> None:
    """Frees the idle scratch memory and streaming buffers that smemkit keeps on a GPU for reuse.

    >>> import smemkit
    >>> smemkit.release_memory()
    """
    _core.release_memory(device_index("release_memory", device, HOST))
