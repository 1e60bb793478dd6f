"""What the ops need from an array library."""

from abc import ABC, abstractmethod
from contextlib import nullcontext
from functools import lru_cache
from typing import Any

import numpy as np

from smemkit import _core
from smemkit._arguments import HOST
from smemkit._core import Operand
from smemkit._operators.calls import Call
from smemkit._pending import keep_until_done
from smemkit._recipes import Recorder

# DLPack forbids 0 as a stream. This is CUDA's other name for the default one.
DEFAULT_STREAM = 1


@lru_cache
def _name_of(dtype: np.dtype[Any]) -> str:
    """NumPy takes microseconds to work it out."""
    return str(dtype.name)


def too_early(call: Call, needed: str) -> Exception:
    return ValueError(f"{call.name}: gradients and tracing need {needed} or later")


class Library(ABC):
    name: str
    plain: _core.PlainTensors | Recorder | None = None
    """A quicker way for calls with no `device` or `memory_limit`."""
    has_operators = False
    """Whether the ops are registered with it, for its gradients and its compiler."""

    def is_traced(self, array: Any) -> bool:
        """Whether reading the array's values would hide something from the library."""
        return False

    def needs_operator(
        self, arrays: tuple[Any, ...], out: Any, device: Any, memory_limit: Any
    ) -> bool:
        return False

    def run_operator(self, call: Call, arrays: tuple[Any, ...], out: Any) -> Any:
        raise NotImplementedError

    def device_of(self, array: Any) -> str:
        """Its name, for a library that has operators."""
        raise NotImplementedError

    @abstractmethod
    def borrow(self, array: Any) -> Operand:
        """The array's memory, ready on the library's current stream."""

    def borrow_new(self, array: Any) -> Operand:
        """The same, for what `empty` returned."""
        return self.borrow(array)

    @abstractmethod
    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        """A row-major array on the device of `like`, from the library's own allocator."""

    def finish(self, result: Any, inputs: tuple[Any, ...], operands: list[Operand]) -> Any:
        """Follows the queueing of the work, and gives what the op returns."""
        if operands[0].device != HOST:
            keep_until_done(*operands)
        return result

    def finish_in_place(self, out: Any, inputs: tuple[Any, ...], operands: list[Operand]) -> None:
        self.finish(out, inputs, operands)

    def dtype_name(self, dtype: Any) -> str:
        return _name_of(np.dtype(dtype))

    def astype(self, array: Any, dtype: str) -> Any:
        return array if self.dtype_name(array.dtype) == dtype else array.astype(dtype)

    def copy(self, array: Any) -> Any:
        return array.copy()

    def flipped(self, array: Any) -> Any:
        """Along every axis."""
        return array[(slice(None, None, -1),) * array.ndim]

    def scalar(self, like: Any, value: float, dtype: str) -> Any:
        """An array of no axes, where `like` is."""
        array = self.empty(like, (), dtype)
        array[...] = value
        return array

    def beside(self, like: Any, array: Any) -> Any:
        """A NumPy array, in a form that arithmetic with `like` takes."""
        return array

    def can_write(self, out: Any, array: Any) -> bool:
        """Whether an op that reads `array` can write to `out`."""
        return not np.may_share_memory(out, array)

    def arithmetic(self, name: str, a: Any, b: Any, spare: Any) -> Any:
        """NumPy's function of this name, on arrays of one type. It may overwrite `spare`."""
        return getattr(np, name)(a, b, out=spare)

    def copy_where(self, mask: Any, source: Any, target: Any) -> None:
        np.copyto(target, source, where=mask)

    def as_complex(self, real: Any, imaginary: Any) -> Any:
        """Where a library has nothing better, an imaginary part that is not finite spoils both."""
        return real + 1j * imaginary

    def with_64_bits(self) -> Any:
        """A context in which the library narrows no type."""
        return nullcontext()
