"""The ops' public functions."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar, cast

from smemkit import _core, _dask
from smemkit._arguments import HOST, choice, device_index, flag, integer, integers, real
from smemkit._call import as_weights, call
from smemkit._libraries import DASK, find_library, library_of

Array = TypeVar("Array")
Ints = int | Sequence[int]
Mode = Literal["reflect", "mirror", "nearest", "wrap", "constant"]

_MODES = {"reflect": 0, "mirror": 1, "nearest": 2, "wrap": 3, "constant": 4}
_SCAN_OPS = {"sum": 0, "prod": 1, "min": 2, "max": 3}
_REDUCE_OPS = {**_SCAN_OPS, "mean": 4}
_ADD = _core.add()
_MATMULS = {name: _core.matmul(index) for index, name in enumerate(("full", "split", "tf32"))}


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
    library = library_of("add", "a", a)
    result: Array
    if library is DASK or find_library(b) is DASK:
        result = _dask.LazyCall(_ADD, (a, b), out, device, memory_limit).add()
    else:
        result = call(_ADD, library, (a, b), out, device, memory_limit)
    return result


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
    op = choice("matmul", "precision", precision, _MATMULS)
    library = library_of("matmul", "a", a)
    result: Array
    if library is DASK or find_library(b) is DASK:
        result = _dask.LazyCall(op, (a, b), out, device, memory_limit).matmul(precision)
    else:
        result = call(op, library, (a, b), out, device, memory_limit)
    return result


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
    library = library_of("transpose", "a", a)
    if axes is None or (cast(Any, a).ndim == 0 and axes in ((), [])):
        order: tuple[int, ...] = ()
    else:
        order = integers("transpose", "axes", axes)
    op = _core.transpose(order)
    result: Array
    if library is DASK:
        result = _dask.LazyCall(op, (a,), out, device, memory_limit).transpose(order)
    else:
        result = call(op, library, (a,), out, device, memory_limit)
    return result


def scan(
    a: Array,
    axis: int = -1,
    op: Literal["sum", "prod", "min", "max"] = "sum",
    exclusive: bool = False,
    *,
    out: Array | None = None,
    device: str | None = None,
    memory_limit: int | str | None = None,
) -> Array:
    """`numpy.cumsum` and its kin along an axis, with the same bits in every run.

    `exclusive` leaves each element out of its own result. `out` may be `a`.

    >>> import numpy as np, smemkit
    >>> smemkit.scan(np.array([3, 1, 4]), exclusive=True)
    array([0, 3, 4])
    >>> smemkit.scan(np.array([3, 1, 4]), op="max")
    array([3, 3, 4])
    """
    axis = integer("scan", "axis", axis)
    exclusive = flag("scan", "exclusive", exclusive)
    bound = _core.scan(axis, choice("scan", "op", op, _SCAN_OPS), exclusive)
    library = library_of("scan", "a", a)
    result: Array
    if library is DASK:
        result = _dask.LazyCall(bound, (a,), out, device, memory_limit).scan(axis, op, exclusive)
    else:
        result = call(bound, library, (a,), out, device, memory_limit)
    return result


def reduce(
    a: Array,
    axis: Ints | None = None,
    keepdims: bool = False,
    op: Literal["sum", "prod", "min", "max", "mean"] = "sum",
    *,
    out: Array | None = None,
    device: str | None = None,
    memory_limit: int | str | None = None,
) -> Array:
    """`numpy.sum` and its kin, over all axes by default. The result is always an array.

    >>> import numpy as np, smemkit
    >>> smemkit.reduce(np.array([[1, 2], [3, 5]]), axis=0, op="mean")
    array([2. , 3.5])
    """
    axes = () if axis is None else integers("reduce", "axis", axis)
    keepdims = flag("reduce", "keepdims", keepdims)
    bound = _core.reduce(axes, choice("reduce", "op", op, _REDUCE_OPS), keepdims)
    library = library_of("reduce", "a", a)
    result: Array
    if library is DASK:
        result = _dask.LazyCall(bound, (a,), out, device, memory_limit).reduce(axes, op, keepdims)
    else:
        result = call(bound, library, (a,), out, device, memory_limit)
    return result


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
    windows = integers(name, "window", window)
    axes = () if axis is None else integers(name, "axis", axis)
    origins = integers(name, "origin", origin)
    edge = choice(name, "mode", mode, _MODES)
    op = _core.moving_average(windows, axes, origins, edge, real(name, "cval", cval))
    library = library_of(name, "a", a)
    result: Array
    if library is DASK:
        result = _dask.LazyCall(op, (a,), out, device, memory_limit).moving_average(
            window=windows, axis=axes or None, origin=origins, mode=mode, cval=cval
        )
    else:
        result = call(op, library, (a,), out, device, memory_limit)
    return result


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
    steps = integer(name, "steps", steps)
    axes = () if axis is None else integers(name, "axis", axis)
    origins = integers(name, "origin", origin)
    edge = choice(name, "mode", mode, _MODES)
    op = _core.stencil(steps, axes, origins, edge, real(name, "cval", cval))
    library = library_of(name, "a", a)
    weights = as_weights(name, weights)
    result: Array
    if library is DASK:
        result = _dask.LazyCall(op, (a,), out, device, memory_limit, weights).stencil(
            steps, weights=weights, axis=axes or None, origin=origins, mode=mode, cval=cval
        )
    else:
        result = call(op, library, (a,), out, device, memory_limit, weights)
    return result


def release_memory(device: str = "auto") -> None:
    """Frees the idle scratch memory and streaming buffers that smemkit keeps on a GPU for reuse.

    >>> import smemkit
    >>> smemkit.release_memory()
    """
    _core.release_memory(device_index("release_memory", device, HOST))
