"""What the ops need from each array library. None but NumPy is imported before its arrays come."""

import sys
from abc import ABC, abstractmethod
from contextlib import nullcontext
from functools import lru_cache
from typing import Any

import numpy as np

from smemkit import _core
from smemkit._arguments import HOST
from smemkit._core import Operand
from smemkit._pending import keep_until_done

_DLPACK_VERSION = (1, 0)
# DLPack forbids 0 as a stream. This is CUDA's other name for the default one.
_DEFAULT_STREAM = 1
_DLPACK_CUDA_DEVICES = (2, 13)


@lru_cache
def _name_of(dtype: np.dtype[Any]) -> str:
    """NumPy takes microseconds to work it out."""
    return str(dtype.name)


class Library(ABC):
    name: str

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

    def as_complex(self, real: Any, imaginary: Any) -> Any:
        """Where a library has nothing better, an imaginary part that is not finite spoils both."""
        return real + 1j * imaginary

    def with_64_bits(self) -> Any:
        """A context in which the library narrows no type."""
        return nullcontext()


class NumPy(Library):
    name = "NumPy"

    def borrow(self, array: Any) -> Operand:
        array = np.asarray(array)
        if array.dtype.kind == "V" and array.dtype.name == "bfloat16":  # From ml_dtypes.
            return self.borrow(array.view(np.uint16)).reinterpreted(
                "bfloat16", array.flags.writeable
            )
        return _core.from_capsule(array.__dlpack__(max_version=_DLPACK_VERSION), 0)

    def borrow_new(self, array: Any) -> Operand:
        if array.dtype.kind == "V":
            return self.borrow(array)
        return _core.from_capsule(array.__dlpack__(), 0)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        return np.empty(shape, dtype)

    def can_write(self, out: Any, array: Any) -> bool:
        is_plain = out.dtype.isnative and out.flags.aligned
        return is_plain and super().can_write(out, array)

    def as_complex(self, real: Any, imaginary: Any) -> Any:
        result = np.array(real, np.promote_types(real.dtype, np.complex64))
        result.imag = imaginary
        return result


class CuPy(Library):
    name = "CuPy"

    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]

    def borrow(self, array: Any) -> Operand:
        with array.device:
            stream = self._cupy.cuda.get_current_stream().ptr or _DEFAULT_STREAM
            return _core.from_capsule(array.__dlpack__(stream=stream), stream)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        with like.device:
            return self._cupy.empty(shape, dtype)

    def beside(self, like: Any, array: Any) -> Any:
        with like.device:
            return self._cupy.asarray(array)

    def can_write(self, out: Any, array: Any) -> bool:
        return not self._cupy.may_share_memory(out, array)


class PyTorch(Library):
    name = "PyTorch"

    def __init__(self) -> None:
        self._torch = sys.modules["torch"]
        self._exchange_table = getattr(self._torch.Tensor, "__dlpack_c_exchange_api__", None)
        self._streams: dict[tuple[int, int], Any] = {}

    def borrow(self, array: Any) -> Operand:
        if array.requires_grad and self._torch.is_grad_enabled():
            raise ValueError("it requires gradients, which smemkit does not compute; detach it")
        if array.is_conj() or array.is_neg():
            raise ValueError("it is a lazy view; call resolve_conj() and resolve_neg() on it")
        if self._exchange_table is not None:
            try:
                return _core.from_exchange(self._exchange_table, array)
            except NotImplementedError:
                self._exchange_table = None
        if not array.is_cuda:
            return _core.from_capsule(array.detach().__dlpack__(), 0)
        with self._torch.cuda.device(array.device):
            stream = self._torch.cuda.current_stream().cuda_stream or _DEFAULT_STREAM
            return _core.from_capsule(array.detach().__dlpack__(stream=stream), stream)

    def borrow_new(self, array: Any) -> Operand:
        if self._exchange_table is None:
            return self.borrow(array)
        return _core.from_exchange(self._exchange_table, array)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        wanted = getattr(self._torch, dtype)
        # PyTorch parses `size=` faster than a lone tuple, and no `dtype` faster than one.
        if like.dtype is wanted:
            return like.new_empty(size=shape)
        return like.new_empty(size=shape, dtype=wanted)

    # PyTorch's allocator reuses memory in the order of the stream that allocated it, and of any
    # other that it is told of.
    def finish(self, result: Any, inputs: tuple[Any, ...], operands: list[Operand]) -> Any:
        device = operands[0].device
        if device != HOST:
            key = (device, operands[0].stream)
            if key not in self._streams:
                self._streams[key] = self._torch.cuda.current_stream(device)
            for tensor in inputs:
                tensor.record_stream(self._streams[key])
        return result

    def finish_in_place(self, out: Any, inputs: tuple[Any, ...], operands: list[Operand]) -> None:
        # A backward pass that saved the old values must notice that they are gone.
        if not out.is_inference():
            self._torch.autograd.graph.increment_version(out)
        self.finish(out, (*inputs, out), operands)

    def dtype_name(self, dtype: Any) -> str:
        if isinstance(dtype, self._torch.dtype) or str(dtype) == "bfloat16":
            return str(dtype).removeprefix("torch.")
        return super().dtype_name(dtype)

    def astype(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self._torch, dtype))

    def copy(self, array: Any) -> Any:
        return array.clone()

    def beside(self, like: Any, array: Any) -> Any:
        return self._torch.tensor(np.ascontiguousarray(array), device=like.device)

    def can_write(self, out: Any, array: Any) -> bool:
        return bool(out.untyped_storage().data_ptr() != array.untyped_storage().data_ptr())

    # PyTorch has no arithmetic on unsigned integers of over 8 bits. Signed ones wrap alike.
    def arithmetic(self, name: str, a: Any, b: Any, spare: Any) -> Any:
        signed = getattr(self._torch, self.dtype_name(a.dtype).removeprefix("u"))
        getattr(self._torch, name)(a.view(signed), b.view(signed), out=spare.view(signed))
        return spare


class _BehindFence:
    """A DLPack producer for an array that work on another stream is still filling."""

    def __init__(self, array: Any, fence: _core.Fence) -> None:
        self._array = array
        self._fence = fence

    def __dlpack_device__(self) -> Any:
        return self._array.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        if stream is None:
            self._fence.wait()
        else:
            self._fence.hold_back(stream)
        return self._array.__dlpack__(stream=stream, **options)


class Jax(Library):
    """JAX has no current stream, so the work goes on CUDA's default one."""

    name = "JAX"

    def __init__(self) -> None:
        self._jax = sys.modules["jax"]
        # Older versions have it only as an experiment.
        home = self._jax if hasattr(self._jax, "enable_x64") else self._jax.experimental
        self._enable_x64 = home.enable_x64

    def borrow(self, array: Any) -> Operand:
        if isinstance(array, self._jax.core.Tracer):
            raise TypeError("it is being traced; call smemkit outside jit, grad and vmap")
        if array.__dlpack_device__()[0] in _DLPACK_CUDA_DEVICES:
            return _core.from_capsule(array.__dlpack__(stream=_DEFAULT_STREAM), _DEFAULT_STREAM)
        return _core.from_capsule(array.block_until_ready().__dlpack__(), 0)

    def borrow_new(self, array: Any) -> Operand:
        operand = self.borrow(array)
        return operand.reinterpreted(operand.dtype, True)

    # Outside JAX's 64-bit mode, `from_dlpack` narrows the result, as JAX does with any array.
    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        (device,) = like.devices()
        with self.with_64_bits(), self._jax.ensure_compile_time_eval():
            return self._jax.numpy.zeros(shape, dtype, device=device)

    def finish(self, result: Any, inputs: tuple[Any, ...], operands: list[Operand]) -> Any:
        if operands[0].device != HOST:
            result = _BehindFence(result, keep_until_done(*operands))
        return self._jax.dlpack.from_dlpack(result)

    def astype(self, array: Any, dtype: str) -> Any:
        return array.astype(self._jax.dtypes.canonicalize_dtype(dtype))

    def scalar(self, like: Any, value: float, dtype: str) -> Any:
        with self.with_64_bits():
            return self.empty(like, (), dtype).at[...].set(value)

    def arithmetic(self, name: str, a: Any, b: Any, spare: Any) -> Any:
        return getattr(self._jax.numpy, name)(a, b)

    def as_complex(self, real: Any, imaginary: Any) -> Any:
        return self._jax.lax.complex(real, imaginary)

    def with_64_bits(self) -> Any:
        return self._enable_x64(True)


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


NUMPY = NumPy()
DASK = Dask()
_OTHERS = (("torch", "Tensor", PyTorch), ("cupy", "ndarray", CuPy), ("jax", "Array", Jax))
_by_module: dict[str, Library] = {}
_by_type: dict[type, Library] = {np.ndarray: NUMPY}


def _is_instance(array: Any, module: str, name: str) -> bool:
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def find_library(array: Any) -> Library | None:
    if array is None:
        return None
    if library := _by_type.get(type(array)):
        return library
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


def library_of(function: str, name: str, array: Any) -> Library:
    if library := _by_type.get(type(array)) or find_library(array):
        return library
    raise TypeError(
        f"{function}: {name} is a {type(array).__name__}; "
        "expected an array of NumPy, PyTorch, CuPy, JAX or Dask"
    )
