"""The ops whose CUDA kernels work on 16-bit floats in float32, while the CPU's may not."""

from typing import Any

import torch

_NARROW = (torch.float16, torch.bfloat16)
_WIDENED = {
    *("addbmm", "addmm", "addmv", "baddbmm", "bmm", "dot", "mm"),
    *("convolution", "convolution_backward", "embedding_dense_backward"),
    *("native_group_norm", "native_group_norm_backward"),
    *("native_layer_norm", "native_layer_norm_backward"),
    *("_softmax", "_softmax_backward_data", "_log_softmax", "_log_softmax_backward_data"),
}


def _call(op: Any, values: dict[str, Any]) -> Any:
    """`values` are by name, but `self` cannot be passed so."""
    options = dict(values)
    names = [each.name for each in op._schema.arguments if not each.kwarg_only]
    return op(*[options.pop(name) for name in names if name in options], **options)


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, torch.Tensor) and value.dtype in _NARROW else value


def _scaled_product(values: dict[str, Any]) -> torch.Tensor:
    """The CPU has no scales for rows and columns."""
    left, right = values["self"].float(), values["mat2"].float()
    if values["scale_a"].shape != (len(left), 1):
        raise NotImplementedError("its scales are neither one number nor one for each row")
    product = left @ right * values["scale_a"] * values["scale_b"]
    if values.get("bias") is not None:
        product += values["bias"]
    return product.to(values.get("out_dtype") or values["self"].dtype)


def run_as_on_gpu(op: Any, values: dict[str, Any]) -> Any:
    """Runs the op on tensors of the CPU, with the precision and result types of a GPU."""
    name = op._schema.name.removeprefix("aten::")
    if op is torch.ops.aten._scaled_mm.default and values["scale_a"].numel() > 1:
        return _scaled_product(values)
    dtype = values.get("input_dtype") or getattr(next(iter(values.values()), None), "dtype", None)
    outs = [each.name for each in op._schema.arguments if each.is_out]
    if name not in _WIDENED or dtype not in _NARROW or len(outs) > 1:
        return _call(op, values)

    wide = {key: _widened(value) for key, value in values.items() if key not in outs}
    dtype = wide.pop("out_dtype", dtype)
    if "input_dtype" in wide:
        wide["input_dtype"] = torch.float32
    if wide.get("half_to_float"):
        wide["half_to_float"], dtype = False, torch.float32
    result = _call(op.overloadpacket.default, wide)
    if outs:
        return values[outs[0]].resize_(result.shape).copy_(result)
    if isinstance(result, torch.Tensor):
        return result.to(dtype)
    if name == "native_layer_norm":  # Its mean and spread stay wide.
        return result[0].to(dtype), *result[1:]
    return tuple(None if each is None else each.to(dtype) for each in result)
