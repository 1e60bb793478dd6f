"""PyTorch's extensions: they are built with PTX and lines, apart from those for real GPUs."""

import os
import re
from pathlib import Path
from typing import Any

from . import checker, names, sources
from .patching import Function
from .pytorch import FRAMEWORK


def _number(architecture: str) -> int:
    return int(architecture.rstrip("af"))


def _ptx_flag(flags: list[str]) -> str:
    """Asks for the PTX of the newest architecture among `flags` that the device can run."""
    device = checker.architecture()
    named = re.findall(r"(?:compute|sm)_(\d+[af]?)\b", " ".join(flags))
    usable = [
        each
        for each in named
        if _number(each) == _number(device) or (each.isdigit() and int(each) < _number(device))
    ]
    best = max(usable, key=lambda each: (_number(each), each), default=device)
    return f"-gencode=arch=compute_{best},code=compute_{best}"


def adapt(extensions: Any) -> None:
    os.environ["TORCH_EXTENSIONS_DIR"] = str(sources.cache_folder("torch_extensions"))
    if extensions.CUDA_HOME is None and "CUDACXX" in os.environ:  # as `smemkit[check]` sets it
        extensions.CUDA_HOME = str(Path(os.environ["CUDACXX"]).parents[1])

    # Every kind of build asks this, `setup.py` included, and rebuilds when the answer changes.
    @FRAMEWORK.wraps(extensions, "_get_cuda_arch_flags", ("cflags",))
    def _(original: Function, cflags: list[str] | None = None) -> list[str]:
        flags = original(cflags)
        return list(dict.fromkeys([*flags, _ptx_flag([*flags, *(cflags or ())]), "-lineinfo"]))

    @FRAMEWORK.wraps(extensions, "load_inline", ("name", "cpp_sources", "cuda_sources"))
    def _(
        original: Function,
        name: str,
        cpp_sources: Any,
        cuda_sources: str | list[str] | None = None,
        *arguments: Any,
        **options: Any,
    ) -> Any:
        texts = [cuda_sources] if isinstance(cuda_sources, str) else cuda_sources
        marked = [sources.with_origin(text, f"{name}.cu") for text in texts or () if text]
        return original(name, cpp_sources, marked, *arguments, **options)

    @FRAMEWORK.wraps(extensions, "_jit_compile", ("name", "sources"))
    def _(original: Function, name: str, sources: Any, *arguments: Any, **options: Any) -> Any:
        extension = original(name, sources, *arguments, **options)
        for path in map(Path, sources):
            if path.suffix == ".cu":
                names.name_cuda_kernels(path.read_text(errors="replace"))
        return extension
