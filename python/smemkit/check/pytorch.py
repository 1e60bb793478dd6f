"""PyTorch: its own kernels carry no PTX, so its ops run on the CPU. Tensors stay on the device."""

import os
import warnings
from typing import Any

import torch
import torch.nn.attention

from . import checker, pytorch_ops
from .patching import Framework, Function

FRAMEWORK = Framework("PyTorch", "torch", tested=("2.11", "2.16"))

# These have a CUDA implementation that launches no kernel. So have views.
_KEPT = {
    "_efficientzerotensor",
    "_fused_sdp_choice",
    "_local_scalar_dense",
    "_resize_output_",
    "_use_cudnn_ctc_loss",
    "empty",
    "empty_strided",
    "is_set_to",
    "record_stream",
    "resize_",
    "set_",
}
# These have none, and yet choose kernels by device.
_ALSO_REPLACED = ("aten::copy_", "aten::convolution", "aten::convolution_backward")

_replacements = torch.library.Library("aten", "IMPL")  # They last as long as it does.


def adapt(_: Any) -> None:
    if not (torch.version.cuda or "").startswith("13."):
        return _refuse_build()
    os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
    checker.frees_do_not_wait()
    FRAMEWORK.set(torch.cuda, "_device_count_nvml", lambda: -1)  # NVML counts the real GPUs.
    torch.backends.cudnn.enabled = False
    _replace_ops()
    _refuse_graphs()


def _refuse_build() -> None:
    build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "no CUDA"
    for name in ("is_available", "_lazy_init"):

        @FRAMEWORK.wraps(torch.cuda, name)
        def _(original: Function) -> Any:
            checker.incomplete(
                f"PyTorch {torch.__version__} is built with {build}, and cannot use the checker",
                help="install its build for CUDA 13, which needs no GPU: see pytorch.org",
            )
            return original()


def _replace_ops() -> None:
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    with_kernel = torch._C._dispatch_get_registrations_for_dispatch_key("CUDA")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that kernels are overridden
        for name in (*with_kernel, *_ALSO_REPLACED):
            library, _, op = name.partition("::")
            base, _, overload = op.partition(".")
            if library != "aten" or base in _KEPT:
                continue
            results = torch._C._get_schema(f"aten::{base}", overload).returns
            if any(each.alias_info and not each.alias_info.is_write for each in results):
                continue
            # A fused form of simpler ops may have a gradient only for CUDA, so those run instead.
            if has_kernel(name, "CompositeImplicitAutograd") and not has_kernel(name, "CPU"):
                for key in ("CUDA", "AutogradCUDA"):
                    _replace(op, pytorch_ops.decomposed(base, overload), key)
            else:
                _replace(op, pytorch_ops.on_cpu(base, overload), "CUDA")
        for key in ("CUDA", "AutogradCUDA"):
            _replace("scaled_dot_product_attention", _plain_attention, key)


def _replace(op: str, kernel: Function, key: str) -> None:
    _replacements.impl(op, kernel, key, allow_override=True)


def _plain_attention(*arguments: Any, **options: Any) -> Any:
    """The fused forms exist only as GPU kernels."""
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        return torch.ops.aten.scaled_dot_product_attention.default.decompose(*arguments, **options)


def _refuse_graphs() -> None:
    @FRAMEWORK.wraps(torch.cuda.CUDAGraph, "capture_begin")
    def _(original: Function, *arguments: Any, **options: Any) -> None:
        message = "PyTorch's CUDA graphs need its memory pool and its own kernels"
        checker.incomplete(
            f"{message}, so the checker cannot capture one",
            help="for the check, call the captured code directly",
        )
        raise RuntimeError(f"smemkit check: {message}")
