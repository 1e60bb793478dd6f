"""Replaces the functions of a Cython module, for Python and for other Cython modules alike."""

import ctypes
import inspect
import re
from ctypes import c_bool, c_char_p, c_int, c_int64, c_void_p, py_object
from types import BuiltinFunctionType, ModuleType
from typing import Any

from . import checker
from .patching import Framework, Function

_MAX_ARGUMENTS = 8  # that smemkit_check_python_callback passes on
_INTEGERS: dict[str, Any] = {
    "int": c_int,
    "cudaMemcpyKind": c_int,
    "unsigned int": ctypes.c_uint,
    "intptr_t": ctypes.c_ssize_t,
    "size_t": ctypes.c_size_t,
    "uintmax_t": ctypes.c_uint64,
}

_signature_of = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_set_pointer = ctypes.PYFUNCTYPE(c_int, py_object, c_void_p)(
    ("PyCapsule_SetPointer", ctypes.pythonapi)
)
_retain = ctypes.PYFUNCTYPE(None, py_object)(("Py_IncRef", ctypes.pythonapi))
_callback = ctypes.PYFUNCTYPE(c_void_p, py_object, c_bool, c_int64)(
    ("smemkit_check_python_callback", checker.library)
)


def _is_object(kind: str) -> bool:
    return kind == "PyObject *" or kind.startswith("struct __pyx_obj_")


def _object_at(address: int) -> Any:
    return ctypes.cast(address, py_object).value


class Exports:
    """A capsule holds a C function, and is named after its signature."""

    def __init__(self, framework: Framework, module: ModuleType) -> None:
        self._framework, self._module = framework, module
        self._capsules = module.__pyx_capi__

    def function_names(self) -> list[str]:
        exported = [name for name, each in self._capsules.items() if b"(" in _signature_of(each)]
        in_python = [
            name
            for name, each in vars(self._module).items()
            if isinstance(each, BuiltinFunctionType)
        ]
        return sorted({*exported, *in_python})

    def replace(self, name: str, function: Function) -> None:
        """Checks that `function` has as many parameters as the original, unless it takes any."""
        if hasattr(self._module, name):
            setattr(self._module, name, function)
        if name not in self._capsules:
            return
        signature = _signature_of(self._capsules[name]).decode()
        result, _, listed = (part.strip() for part in signature.removesuffix(")").partition("("))
        kinds = [kind for kind in listed.split(", ") if not re.search("^void$|skip_dispatch", kind)]
        has_optional = bool(kinds) and kinds[-1].endswith("__pyx_optional_args")
        place_of_optional = len(kinds)  # the flag for dispatch comes before it
        wanted = inspect.signature(function).parameters.values()
        if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in wanted):
            kinds, has_optional = [], False
        elif len(kinds) != len(wanted):
            return self._framework.changed(f"`{name}` has become `{signature}`")
        kinds = kinds[: len(kinds) - has_optional]
        is_known = all(kind in _INTEGERS or _is_object(kind) for kind in kinds)
        if not is_known or len(kinds) + 2 * has_optional > _MAX_ARGUMENTS:
            return self._framework.changed(f"`{name}` has become `{signature}`")
        readers = [_reader(kind) for kind in kinds]
        returns_object, retain, address_of = _is_object(result), _retain, id

        def call(*words: int) -> Any:
            arguments = [read(word) for read, word in zip(readers, words, strict=False)]
            if has_optional and words[place_of_optional] != 0:
                count, optional = (c_int * 2).from_address(words[place_of_optional])
                arguments += [optional][:count]
            value = function(*arguments)
            if not returns_object:
                return value
            retain(value)
            return address_of(value)

        # Cython looks for an exception after -1 or after 0, depending on the function.
        on_exception = -1 if result in ("int", "size_t") and name != "streamGetPriority" else 0
        _set_pointer(self._capsules[name], _callback(call, result == "float", on_exception))


def _reader(kind: str) -> Function:
    if _is_object(kind):
        return _object_at
    integer = _INTEGERS[kind]
    return lambda word: integer(word).value
