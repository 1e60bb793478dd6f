"""Moves NumPy arrays into each array library and back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from smemkit import _core


@dataclass
class Library:
    name: str
    wrap: Callable
    unwrap: Callable


def require_gpu():
    if reason := _core.why_gpu_unusable(0):
        pytest.skip(f"needs a GPU: {reason}")


def import_torch(device="cuda"):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return torch


def import_cupy():
    require_gpu()
    return pytest.importorskip("cupy")


def torch_on(device):
    torch = import_torch(device)
    return Library(
        "torch", lambda x: torch.from_numpy(x.copy()).to(device), lambda x: x.cpu().numpy()
    )


def jax_on(platform):
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    if platform == "cuda":
        require_gpu()
    try:
        device = jax.devices(platform)[0]
    except RuntimeError:
        pytest.skip(f"JAX has no {platform} device")
    return Library("jax", lambda x: jax.device_put(x.copy(), device), np.asarray)


def cupy_library():
    cupy = import_cupy()
    return Library("cupy", cupy.array, cupy.asnumpy)


LIBRARIES = {
    "numpy": lambda: Library("numpy", np.array, np.asarray),
    "torch-cpu": partial(torch_on, "cpu"),
    "torch-cuda": partial(torch_on, "cuda"),
    "cupy-cuda": cupy_library,
    "jax-cpu": partial(jax_on, "cpu"),
    "jax-cuda": partial(jax_on, "cuda"),
}
