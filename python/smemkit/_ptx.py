"""Turns a kernel's source into PTX, and reads what its entry point takes."""

import ctypes
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from smemkit._tools import find_nvcc

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"[^"\n]*"', re.DOTALL)
_ENTRY = re.compile(r"\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?")
_PARAMETER = re.compile(r"\.([bsuf])(\d+)\b[^\[]*(?:\[\s*(\d+)\s*\])?")
# Taking a template's address instantiates it, and leaves its mangled name in the PTX.
_INSTANCE = '\nextern "C" {{ __device__ void* smemkit_instance = (void*){}; }}\n'
_INSTANCE_IN_PTX = re.compile(r"^.*\bsmemkit_instance = ([\w$]+);$", re.MULTILINE)


class Parameter(NamedTuple):
    kind: str
    """PTX's letter: `f` for a float, `s` or `u` for an integer or a pointer, `b` for any bytes."""
    nbytes: int
    is_aggregate: bool
    """Declared as an array of bytes, as a struct or a half is."""


class Kernel(NamedTuple):
    ptx: str
    symbol: str
    parameters: list[Parameter]


def _source_name(symbol: str) -> str:
    """As in `blas::axpy`, without the parameters."""
    if not symbol.startswith("_Z"):
        return symbol
    library = ctypes.CDLL("libstdc++.so.6")
    library.__cxa_demangle.restype = ctypes.c_void_p
    text = ctypes.c_void_p(library.__cxa_demangle(symbol.encode(), None, None, None))
    if not text:
        return symbol
    name = ctypes.string_at(text).decode().replace("(anonymous namespace)::", "")
    library.free(text)
    return name.removeprefix("void ").partition("(")[0]


def _compile(source: str, arch: str, options: Sequence[str], folder: Path) -> str:
    file, ptx = folder / "kernel.cu", folder / "compiled.ptx"
    file.write_text(source, encoding="utf-8")
    lines = [] if {"-G", "--device-debug"} & set(options) else ["-lineinfo"]
    command = [find_nvcc(), "-ptx", f"-arch={arch}", *lines, *options, str(file), "-o", str(ptx)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0 or not ptx.exists():
        messages = (result.stdout + result.stderr).replace(f"{folder}/", "").strip()
        raise ValueError(f"simulate: source did not compile:\n{messages}")
    return ptx.read_text(encoding="utf-8", errors="replace")


def _parameters(declarations: str) -> list[Parameter]:
    found = (_PARAMETER.search(declaration) for declaration in declarations.split(","))
    return [Parameter(m[1], int(m[2]) // 8 * int(m[3] or 1), bool(m[3])) for m in found if m]


def load_kernel(source: str, name: str, arch: str, options: Sequence[str], folder: Path) -> Kernel:
    """The kernel `name` of CUDA source, which is compiled in `folder`, or of PTX."""
    ptx = source = source.removeprefix("\ufeff")
    if not _COMMENT_OR_STRING.sub("", source).lstrip().startswith(".version"):
        ptx = _compile(source + _INSTANCE.format(name) * ("<" in name), arch, options, folder)
        if instance := _INSTANCE_IN_PTX.search(ptx):
            name, ptx = instance[1], ptx.replace(instance[0], "")
    entries = dict(_ENTRY.findall(_COMMENT_OR_STRING.sub("", ptx)))
    names = {symbol: _source_name(symbol) for symbol in entries}
    wanted = name.replace(" ", "")
    matches = [s for s in entries if wanted in (s, names[s].replace(" ", ""))]
    if len(matches) != 1:
        expected = ", ".join(matches or names.values())
        raise ValueError(
            f"simulate: kernel is {name!r}; "
            + (f"expected one of {expected}" if expected else "the source has no kernels")
        )
    return Kernel(ptx, matches[0], _parameters(entries[matches[0]]))
