"""SciPy's rules for a filter's input, output and types."""

import math
from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np

from smemkit._arguments import kind_of
from smemkit._labelled import labels_for
from smemkit._libraries import DASK, NUMPY, STAND_INS, CuPy, Jax, PyTorch, find_library, is_traced
from smemkit._native import as_native
from smemkit.ndimage._arguments import require_untraced
from smemkit.ndimage._warnings import warn

_COMPONENTS = {"complex64": "float32", "complex128": "float64"}
_FLOATS = ("float16", "bfloat16", "float32", "float64")
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_PLAIN = frozenset(("bool", *_INTEGERS, *_FLOATS))

SMALL_SIZE = 2**16
"""Up to so many elements, a call's Python counts for more than its memory."""

# A filter of real numbers, from an array and the keywords `cval`, `dtype` and `out`.
Linear = Callable[..., Any]


def as_array(values: Any) -> Any:
    """The array of one of our libraries that `values` is, wraps or lists."""
    inner: Any = None if find_library(values) else getattr(values, "data", None)
    if find_library(inner) not in (None, NUMPY) and inner.shape == getattr(values, "shape", None):
        values = inner  # So xarray's Dask arrays stay lazy.
    library = find_library(values) or NUMPY
    if library is NUMPY and is_traced(values):
        raise TypeError("the listed arrays are traced or require gradients; stack them into one")
    if library is NUMPY:
        return as_native(np.asarray(values))
    return values.astype(values.dtype.newbyteorder("=")) if library is DASK else values


def is_array(output: Any) -> bool:
    """Whether an `output` is one, and not a type or None."""
    return bool(find_library(output) or isinstance(output, np.ndarray) or labels_for(output))


def is_integral(dtype: str) -> bool:
    return dtype not in _FLOATS and dtype not in _COMPONENTS


def is_plain(dtype: str) -> bool:
    """Whether the ops take it as real numbers."""
    return dtype in _PLAIN


def _require_numbers(name: str, dtype: str) -> None:
    if dtype not in _PLAIN and is_integral(dtype) and np.dtype(dtype).kind not in "biu":
        raise TypeError(f"{name} has type {dtype}; expected bools, or numbers of up to 64 bits")


class Filtering:
    """One call of a filter: its input, and the type or the array that its `output` asks for."""

    def __init__(self, array: Any, output: Any, cval: Any = 0.0) -> None:
        self.input = as_array(array)
        self.ndim: int = self.input.ndim
        self.library = library = find_library(self.input) or NUMPY
        if library in (NUMPY, DASK) and self.input.dtype.kind in "OSUMm":
            raise TypeError(f"input has type {self.input.dtype}; expected bools or numbers")
        if is_array(output) and not find_library(output):
            output = as_array(output)
        self._output = output if find_library(output) else None
        wanted = self.input.dtype if output is None else getattr(self._output, "dtype", output)
        self._is_asked = output is not None
        self.dtype = library.dtype_name(wanted)
        self.input_dtype = library.dtype_name(self.input.dtype)
        _require_numbers("input", self.input_dtype)
        _require_numbers("output", self.dtype)
        if self._output is not None:
            self._check_output()
        # One for all axes, or one for each.
        require_untraced("cval", cval)
        self.cval: Any = np.asarray(cval)
        if self.cval.dtype == object and all(isinstance(x, Number) for x in self.cval.flat):
            self.cval = self.cval.astype(float)
        if self.cval.dtype.kind not in "biufc" or self.cval.ndim > 1:
            raise TypeError(f"cval is {cval!r}; expected a number, or one per axis")
        if (
            self.cval.dtype.kind == "c"
            and self.input_dtype not in _COMPONENTS
            and self.cval.imag.any()
        ):
            raise ValueError(f"cval is {cval}; expected a real number, as input is")

    def _check_output(self) -> None:
        is_immutable = self.library is DASK or isinstance(self.library, Jax)
        if is_immutable or find_library(self._output) is not self.library:
            raise TypeError(
                f"output is {kind_of(self._output)}; "
                "expected a type, or a writable array of the input's library"
            )
        for name in ("shape", "device"):
            found, expected = getattr(self._output, name), getattr(self.input, name)
            if found != expected:
                raise ValueError(f"output has {name} {found}; expected {expected}")

    def forbid_replay(self) -> None:
        if self.library is STAND_INS:
            raise TypeError("this call must run in full")

    def warn(self, message: str) -> None:
        self.forbid_replay()
        warn(message)

    @property
    def is_in_memory(self) -> bool:
        """Whether arrays like the input can be written in place."""
        is_mutable = self.library is NUMPY or isinstance(self.library, CuPy | PyTorch)
        return is_mutable and not self.library.is_traced(self.input)

    @property
    def is_on_host(self) -> bool:
        if isinstance(self.library, PyTorch):
            return self.is_in_memory and self.library.device_of(self.input) == "cpu"
        return self.library in (NUMPY, STAND_INS)

    @property
    def saves_memory(self) -> bool:
        return self.is_in_memory and math.prod(self.input.shape) > SMALL_SIZE

    def require_real(self) -> None:
        for name, dtype in (("input", self.input_dtype), ("output", self.dtype)):
            if dtype in _COMPONENTS:
                raise TypeError(f"{name} has type {dtype}; expected a real type")

    def _expect_complex(self) -> None:
        if self.dtype in _COMPONENTS:
            return
        if self._output is not None:
            raise TypeError(f"output has type {self.dtype}; expected complex")
        if self._is_asked:
            self.warn("promoting specified output dtype to complex")
        self.dtype = np.promote_types(self.dtype.replace("bfloat", "float"), np.complex64).name

    @property
    def gives_integers(self) -> bool:
        return is_integral(self.dtype) and self.input_dtype not in _COMPONENTS

    def cvals(self, count: int) -> Any:
        if self.cval.ndim == 1 and len(self.cval) != count:
            raise ValueError(f"cval is {self.cval.tolist()}; expected one value, or {count}")
        return self.cval if self.cval.ndim == 1 else self.cval.repeat(count)

    def target(self, dtype: str, source: Any = None) -> Any:
        """The output, if an op can write this type straight to it while it reads `source`, which is
        the input by default."""
        if self._output is None or self.dtype != dtype:
            return None
        is_apart = self.library.can_write(self._output, self.input if source is None else source)
        return self._output if is_apart else None

    def apply(self, linear: Linear, cvals: Any) -> Any:
        """Runs a filter, on each half of a complex input."""
        if self.input_dtype not in _COMPONENTS:
            # SciPy's sums go into bools as into bytes.
            dtype = _COMPONENTS.get(self.dtype, self.dtype).replace("bool", "uint8")
            return linear(self.input, cval=cvals.real.tolist(), dtype=dtype, out=self.target(dtype))
        self._expect_complex()
        halves = (self.input.real, cvals.real), (self.input.imag, cvals.imag)
        dtype = _COMPONENTS[self.dtype]
        return self.library.as_complex(
            *(linear(half, cval=cval.tolist(), dtype=dtype, out=None) for half, cval in halves)
        )

    def apply_complex(self, real: Linear, imaginary: Linear, cvals: Any) -> Any:
        """Runs a filter with complex weights, given one for each of their halves."""
        self._expect_complex()
        first, second = self.apply(real, cvals), self.apply(imaginary, cvals)
        if self.input_dtype in _COMPONENTS:
            first, second = first.real - second.imag, first.imag + second.real
        return self.library.as_complex(first, second)

    def converted(self, array: Any) -> Any:
        # By way of int64, a value that the type cannot hold wraps on every device.
        is_narrow = self.gives_integers and self.dtype not in ("int64", "uint64")
        if is_narrow and self.library.dtype_name(array.dtype) in _FLOATS:
            array = self.library.astype(array, "int64")
        return self.library.astype(array, self.dtype)

    def deliver(self, compute: Callable[[], Any]) -> Any:
        """Outside its 64-bit mode JAX narrows the result of `compute`, but nothing on the way."""
        with self.library.with_64_bits():
            result = compute()
            if result is self._output:
                return result
            if self._output is not None and self.library.dtype_name(result.dtype) == "bool":
                self._output[...] = result
                return self._output
            result = self.converted(result)
        result = self.library.astype(result, self.dtype)
        if self._output is not None:
            self._output[...] = result
            return self._output
        return self.library.copy(result) if result is self.input else result
