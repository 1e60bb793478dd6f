"""Remembers what a call on small NumPy arrays does, so that a like call can skip its Python.

The function runs once on stand-ins, which note down its ops. Calls are alike if they differ in no
more than the shapes and values of their images: the input, a mask and an output.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from smemkit import _core
from smemkit._libraries.stand_ins import Notes, StandIn, Step
from smemkit._mapped import mapping_of
from smemkit.ndimage._filtering import SMALL_SIZE

_MOST_SCRIPTS = 256
_DTYPES = [np.dtype(code) for code in "?bBhHiIlLefd"]
_key_of = _core.ArrayCalls((*_DTYPES, *(each.type for each in _DTYPES), bool, int, float)).key

_Script = tuple[list[Step], int]
"""The steps, and the number of the array that is the result."""
_scripts: dict[bytes, _Script | None] = {}


def _script_of(
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    images: list[Any],
) -> _Script | None:
    """None for a wrong call too, which raises its error when it is run in full."""
    notes = Notes()
    stand_ins = {id(image): StandIn(notes, image.dtype, image.ndim) for image in images}
    try:
        result = function(
            *[stand_ins.get(id(value), value) for value in arguments],
            **{name: stand_ins.get(id(value), value) for name, value in options.items()},
        )
        return notes.steps, result.number
    except (AttributeError, TypeError, ValueError):
        return None


def _overlaps(image: Any, others: list[Any]) -> bool:
    """Two mappings of a file may overlap at different addresses."""
    for other in others:
        if image is other:
            return True
        is_view = image.base is not None or other.base is not None
        if is_view and (np.may_share_memory(image, other) or mapping_of(image) is not None):
            return True
    return False


def replayer(function: Callable[..., Any]) -> Callable[[tuple[Any, ...], dict[str, Any]], Any]:
    """What it gives takes a call's arguments, and returns None if the call must run in full."""
    names = list(inspect.signature(function).parameters)
    others = [(name, names.index(name)) for name in ("mask", "output") if name in names]

    def replay(arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        first = arguments[0] if arguments else options.get("input")
        if type(first) is not np.ndarray or first.size > SMALL_SIZE:
            return None
        shape = first.shape
        arrays = [first]
        for name, place in others:
            image = arguments[place] if place < len(arguments) else options.get(name)
            if type(image) is np.ndarray:
                if image.shape != shape or _overlaps(image, arrays):
                    return None
                arrays.append(image)
        key = _key_of(function, arguments, options, arrays)
        if key is None:
            return None
        try:
            script = _scripts[key]
        except KeyError:
            if len(_scripts) >= _MOST_SCRIPTS:
                _scripts.clear()
            script = _scripts[key] = _script_of(function, arguments, options, arrays)
        if script is None:
            return None
        steps, result = script
        for run, numbers, new_type in steps:
            if new_type is not None:
                arrays.append(np.empty(shape, new_type))
            run(*map(arrays.__getitem__, numbers))
        return arrays[result]

    return replay
