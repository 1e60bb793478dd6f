"""SciPy's rules for a filter's types, around kernels that give only floats."""

from collections.abc import Callable
from typing import Any

import numpy as np

from smemkit._libraries import DASK, NUMPY, Jax, find_library
from smemkit._ops import moving_average

_COMPONENTS = {"complex64": "float32", "complex128": "float64"}
_FLOATS = ("float16", "bfloat16", "float32", "float64")
_FINEST_FRACTION = 2**12

_Linear = Callable[[Any, float], Any]


class Filtering:
    """One call of a filter: its input, and the type or the array that its `output` asks for."""

    def __init__(self, function: str, array: Any, output: Any, cval: complex) -> None:
        library = find_library(array) or NUMPY
        if library is NUMPY:
            array = np.asarray(array)
            array = np.require(array, array.dtype.newbyteorder("="), "A")
        elif library is DASK:
            array = array.astype(array.dtype.newbyteorder("="))
        self.function = function
        self.input = array
        self._library = library
        self._cval = complex(cval)
        self._output = output if find_library(output) else None
        wanted = array.dtype if output is None else getattr(self._output, "dtype", output)
        self._dtype = library.dtype_name(wanted)
        self._input_dtype = library.dtype_name(array.dtype)
        if self._output is not None:
            self._check_output()
        if self._input_dtype in _COMPONENTS:
            self._expect_complex()
        elif self._cval.imag != 0:
            raise ValueError(f"{function}: cval is {cval}; expected a real number, as input is")

    def _check_output(self) -> None:
        is_immutable = self._library is DASK or isinstance(self._library, Jax)
        if is_immutable or find_library(self._output) is not self._library:
            raise TypeError(
                f"{self.function}: output is a {type(self._output).__name__}; "
                "expected a type, or a writable array of the input's library"
            )
        for name in ("shape", "device"):
            found, expected = getattr(self._output, name), getattr(self.input, name)
            if found != expected:
                raise ValueError(f"{self.function}: output has {name} {found}; expected {expected}")

    def _expect_complex(self) -> None:
        if self._output is not None and self._dtype not in _COMPONENTS:
            raise TypeError(f"{self.function}: output has type {self._dtype}; expected complex")
        self._dtype = np.promote_types(self._dtype, np.complex64).name

    @property
    def gives_integers(self) -> bool:
        return self._dtype not in _FLOATS and self._dtype not in _COMPONENTS

    def _working_dtype(self) -> str:
        """The narrowest float that loses nothing of the input's or the output's precision."""
        source, target = (_COMPONENTS.get(name, name) for name in (self._input_dtype, self._dtype))
        if source == target and source in _FLOATS:
            return source
        fits_float32 = source in (*_FLOATS[:3], "bool", "int8", "uint8", "int16", "uint16")
        return "float32" if fits_float32 and target in _FLOATS[:3] else "float64"

    def apply(self, linear: _Linear) -> Any:
        """Runs `linear(floats, cval)`, on each half of a complex input."""

        def on_part(part: Any, cval: float) -> Any:
            return linear(self._library.astype(part, self._working_dtype()), cval)

        if self._input_dtype not in _COMPONENTS:
            return on_part(self.input, self._cval.real)
        real = on_part(self.input.real, self._cval.real)
        return self._library.as_complex(real, on_part(self.input.imag, self._cval.imag))

    def apply_complex(self, real: _Linear, imaginary: _Linear) -> Any:
        """Runs a filter with complex weights, given one for each of their halves."""
        self._expect_complex()
        first, second = self.apply(real), self.apply(imaginary)
        if self._input_dtype in _COMPONENTS:
            first, second = first.real - second.imag, first.imag + second.real
        return self._library.as_complex(first, second)

    def sums_exactly(self, weights: Any) -> bool:
        """Whether float64 is sure to hold each weighted sum, so that no order rounds it."""
        is_whole = self._input_dtype not in _FLOATS and self._cval.real.is_integer()
        largest = max(256.0**self.input.dtype.itemsize, abs(self._cval))
        steps = np.abs(weights) * _FINEST_FRACTION
        return bool(is_whole and steps.sum() * largest < 2**53 and (steps % 1 == 0).all())

    def truncated_averages(self, windows: list[tuple[int, int, Any, Any]]) -> Any:
        """SciPy stores the result of each axis as integers before it goes on to the next."""
        array = self.input
        for size, axis, origin, mode in windows:
            is_whole = self._library.dtype_name(array.dtype) not in _FLOATS and (
                mode != "constant" or self._cval.real.is_integer()
            )
            floats = self._library.astype(array, "float64")
            means = moving_average(floats, size, axis, origin, mode, self._cval.real)
            if is_whole:
                # A mean is a multiple of 1 / size, and must not be rounded to just under one.
                means = means + (self._library.astype(means > 0, "float64") - 0.5) / size
            array = self._converted(means)
        return array

    def _converted(self, array: Any) -> Any:
        # By way of int64, a value that the type cannot hold wraps on every device.
        is_narrow = self.gives_integers and self._dtype not in ("int64", "uint64")
        if is_narrow and self._library.dtype_name(array.dtype) in _FLOATS:
            array = self._library.astype(array, "int64")
        return self._library.astype(array, self._dtype)

    def deliver(self, compute: Callable[[], Any]) -> Any:
        """Outside its 64-bit mode JAX narrows the result of `compute`, but nothing on the way."""
        with self._library.with_64_bits():
            result = self._converted(compute())
        result = self._library.astype(result, self._dtype)
        if self._output is not None:
            self._output[...] = result
            return self._output
        if result is self.input:
            return self._library.copy(result)
        return result
