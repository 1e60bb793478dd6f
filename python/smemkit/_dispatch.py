"""Sends a call to Dask's graphs, or runs it."""

from collections.abc import Callable
from typing import Any, TypeVar

from smemkit._call import call, require_library
from smemkit._core import Op
from smemkit._dask import LazyCall
from smemkit._libraries import DASK, Library, find_library, library_of

Array = TypeVar("Array")


def _common_library(
    op: Op, inputs: tuple[Any, ...], names: tuple[str, ...], first: Library
) -> Library:
    if DASK in map(find_library, inputs):
        return DASK
    for name, array in zip(names, inputs, strict=False):
        require_library(op, name, array, first, names[0])
    return first


def dispatch(
    bind: Callable[..., Op],
    options: tuple[Any, ...],
    inputs: tuple[Array, ...],
    out: Array | None,
    device: Any,
    memory_limit: Any,
    names: tuple[str, ...] = ("a", "b"),
    weights: Any = None,
) -> Array:
    """`bind` is the op's function in `_core`, and `options` are its arguments."""
    op = bind(*options)
    first = inputs[0]
    library = find_library(first) or library_of(op.name, names[0], first)
    for array in inputs:
        if type(array) is not type(first):
            library = _common_library(op, inputs, names, library)
    result: Array
    if library is not DASK:
        result = call(op, library, inputs, names, out, device, memory_limit, weights)
    elif out is None:
        named = dict(zip(names, inputs, strict=False))
        result = LazyCall(op, options, named, device, memory_limit, weights).result()
    else:
        raise TypeError(f"{op.name}: out cannot be given: the result of Dask arrays is lazy")
    return result
