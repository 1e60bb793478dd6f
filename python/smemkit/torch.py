"""Registers each op as `torch.ops.smemkit.<name>`.

The ops import this when they first need it. Import it yourself before `torch.export.load`.
"""

import math
import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import torch
from torch._C import _functorch
from torch.autograd import forward_ad

from smemkit._call import call as call_now
from smemkit._libraries import library_of
from smemkit._operators.batching import batched
from smemkit._operators.calls import FIELDS, Call, result_shape
from smemkit._operators.framework import Framework, has_lone_factor
from smemkit._operators.gradients import INTEGER_RESULT, gradients
from smemkit._operators.saved import Saved, names_to_save

__all__: list[str] = []

_OPERATORS = torch.library.Library("smemkit", "DEF")
# A call is checked with this in place of a size that depends on data.
_ANY_SIZE = 64
_HALVES = (torch.float16, torch.bfloat16)

_KEY = torch._C.DispatchKey
# Any other key asks the dispatcher for something: a tracer, a transform, a subclass or a lazy view.
_PLAIN_KEYS = reduce(
    operator.or_,
    map(
        torch._C.DispatchKeySet,
        (
            *(_KEY.BackendSelect, _KEY.ADInplaceOrView, _KEY.CPU, _KEY.CUDA),
            *(_KEY.AutogradCPU, _KEY.AutogradCUDA, _KEY.AutocastCPU, _KEY.AutocastCUDA),
        ),
    ),
).raw_repr()


def _are_plain(tensors: Sequence[Any]) -> bool:
    """Whether only autograd watches a call. Skipping the dispatcher then nearly halves its cost."""
    if torch.compiler.is_compiling() or torch.overrides.has_torch_function(tensors):
        return False
    if torch.autograd._profiler_enabled():
        return False
    keys = torch._C._dispatch_tls_local_include_set().raw_repr()
    for tensor in tensors:
        keys |= torch._C._dispatch_keys(tensor).raw_repr()
    return not keys & ~_PLAIN_KEYS


def _is_recorded(tensors: Sequence[Any]) -> bool:
    is_wanted = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
    return bool(is_wanted or forward_ad._current_level >= 0)


def _operator(call: Call) -> Any:
    return getattr(torch.ops.smemkit, call.name).default


def _given(tensors: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(tensor for tensor in tensors if tensor is not None)


def _result_dtype(call: Call, shapes: Sequence[Any], tensors: Sequence[Any]) -> Any:
    """Raises for a wrong call, without fixing any symbolic size."""
    sizes = [
        [n if isinstance(n, int) else n.node.hint or _ANY_SIZE for n in shape] for shape in shapes
    ]
    names = [str(tensor.dtype).removeprefix("torch.") for tensor in tensors]
    return getattr(torch, call.result([tuple(map(int, each)) for each in sizes], names)[1])


class _PyTorch(Framework):
    xp = torch
    moveaxis = staticmethod(torch.movedim)  # `vmap` has no rule for `torch.moveaxis`.

    def apply(self, call: Call, *arrays: Any) -> Any:
        if _are_plain(arrays):
            if _is_recorded(arrays):
                return _Differentiable.apply(call, *arrays)
            return _run_now(call, arrays)
        # `torch.func` takes a gradient's rule only from a function that is called from Python.
        transform = _functorch.peek_interpreter_stack()
        if transform is not None and transform.key() != _functorch.TransformType.Functionalize:
            return _Transformable.apply(call, *arrays)
        return _operator(call)(call.text, *arrays)

    def astype(self, array: Any, dtype: Any) -> Any:
        return array.to(dtype)

    def add_at(self, array: Any, index: tuple[Any, ...], values: Any) -> Any:
        array[index].add_(values)
        return array

    def copy(self, array: Any) -> Any:
        return array.clone(memory_format=torch.contiguous_format)

    def delayed(self, array: Any, axis: int, reverse: bool, start: Any, factors: Any = None) -> Any:
        """Where nothing watches, one pass shifts the whole flat array, and the lines' starts are
        then mended. Concatenating and multiplying would take over twice as long."""
        whole = _given((array, factors))
        tensors = whole if isinstance(start, float) else (*whole, start)
        if (
            not _are_plain(tensors)
            or _is_recorded(tensors)
            or any(x.dtype != array.dtype for x in tensors)
            or not all(x.is_contiguous() for x in whole)
        ):
            return super().delayed(array, axis, reverse, start, factors)
        result = torch.empty_like(array)
        step = math.prod(array.shape[array.ndim + axis + 1 :])
        to, source = (0, step) if reverse else (step, 0)

        def flat(x: Any, first: int) -> Any:
            return x.as_strided((x.numel() - step,), (1,), x.storage_offset() + first)

        edge = (axis, -1 if reverse else 0, 1)
        if factors is None:
            flat(result, to).copy_(flat(array, source))
            starts = result.narrow(*edge)
            starts.fill_(start) if isinstance(start, float) else starts.copy_(start)
        else:
            torch.mul(flat(factors, to), flat(array, source), out=flat(result, to))
            torch.mul(factors.narrow(*edge), start, out=result.narrow(*edge))
        return result


_FRAMEWORK = _PyTorch()


def _run_now(call: Call, inputs: tuple[Any, ...]) -> Any:
    names, weights = call.array_names(), call.host_weights
    if names[-1] == "weights":
        inputs, weights = inputs[:-1], inputs[-1]
    library = library_of(call.name, "a", inputs[0])
    if library.plain is not None:
        result = library.plain.run(call.bound, inputs, weights, None)
        if result is not None:
            return result
    return call_now(call.bound, library, inputs, names, None, None, None, weights)


def _without_autograd(call: Call, tensors: tuple[Any, ...]) -> Any:
    with torch._C._AutoDispatchBelowAutograd():
        return _operator(call)(call.text, *tensors)


def _batched(
    call: Call, info: Any, axes: Sequence[int | None], tensors: Sequence[Any]
) -> tuple[Any, int]:
    axes = axes[: len(tensors)]
    shapes = [
        [n for k, n in enumerate(x.shape) if k != axis]
        for x, axis in zip(tensors, axes, strict=True)
    ]
    _result_dtype(call, shapes, tensors)
    return batched(_FRAMEWORK, call, tensors, axes, info.batch_size), 0


def _save(ctx: Any, call: Call, tensors: Sequence[Any], result: Any) -> None:
    named = dict(zip(call.array_names(), tensors, strict=True))
    wanted = frozenset(
        name for name, needs in zip(named, ctx.needs_input_grad[1:], strict=True) if needs
    )
    shapes = {name: tuple(tensor.shape) for name, tensor in named.items()}
    ctx.call = Saved(call.explicit([tensor.ndim for tensor in tensors]), shapes, wanted, {})
    ctx.devices = {name: tensor.device for name, tensor in named.items()}
    ctx.names = sorted(names_to_save(call, wanted))
    ctx.save_for_backward(*((named | {"result": result})[name] for name in ctx.names))


class _Differentiable(torch.autograd.Function):  # type: ignore[misc]
    """For plain tensors."""

    @staticmethod
    def forward(ctx: Any, call: Call, *tensors: Any) -> Any:
        result = _run_now(call, tensors)
        _save(ctx, call, tensors, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[Any, ...]:
        saved = ctx.call._replace(arrays=dict(zip(ctx.names, ctx.saved_tensors, strict=True)))
        found = gradients(_FRAMEWORK, saved, gradient)
        # Autograd gives each its array's type. A stencil's weights may be on the host.
        return None, *(
            (found[name] if name in found else gradient.new_zeros(shape)).to(ctx.devices[name])
            if name in saved.wanted
            else None
            for name, shape in saved.shapes.items()
        )

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        raise NotImplementedError(
            f"{ctx.call.call.name}: forward-mode derivatives are not supported; use a reverse-mode "
            "one, such as torch.func.vjp or jacrev"
        )


class _Transformable(_Differentiable):
    """For any tensors. `torch.func` needs this form, which costs more for each call."""

    @staticmethod
    def forward(call: Call, *tensors: Any) -> Any:  # type: ignore[override]
        return _without_autograd(call, tensors)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _save(ctx, inputs[0], inputs[1:], output)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], call: Call, *tensors: Any) -> tuple[Any, int]:
        return _batched(call, info, in_dims[1:], tensors)


def _kernel(name: str, options: str, *tensors: Any) -> Any:
    return _run_now(Call.from_text(name, options), _given(tensors))


def _fake_kernel(name: str, options: str, *tensors: Any) -> Any:
    call, inputs = Call.from_text(name, options), _given(tensors)
    shapes = [tensor.shape for tensor in inputs]
    dtype = _result_dtype(call, shapes, inputs)
    names = call.array_names()
    for each, tensor in zip(names, inputs, strict=True):
        if tensor.device != inputs[0].device and not (each == "weights" and tensor.is_cpu):
            raise ValueError(
                f"{name}: {names[0]} is on {inputs[0].device} and {each} is on {tensor.device}; "
                "expected one device"
            )
    return inputs[0].new_empty(result_shape(call, shapes, torch.broadcast_shapes), dtype=dtype)


def _autograd_kernel(name: str, options: str, *tensors: Any) -> Any:
    call, inputs = Call.from_text(name, options), _given(tensors)
    if _is_recorded(inputs):
        return _Transformable.apply(call, *inputs)
    return _without_autograd(call, inputs)


def _vmap_kernel(
    name: str, info: Any, in_dims: tuple[Any, ...], options: str, *tensors: Any
) -> Any:
    return _batched(Call.from_text(name, options), info, in_dims[1:], _given(tensors))


for _name in FIELDS:
    _OPERATORS.define(
        f"{_name}(str options, Tensor first, Tensor? second=None, Tensor? third=None) -> Tensor",
        tags=(torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout),
    )
    _OPERATORS.impl(_name, partial(_kernel, _name), "CompositeExplicitAutograd")
    _OPERATORS.impl(_name, partial(_autograd_kernel, _name), "Autograd")
    torch.library.register_fake(f"smemkit::{_name}", partial(_fake_kernel, _name), lib=_OPERATORS)
    torch.library.register_vmap(f"smemkit::{_name}", partial(_vmap_kernel, _name), lib=_OPERATORS)


def _autocast(call: Call, tensors: Sequence[Any]) -> tuple[Call, Sequence[Any]]:
    """As PyTorch's own: products in the lower precision, and long sums in float32."""
    device = tensors[0].device.type
    if device == "meta" or not torch.is_autocast_enabled(device):
        return call, tensors

    def cast(dtype: Any, types: tuple[Any, ...]) -> list[Any]:
        return [tensor.to(dtype) if tensor.dtype in types else tensor for tensor in tensors]

    if call.name == "matmul":
        return call, cast(torch.get_autocast_dtype(device), (*_HALVES, torch.float32))
    if getattr(call, "op", None) in ("min", "max", "median", "argmin", "argmax"):
        return call, tensors
    if call.name in ("scan", "reduce"):
        widens = call.dtype is None and tensors[0].dtype in _HALVES
        return call.replace(dtype="float32") if widens else call, tensors
    is_mixed = call.name == "add" and tensors[0].dtype != tensors[1].dtype
    if is_mixed or call.name in ("recurrence", "ewma", "rolling"):
        return call, cast(torch.float32, _HALVES)
    return call, tensors


def run(call: Call, tensors: Sequence[Any], out: Any) -> Any:
    """An op on tensors that PyTorch is watching."""
    is_number = has_lone_factor(call, tensors[0]) and tensors[0].is_cpu
    if call.name == "recurrence":
        # One with no axes on the host counts as a number, wherever the others are.
        device = tensors[call.array_names().index("b")].device
        tensors = [
            x.to(device) if x.ndim == 0 and x.device != device and x.is_cpu else x for x in tensors
        ]
    if out is None:
        call, tensors = _autocast(call, tensors)
    elif torch.is_grad_enabled() and any(x.requires_grad for x in (*tensors, out)):
        raise ValueError(f"{call.name}: out cannot be given where an array requires gradients")
    result = (_FRAMEWORK.apply_to_number if is_number else _FRAMEWORK.apply)(call, *tensors)
    learns_weights = call.array_names()[-1] == "weights" and tensors[-1].requires_grad
    if learns_weights and torch.is_grad_enabled() and not result.is_floating_point():
        raise TypeError(f"{call.name}: {INTEGER_RESULT}")
    if out is None:
        return result
    for name, kind in (("shape", ValueError), ("device", ValueError), ("dtype", TypeError)):
        found, expected = getattr(out, name), getattr(result, name)
        if found != expected:
            raise kind(f"{call.name}: out has {name} {found}; expected {expected}")
    return out.copy_(result)
