"""Gives the checker the names that PTX has lost: of kernels, their parameters and shared arrays."""

import re
from collections.abc import Iterator, Mapping, Sequence

from . import checker

_COMMENT_OR_DIRECTIVE = re.compile(r"//[^\n]*|/\*.*?\*/|^[ \t]*#(?:\\\n|[^\n])*", re.S | re.M)
_INNERMOST_BRACKETS = re.compile(r"<[^<>()]*>|\[[^\[\]]*\]")
_ATTRIBUTE = re.compile(r"\b__\w+__\s*\((?:[^()]|\([^()]*\))*\)")  # as __launch_bounds__(128)
_KERNEL = re.compile(r"\b__global__\b[^(;{]*?(\w+)\s*\(((?:[^()]|\([^()]*\))*)\)\s*\{")


def name_kernel(
    symbol: str,
    name: str | None = None,
    parameter_names: Sequence[str] = (),
    variable_names: Mapping[str, str] | None = None,
) -> None:
    """Holds for the modules that are loaded from now on, until the symbol is named again.

    `symbol` may also be a C++ kernel's bare name, if all its parameters are listed. A parameter
    called "" has no name. `variable_names` replaces the compiler's names for shared arrays.
    """
    pairs = [word for pair in (variable_names or {}).items() for word in pair]
    lists = ["".join(f"{word}\n" for word in words) for words in (parameter_names, pairs)]
    checker.library.smemkit_check_name_kernel(*map(str.encode, (symbol, name or "", *lists)))


def _parameter_names(parameters: str) -> Iterator[str]:
    count = 1
    while count:
        parameters, count = _INNERMOST_BRACKETS.subn(" ", parameters)
    # A pointer to an array or a function has its name in the first pair of parentheses.
    parameters = re.sub(r"\(\s*[*&]([^()]*)\)(\s*\([^()]*\))?", r" \1", parameters)
    for parameter in parameters.split(","):
        words = re.findall(r"\w+|[*&]", parameter.partition("=")[0])
        if len(words) < 2:
            return  # a macro, perhaps, which may stand for any number of parameters
        is_name = words[-1].isidentifier() and words[-1] not in ("const", "__restrict__")
        yield words[-1] if is_name else ""


def cuda_kernels(source: str) -> dict[str, list[str]]:
    """The parameters of each kernel that CUDA C++ defines; none, if its overloads disagree."""
    kernels: dict[str, list[str]] = {}
    code = _ATTRIBUTE.sub(" ", _COMMENT_OR_DIRECTIVE.sub(" ", source))
    for kernel, parameters in _KERNEL.findall(code):
        names = list(_parameter_names(parameters))
        kernels[kernel] = names if kernels.get(kernel, names) == names else []
    return kernels


def name_cuda_kernels(source: str) -> None:
    for kernel, parameters in cuda_kernels(source).items():
        name_kernel(kernel, parameter_names=parameters)
