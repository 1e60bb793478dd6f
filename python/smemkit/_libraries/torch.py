"""PyTorch's tensors."""

import sys
from typing import Any

import numpy as np

from smemkit import _core
from smemkit._arguments import HOST
from smemkit._core import Operand
from smemkit._libraries.base import DEFAULT_STREAM, Library, too_early
from smemkit._operators.calls import Call
from smemkit._recipes import recipe_of

FIRST_PYTORCH_WITH_OPERATORS = "2.5"

_NOT_DENSE = "it is sparse, nested or opaque; expected a dense tensor"


class PyTorch(Library):
    name = "PyTorch"
    has_operators = True
    plain: _core.PlainTensors | None = None

    def __init__(self) -> None:
        self._torch = sys.modules["torch"]
        self._exchange_table = getattr(self._torch.Tensor, "__dlpack_c_exchange_api__", None)
        self._streams: dict[tuple[int, int], Any] = {}
        native = self._torch._C
        self._tracers = (
            native._len_torch_dispatch_stack,
            native._are_functorch_transforms_active,
            native._is_tracing,
        )
        if self._exchange_table is not None:
            vetoes = (
                *self._tracers,
                native._is_torch_function_mode_enabled,
                native._is_any_autocast_enabled,
            )
            # On the class, where `entry` finds it with no array in hand.
            PyTorch.plain = _core.PlainTensors(
                self._torch, self._exchange_table, vetoes, self._note_change, recipe_of
            )
        self._forward_ad = self._torch.autograd.forward_ad
        self._plain_dispatch = self._torch.Tensor.__torch_dispatch__
        self._dispatch_keys = self._torch._C._dispatch_tls_local_include_set
        self._is_autocast_on = self._torch._C._is_any_autocast_enabled
        self._is_early = self._torch.__version__ < FIRST_PYTORCH_WITH_OPERATORS
        if not self._is_early:
            keys, key = native.DispatchKeySet, native.DispatchKey
            # Every transform, tracer and mode adds a key to these.
            self._other_keys = ~(keys(key.BackendSelect) | keys(key.ADInplaceOrView)).raw_repr()

    def _is_watching(self) -> bool:
        if self._forward_ad._current_level >= 0:
            return True
        if self._is_early:
            return any(is_active() for is_active in self._tracers)
        return bool(self._dispatch_keys().raw_repr() & self._other_keys)

    def _is_dense(self, array: Any) -> bool:
        return array.layout is self._torch.strided and not array.is_nested

    def _is_special(self, array: Any) -> bool:
        return bool(
            (array.requires_grad and self._torch.is_grad_enabled())
            or array.is_meta
            or type(array).__torch_dispatch__ is not self._plain_dispatch
        )

    def is_traced(self, array: Any) -> bool:
        return self._is_watching() or self._is_special(array)

    def needs_operator(
        self, arrays: tuple[Any, ...], out: Any, device: Any, memory_limit: Any
    ) -> bool:
        for array in arrays:
            if self._is_special(array):
                return True
        casts = self._is_autocast_on() and out is None and device is None and memory_limit is None
        return (casts and not self._is_early) or self._is_watching()

    def run_operator(self, call: Call, arrays: tuple[Any, ...], out: Any) -> Any:
        if self._is_early:
            raise too_early(call, f"PyTorch {FIRST_PYTORCH_WITH_OPERATORS}")
        from smemkit.torch import run

        for name, array in zip(call.array_names(), arrays, strict=True):
            if not self._is_dense(array):
                raise TypeError(f"{call.name}: cannot use {name}: {_NOT_DENSE}")
        return run(call, arrays, out)

    def device_of(self, array: Any) -> str:
        return str(array.device)

    def borrow(self, array: Any) -> Operand:
        if array.requires_grad and self._torch.is_grad_enabled():
            raise ValueError("it requires gradients, which cannot pass this way; detach it")
        if not self._is_dense(array):
            raise TypeError(_NOT_DENSE)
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
            stream = self._torch.cuda.current_stream().cuda_stream or DEFAULT_STREAM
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
        self._note_change(out)
        self.finish(out, (*inputs, out), operands)

    # A backward pass that saved the old values must notice that they are gone.
    def _note_change(self, out: Any) -> None:
        if not out.is_inference():
            self._torch.autograd.graph.increment_version(out)

    def dtype_name(self, dtype: Any) -> str:
        if isinstance(dtype, self._torch.dtype) or str(dtype) == "bfloat16":
            return str(dtype).removeprefix("torch.")
        return super().dtype_name(dtype)

    def astype(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self._torch, dtype))

    def copy(self, array: Any) -> Any:
        return array.clone()

    def flipped(self, array: Any) -> Any:
        return array.flip(tuple(range(array.ndim)))

    def beside(self, like: Any, array: Any) -> Any:
        return self._torch.tensor(np.ascontiguousarray(array), device=like.device)

    def can_write(self, out: Any, array: Any) -> bool:
        if self.is_traced(out) or self.is_traced(array):
            return False
        return bool(out.untyped_storage().data_ptr() != array.untyped_storage().data_ptr())

    def copy_where(self, mask: Any, source: Any, target: Any) -> None:
        self._torch.where(mask, source, target, out=target)

    # PyTorch has no arithmetic on unsigned integers of over 8 bits. Signed ones wrap alike.
    def arithmetic(self, name: str, a: Any, b: Any, spare: Any) -> Any:
        signed = getattr(self._torch, self.dtype_name(a.dtype).removeprefix("u"))
        if self.is_traced(a) or self.is_traced(b):
            operands = (x if x.dtype is signed else x.view(signed) for x in (a, b))
            result = getattr(self._torch, name)(*operands)
            return result if a.dtype is signed else result.view(a.dtype)
        getattr(self._torch, name)(a.view(signed), b.view(signed), out=spare.view(signed))
        return spare
