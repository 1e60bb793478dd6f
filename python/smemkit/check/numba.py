"""Makes numba-cuda hand over PTX, with Python's lines and the user's names."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any

from . import checker, names
from .numba_linking import adapt_linking
from .patching import Framework, Function

FRAMEWORK = Framework("numba-cuda", "numba-cuda", tested=("0.30.4",))

_shared_names: dict[str, str] = {}  # by symbol, which is unique in the process


def adapt(cuda: ModuleType) -> None:
    if getattr(cuda, "implementation", None) != "NVIDIA":
        checker.incomplete(
            "the checker cannot adapt the CUDA target that is built into Numba",
            "install the package `numba-cuda[cu13]`, which takes its place",
        )
    elif cuda.config.ENABLE_CUDASIM:
        checker.incomplete(
            "kernels run in Numba's own simulator, out of the checker's sight",
            "unset NUMBA_ENABLE_CUDASIM: the checker stands in for the GPU",
        )
    else:
        checker.frees_do_not_wait()  # Numba frees in batches, at times that no program relies on.
        adapt_linking(FRAMEWORK)
        _adapt_dispatcher()
        _adapt_lowering()


def _adapt_dispatcher() -> None:
    from numba.cuda import dispatcher

    # The cache's keys hold no options, and a program may choose its folder, so a kernel that was
    # compiled for the checker could reach a GPU.
    @FRAMEWORK.wraps(dispatcher.CUDADispatcher, "enable_caching", ("self",))
    def _(original: Function, self: Any) -> None:
        pass

    @FRAMEWORK.wraps(dispatcher, "compile_cuda", ("pyfunc", "return_type", "args", "debug"))
    def _(original: Function, *arguments: Any, **options: Any) -> Any:
        return original(*arguments, **{**options, "lineinfo": not options.get("debug")})

    @FRAMEWORK.wraps(dispatcher._Kernel, "__init__", ("self", "py_func", "argtypes"))
    def _(original: Function, kernel: Any, function: Any, *rest: Any, **options: Any) -> None:
        written = _as_written(function)
        original(kernel, function, *rest, **options)
        arguments = written.__code__.co_varnames[: written.__code__.co_argcount]
        if len(arguments) < len(kernel.argument_types):
            arguments += ("out",)  # what a vectorized function returns
        parameters = [
            parameter
            for argument, kind in zip(arguments, kernel.argument_types, strict=False)
            for parameter in _parameter_names(argument, kind, kernel.target_context)
        ]
        ptx = kernel.library.get_asm_str()
        shared = {symbol: name for symbol, name in _shared_names.items() if symbol in ptx}
        names.name_kernel(kernel.entry_name, written.__name__, parameters, shared)


def _as_written(function: Any) -> Any:
    """The user's function, for the kernel that `vectorize` or `guvectorize` has made around it."""
    if not function.__name__.startswith(("__vectorized_", "__gufunc_")):
        return function
    written = function.__globals__["__core__"].py_func
    # The kernel has no file. Its accesses, in its fourth line, are shown at the user's decorator.
    function.__code__ = function.__code__.replace(
        co_filename=written.__code__.co_filename,
        co_firstlineno=max(1, written.__code__.co_firstlineno - 3),
    )
    return written


def _parameter_names(name: str, kind: Any, context: Any) -> Iterator[str]:
    """One for each parameter of PTX that the argument becomes: an array is seven or more."""
    from numba.cuda import types

    if isinstance(kind, types.BaseTuple):
        for index, member in enumerate(kind):
            part = f".{kind.fields[index]}" if hasattr(kind, "fields") else f"[{index}]"
            yield from _parameter_names(name + part, member, context)
    else:
        yield from [name] * len(context.get_arg_packer([kind]).argument_types)


def _adapt_lowering() -> None:
    from numba.cuda import cgutils, cudaimpl, lowering

    # Numba compiles under one lock.
    new_symbols: list[str] = []
    loaded_name = ""  # of the global or captured variable that the current statement reads

    # The checker drops a suffix that starts with `_$_` from a variable's symbol.
    @FRAMEWORK.wraps(cgutils, "add_global_variable", ("module", "ty", "name"))
    def _(original: Function, module: Any, ty: Any, name: str, *rest: Any, **options: Any) -> Any:
        if name == "_cudapy_cmem" and loaded_name.isascii() and loaded_name.isidentifier():
            name = f"{loaded_name}_$_constant"
        return original(module, ty, name, *rest, **options)

    @FRAMEWORK.wraps(cudaimpl, "_get_unique_smem_id", ("name",))
    def _(original: Function, name: str) -> str:
        new_symbols.append(original(name))
        return new_symbols[-1]

    # Numba would warn of each function whose `def` it cannot find, now that all have lines.
    @FRAMEWORK.wraps(lowering, "get_func_def_lineno")
    def _(original: Function, function: Any) -> int:
        return int(original(function) or function.__code__.co_firstlineno)

    @FRAMEWORK.wraps(lowering.Lower, "lower_inst", ("self", "inst"))
    def _(original: Function, self: Any, statement: Any) -> None:
        nonlocal loaded_name
        value: Any = getattr(statement, "value", None)
        loaded_name = value.name if type(value).__name__ in ("Global", "FreeVar") else ""
        # What `inline="always"` brings from another file would be given this file's name.
        if self.loc.filename != self.func_ir.loc.filename:
            self.loc = self.func_ir.loc
        original(self, statement)
        while new_symbols:
            _shared_names[new_symbols.pop()] = _assigned_name(statement)


def _assigned_name(statement: Any) -> str:
    """The variable that a statement sets, or else the one that its line starts with."""
    variable = statement.target.name.partition(".")[0]
    if variable.isidentifier():
        return str(variable)
    line = "".join(statement.loc.get_lines()[statement.loc.line - 1 :][:1])
    variable = line.partition("=")[0].strip()
    return variable if variable.isidentifier() else "cuda.shared.array"
