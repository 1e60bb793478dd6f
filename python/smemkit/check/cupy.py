"""Makes CuPy compile to PTX with the user's lines and names.

cupy_runtime.py replaces its static runtime, cupy_pools.py its memory pools, and cupy_on_host.py the
libraries that it calls.
"""

import functools
import os
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from . import checker, names, sources
from .patching import Framework, Function

FRAMEWORK = Framework("CuPy", "cupy-cuda13x", tested=("14.2.0",))

_END_OF_USERS_CODE = "// The generated code goes on."
_SEPARATE_COMPILATION = ("--device-c", "-dc", "-rdc=true", "--relocatable-device-code=true")
_OWN_KERNEL_NAMES = ("cupy_", "cupyx_", "_tensordot_core")

_shared_names: dict[str, str] = {}  # of the `cupyx.jit` kernel that is about to be compiled


def configure() -> None:
    """Sets what CuPy reads while it is imported."""
    os.environ["CUPY_COMPILE_WITH_PTX"] = "1"
    os.environ["CUPY_ACCELERATORS"] = ""  # its CUB routines are prebuilt
    os.environ["CUPY_CACHE_DIR"] = str(sources.cache_folder("cupy"))


def adapt_compiler(compiler: ModuleType) -> None:
    if not compiler._use_ptx:
        FRAMEWORK.changed("it ignores CUPY_COMPILE_WITH_PTX")

    @FRAMEWORK.wraps(compiler, "_compile_module_with_cache", ("source", "options"))
    def _(original: Function, source: str, options: Any = (), **rest: Any) -> Any:
        if rest.get("jitify"):
            message = "CuPy's Jitify has a CUDA runtime of its own, which the checker cannot serve"
            checker.incomplete(message, "leave out `jitify=True`, which CuPy has deprecated")
            raise NotImplementedError(message)
        for kernel, parameters in names.cuda_kernels(source).items():
            own = [parameter.removeprefix("_raw_") for parameter in parameters]
            names.name_kernel(kernel, None, own, _shared_names)
        _shared_names.clear()
        if not {"-G", "--device-debug", "-lineinfo", "--generate-line-info"} & set(options):
            options += ("-lineinfo",)
        return original(_with_copy(source), options, **rest)

    parameters = "source", "options", "arch", "filename", "code_type", "separate_compilation"

    @FRAMEWORK.wraps(compiler, "compile_using_nvcc", parameters)
    def _(original: Function, source: str, options: Any = (), *where: Any, **rest: Any) -> Any:
        options = tuple("-rdc=true" if o in _SEPARATE_COMPILATION else o for o in options)
        rest.update(code_type="ptx", separate_compilation=False)
        return original(source, options, *where, **rest)


def _with_copy(source: str) -> str:
    """Points the lines that are not the user's at a lasting copy, which counts as CuPy's code."""
    if source.lstrip().startswith("#line "):
        return source
    copy = sources.keep(source, "cupy_generated.cu")
    checker.library_code("CuPy", folder=copy.parent)
    lines = [_END_OF_USERS_CODE, *source.split("\n")]
    return "\n".join(
        sources.line_directive(number + 1, copy) if line == _END_OF_USERS_CODE else line
        for number, line in enumerate(lines)
    )


def _users_part(code: str) -> str:
    """Marks a piece that the user gave for a generated kernel."""
    return f"\n{sources.with_origin(code)}\n{_END_OF_USERS_CODE}\n" if code.strip() else code


def _is_cupys_own(name: str) -> bool:
    """Whether CuPy is compiling the kernel for one of its own functions."""
    frame = sys._getframe(1)
    while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame = frame.f_back
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    return package in ("cupy", "cupyx") or name.startswith(_OWN_KERNEL_NAMES)


def adapt_kernels(core: ModuleType) -> None:
    # A RawModule is looked up again for each of its kernels, and must keep its variables.
    @functools.cache
    def marked(code: str) -> str:
        is_own = _is_cupys_own(next(iter(names.cuda_kernels(code)), ""))
        return code if is_own else sources.with_origin(code)

    @FRAMEWORK.wraps(core.raw, "_get_raw_module")
    def _(original: Function, code: str | None, path: str | None, *rest: Any) -> Any:
        return original(code and marked(code), path, *rest)

    # These are compiled from Cython, so they show no signatures.
    def takes(function: str, given: tuple[Any, ...], count: int, texts: slice) -> bool:
        fits = len(given) == count and all(isinstance(text, str) for text in given[texts])
        if not fits:
            FRAMEWORK.changed(f"`{function}` takes other arguments")
        return fits

    @FRAMEWORK.wraps(core._kernel, "_get_elementwise_kernel")
    def _(original: Function, *given: Any, **options: Any) -> Any:
        if not takes(original.__name__, given, 6, slice(3, 6)) or _is_cupys_own(given[4]):
            return original(*given, **options)
        *types, operation, name, preamble = given
        for part in options.keys() & {"loop_prep", "after_loop"}:
            options[part] = _users_part(options[part])
        return original(*types, _users_part(operation), name, _users_part(preamble), **options)

    @FRAMEWORK.wraps(core._reduction, "_ReductionKernel_get_cached_function_code")
    def _(original: Function, *given: Any) -> Any:
        if not takes(original.__name__, given, 14, slice(9, 13)) or _is_cupys_own(given[5]):
            return original(*given)
        *first, before, combine, after, preamble, options = given
        code = original(*first, _users_part(before), combine, after, _users_part(preamble), options)
        # The last expression becomes a macro, whose code has the line of its use.
        origin = sources.with_origin(after).lstrip().partition("\n")[0]
        return code.replace("POST_MAP(_s);", f"\n{origin}\nPOST_MAP(_s);\n{_END_OF_USERS_CODE}\n")


def adapt_jit(compiler: ModuleType) -> None:
    """`cupyx.jit` turns Python into CUDA C++, in which each statement is given its line."""
    import ast
    import inspect

    @FRAMEWORK.wraps(compiler, "_parse_function_object", ("func",))
    def _(original: Function, function: Any) -> Any:
        tree, text = original(function)
        first = inspect.getsourcelines(function)[1]
        is_lambda = function.__name__ == "<lambda>"
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt):
                line = first if is_lambda else first + node.lineno - 1
                vars(node)["origin"] = sources.line_directive(line, function.__code__.co_filename)
        return tree, text

    @FRAMEWORK.wraps(compiler, "_transpile_stmt")
    def _(original: Function, statement: Any, is_toplevel: bool, scope: Any) -> Any:
        known = set(scope.decls)
        parts = original(statement, is_toplevel, scope)
        if isinstance(statement, ast.Assign):
            parts = [" ".join(map(str, parts)).replace("\n", " ")]
            for name in scope.decls.keys() - known:
                if re.fullmatch(r"_smem\d+", name):
                    _shared_names[name] = ast.unparse(statement.targets[0])
        return [line for part in parts for line in (statement.origin, part)]

    @FRAMEWORK.wraps(compiler.Generated, "add_code", ("self", "code"))
    def _(original: Function, self: Any, code: str) -> None:
        original(self, f"{code}\n{_END_OF_USERS_CODE}" if "#line " in code else code)
