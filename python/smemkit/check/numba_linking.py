"""Links a numba-cuda kernel as PTX, where Numba would make machine code."""

import ctypes
from pathlib import Path
from typing import Any

from . import checker, sources
from .patching import Framework, Function

_CU_JIT_INPUT = {"ptx": 1, "fatbin": 2}

# A grid's barrier, for one thread of each block. The first block's step makes the steps sum to
# 2**31, so the counter's top bit flips when the last has arrived. The driver's workspace holds it.
_GRID_BARRIER = """{
.reg .b32 %a, %b, %c, %step; .reg .b64 %workspace; .reg .pred %is;
mov.b32 %a, %tid.x; mov.b32 %b, %tid.y; mov.b32 %c, %tid.z;
or.b32 %a, %a, %b; or.b32 %a, %a, %c; setp.ne.u32 %is, %a, 0; @%is bra DONE;
mov.b32 %a, %nctaid.x; mov.b32 %b, %nctaid.y; mov.b32 %c, %nctaid.z;
mul.lo.u32 %a, %a, %b; mul.lo.u32 %a, %a, %c; sub.u32 %step, 0x80000001, %a;
mov.b32 %a, %ctaid.x; mov.b32 %b, %ctaid.y; mov.b32 %c, %ctaid.z;
or.b32 %a, %a, %b; or.b32 %a, %a, %c; setp.eq.u32 %is, %a, 0; selp.b32 %step, %step, 1, %is;
mov.b32 %a, %envreg2; mov.b32 %b, %envreg1; mov.b64 %workspace, {%a, %b};
atom.add.release.gpu.u32 %a, [%workspace+4], %step;
WAIT: ld.acquire.gpu.u32 %b, [%workspace+4];
xor.b32 %b, %a, %b; setp.ge.s32 %is, %b, 0; @%is bra WAIT;
DONE: }"""


def adapt_linking(framework: Framework) -> None:
    from cuda.core import ObjectCode
    from numba.cuda import codegen
    from numba.cuda.cudadrv import driver, nvrtc

    _define_grid_sync(framework)

    @framework.wraps(driver._Linker, "add_cu_file", ("self", "path"))
    def _(original: Function, self: Any, path: str) -> None:
        self.add_cu(Path(path).read_bytes(), str(Path(path).absolute()))

    @framework.wraps(nvrtc, "compile", ("src", "name", "cc", "ltoir", "lineinfo"))
    def _(original: Function, source: str | bytes, name: str, *rest: Any, **options: Any) -> Any:
        if not Path(name).is_file():
            source = sources.with_origin(source if isinstance(source, str) else source.decode())
        return original(source, name, *rest, **{**options, "lineinfo": True})

    @framework.wraps(codegen.CUDACodeLibrary, "get_cubin", ("self", "cc"))
    def _(original: Function, library: Any, cc: Any = None) -> Any:
        cc = library._ensure_cc(cc)
        if cc not in library._cubin_cache:
            library.needs_cudadevrt = False
            linker = driver._Linker(cc=cc, lto=False)
            library._link_all(linker, cc)
            parts = linker._object_codes
            if all(part.code_type in _CU_JIT_INPUT for part in parts):
                ptx = _join(parts)
            elif library._lto and all(part.code_type == "ltoir" for part in parts[1:]):
                ptx = _optimized_together(library, cc)
            else:
                checker.incomplete(
                    f"numba-cuda kernel `{library.name}` is linked with machine code",
                    "link it with the `.cu` source or the PTX of that code instead",
                )
                return original(library, cc)
            library._cubin_cache[cc] = ObjectCode.from_ptx(ptx)
            library._linkerinfo_cache[cc] = ""
        return library._cubin_cache[cc]

    framework.has(codegen.CUDACodeLibrary, "_link_all", ("self", "linker", "cc"))


def _optimized_together(library: Any, cc: Any) -> bytes:
    """The linker refuses LTO-IR with lines unless this flag merges as that of nvcc does."""
    flag = '!"Debug Info Version"'
    library._llvm_strs = [
        module.replace(f"i32 2, {flag}", f"i32 1, {flag}") for module in library.llvm_strs
    ]
    return str(library.get_lto_ptx(cc)).encode()


def _join(parts: list[Any]) -> bytes:
    """The checker's driver links PTX into PTX."""
    if len(parts) == 1:
        return bytes(parts[0].code)
    driver = ctypes.CDLL("libcuda.so.1")
    state, image, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
    checker.require_success(driver.cuLinkCreate_v2(0, None, None, ctypes.byref(state)))
    try:
        for part in parts:
            code = part.code if isinstance(part.code, bytes) else part.code.encode()
            given = _CU_JIT_INPUT[part.code_type], code, ctypes.c_size_t(len(code))
            checker.require_success(driver.cuLinkAddData_v2(state, *given, b"", 0, None, None))
        results = ctypes.byref(image), ctypes.byref(size)
        checker.require_success(driver.cuLinkComplete(state, *results))
        return ctypes.string_at(image, size.value)
    finally:
        driver.cuLinkDestroy(state)


def _define_grid_sync(framework: Framework) -> None:
    """Numba takes these two from NVIDIA's device runtime, which comes as machine code."""
    from llvmlite import ir
    from numba.cuda import cgutils, nvvmutils

    action = ir.FunctionType(ir.VoidType(), [])

    def define(function: Any, waits: bool) -> Any:
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            function.attributes.add("alwaysinline")
            builder = ir.IRBuilder(function.append_basic_block())
            if waits:
                barrier = cgutils.get_or_insert_function(
                    function.module, action, "llvm.nvvm.barrier0"
                )
                builder.call(barrier, [])
                builder.asm(action, _GRID_BARRIER, "~{memory}", [], side_effect=True)
                builder.call(barrier, [])
            builder.ret(function.return_value.type(0))
        return function

    @framework.wraps(nvvmutils, "declare_cudaCGGetIntrinsicHandle", ("lmod",))
    def _(original: Function, module: Any) -> Any:
        return define(original(module), waits=False)

    @framework.wraps(nvvmutils, "declare_cudaCGSynchronize", ("lmod",))
    def _(original: Function, module: Any) -> Any:
        return define(original(module), waits=True)
