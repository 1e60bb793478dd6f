"""Finds an array's library. None but NumPy is imported before its arrays come."""

import sys
from typing import Any

import numpy as np

from smemkit._arguments import PLAIN_NUMBERS, kind_of
from smemkit._core import Operand
from smemkit._libraries.base import Library
from smemkit._libraries.cupy import CuPy
from smemkit._libraries.jax import Jax
from smemkit._libraries.numpy import NUMPY
from smemkit._libraries.stand_ins import STAND_INS, StandIn
from smemkit._libraries.torch import PyTorch
from smemkit._recipes import Placeholder, Recorder

__all__ = [
    "DASK",
    "NUMPY",
    "STAND_INS",
    "CuPy",
    "Jax",
    "Library",
    "PyTorch",
    "find_library",
    "is_traced",
    "library_of",
]


class Dask(Library):
    """Its chunks are borrowed one at a time, each from its own library: see `_dask`."""

    name = "Dask"

    def borrow(self, array: Any) -> Operand:
        raise TypeError("it is a Dask array; compute it first")

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        raise TypeError("a Dask array has no memory of its own")

    def scalar(self, like: Any, value: float, dtype: str) -> Any:
        return np.full_like(like._meta, value, dtype, shape=())

    def beside(self, like: Any, array: Any) -> Any:
        return library_of("", "a chunk", like._meta).beside(like._meta, array)

    def arithmetic(self, name: str, a: Any, b: Any, spare: Any) -> Any:
        return getattr(np, name)(a, b)

    def as_complex(self, real: Any, imaginary: Any) -> Any:
        if not isinstance(real._meta, np.ndarray):
            return super().as_complex(real, imaginary)
        dtype = np.promote_types(real.dtype, np.complex64)
        return real.map_blocks(NUMPY.as_complex, imaginary, dtype=dtype)


class Placeholders(Library):
    """See `_recipes`."""

    name = "placeholders"
    plain = Recorder()

    def borrow(self, array: Any) -> Operand:
        raise TypeError("a placeholder has no memory")

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        raise TypeError("a placeholder has no device")


DASK = Dask()
_OTHERS = (("torch", "Tensor", PyTorch), ("cupy", "ndarray", CuPy), ("jax", "Array", Jax))
_by_module: dict[str, Library] = {}
_by_type: dict[type, Library] = {np.ndarray: NUMPY, Placeholder: Placeholders(), StandIn: STAND_INS}
_NOT_ARRAYS = {type(None), int, float, list, tuple}
# These come from a library that the ops take, so naming the libraries would not help.
_ADVICE = (
    ("numpy.ma", "MaskedArray", "its mask would be lost, so pass the result of its `filled`"),
    ("pandas", "Index", "pass the result of its `to_series`"),
    ("xarray", "Dataset", "pass one of its variables, or use its `map`"),
)


def _is_instance(array: Any, module: str, name: str) -> bool:
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def find_library(array: Any) -> Library | None:
    if library := _by_type.get(type(array)):
        return library
    if type(array) in _NOT_ARRAYS:
        return None
    if isinstance(array, np.ndarray | np.generic):
        return None if _is_instance(array, "numpy.ma", "MaskedArray") else NUMPY
    if _is_instance(array, "dask.array", "Array"):
        return DASK
    for module, name, kind in _OTHERS:
        if _is_instance(array, module, name):
            if module not in _by_module:
                _by_module[module] = kind()
            _by_type[type(array)] = _by_module[module]
            return _by_module[module]
    return None


def is_traced(value: Any) -> bool:
    """Whether it is a traced array, or nested lists that hold one."""
    if isinstance(value, (list, tuple)):
        return not PLAIN_NUMBERS.issuperset(map(type, value)) and any(map(is_traced, value))
    library = find_library(value)
    return library is not None and library.is_traced(value)


def library_of(function: str, name: str, array: Any) -> Library:
    if library := _by_type.get(type(array)) or find_library(array):
        return library
    for module, kind, advice in _ADVICE:
        if _is_instance(array, module, kind):
            raise TypeError(f"{function}: {name} is {kind_of(array)}; {advice}")
    raise TypeError(
        f"{function}: {name} is {kind_of(array)}; "
        "expected an array of NumPy, PyTorch, CuPy, JAX, Dask, pandas or xarray"
    )
