"""Adapts Python's GPU frameworks to `smemkit check`, each when the checked program imports it.

This package runs in that program's Python, so it uses only the standard library and relative
imports. This file is loaded into every process, and so imports next to nothing.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# For each module, the "file:function" that is given it as soon as it has run.
ADAPTERS = {
    "cupy_backends.cuda.api.runtime": "cupy_runtime:adapt",
    "cupy_backends.cuda.libs.cublas": "cupy_on_host:adapt_cublas",
    "cupy_backends.cuda.libs.curand": "cupy_on_host:adapt_curand",
    "cupy_backends.cuda.libs.cusolver": "cupy_on_host:refuse_cusolver",
    "cupy_backends.cuda.libs.cusparse": "cupy_on_host:refuse_cusparse",
    "cupy.cuda.cufft": "cupy_on_host:refuse_cufft",
    "cupy.cuda.compiler": "cupy:adapt_compiler",
    "cupy.cuda.pinned_memory": "cupy_pools:stop_polling",
    "cupy.cuda": "cupy_pools:turn_off",
    "cupy._core": "cupy:adapt_kernels",
    "cupy": "cupy_on_host:adapt",
    "cupyx.jit._compile": "cupy:adapt_jit",
    "numba.cuda": "numba:adapt",
    "torch": "pytorch:adapt",
    "torch.utils.cpp_extension": "pytorch_extensions:adapt",
    "torch._inductor.config": "pytorch_compile:adapt_settings",
    "torch._inductor.runtime.benchmarking": "pytorch_compile:adapt_benchmarks",
    "torch._inductor.runtime.triton_heuristics": "pytorch_compile:adapt_autotuner",
    "torch._inductor.compile_fx": "pytorch_compile:adapt_graphs",
    "triton": "triton:adapt",
    "triton.runtime.interpreter": "triton:adapt_interpreter",
}
_adapted: set[str] = set()


def _adapt(module: ModuleType, name: str) -> None:
    file, function = ADAPTERS[name].split(":")
    adapter = None
    try:
        adapter = importlib.import_module(f".{file}", __name__)
        getattr(adapter, function)(module)
    except Exception as error:  # The program goes on, but its verdict cannot be `clean`.
        from .patching import Framework

        package = name.partition(".")[0]
        framework = getattr(adapter, "FRAMEWORK", None) or Framework(package, package, tested=())
        framework.changed(f"adapting `{name}` failed with {type(error).__name__}: {error}")


class _AdaptingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec, self._loader = spec, spec.loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert self._loader is not None
        name = self._spec.name
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        if name not in _adapted:
            _adapted.add(name)
            _adapt(sys.modules.get(name, module), name)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in ADAPTERS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if spec.loader is not None:
                    spec.loader = _AdaptingLoader(spec)  # type: ignore[assignment]
                return spec
        return None


def watch_imports() -> None:
    sys.meta_path.insert(0, _Finder())
    for name in ADAPTERS:
        if name in sys.modules:  # a .pth file has imported it
            _adapt(sys.modules[name], name)
