"""Errors that code catches whether it was written for SciPy or for smemkit."""

import functools
import re
from collections.abc import Callable
from typing import Any, ParamSpec

import numpy as np

from smemkit._compiling import compilable
from smemkit.ndimage._replay import replayer

_Parameters = ParamSpec("_Parameters")


class WrongValue(ValueError, RuntimeError):
    pass


class WrongType(TypeError, ValueError, RuntimeError):
    pass


class WrongAxis(np.exceptions.AxisError, RuntimeError):
    pass


def public(function: Callable[_Parameters, Any]) -> Callable[_Parameters, Any]:
    """Replays small calls of `function`, and words a wrong call's error for it, whichever op
    beneath it has raised that."""
    replay = replayer(function)

    @functools.wraps(function)
    def checked(*arguments: _Parameters.args, **options: _Parameters.kwargs) -> Any:
        try:
            result = replay(arguments, options)
            return function(*arguments, **options) if result is None else result
        except (TypeError, ValueError) as error:
            cause = re.sub(r"^\w*: ", "", str(error))
            cause = re.sub(r"^(cannot use )?a\b", r"\1input", cause)
            cause = re.sub(r"^(cannot use )?out\b", r"\1output", cause)
            kind: type[Exception] = WrongType if isinstance(error, TypeError) else WrongValue
            if isinstance(error, np.exceptions.AxisError):
                kind = WrongAxis
            raise kind(f"{function.__name__}: {cause}") from None

    return compilable(checked)
