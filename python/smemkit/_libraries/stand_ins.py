"""Arrays that have a type and a rank, but no shape or values, and note down what is done to them.

Whatever needs more than that fails, so the notes suit any NumPy arrays of those types and rank, if
all have one shape.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from smemkit import _core
from smemkit._bools import with_plain_bools
from smemkit._core import Op, Operand
from smemkit._libraries.base import Library
from smemkit._libraries.numpy import NUMPY
from smemkit._recipes import Recorder


class Step(NamedTuple):
    """A number stands for that one of the arrays that a call was given, and then has made."""

    run: Callable[..., Any]
    """Takes the inputs and then the output."""
    numbers: tuple[int, ...]
    new_type: np.dtype[Any] | None
    """If the output is yet to be made."""


class Notes:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.arrays = 0

    def add(self, run: Callable[..., Any], inputs: tuple[Any, ...], out: Any) -> Any:
        """`out` is a stand-in, or the type of a new one."""
        new_type = None if isinstance(out, StandIn) else np.dtype(out)
        if new_type is not None:
            out = StandIn(self, new_type, inputs[0].ndim)
        self.steps.append(Step(run, (*[each.number for each in inputs], out.number), new_type))
        return out


class StandIn:
    shape = ("unknown",)
    device = "cpu"

    def __init__(self, notes: Notes, dtype: np.dtype[Any], ndim: int) -> None:
        self.notes, self.dtype, self.ndim, self.number = notes, dtype, ndim, notes.arrays
        notes.arrays += 1

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("a stand-in has no values")

    def __bool__(self) -> bool:
        raise TypeError("a stand-in has no values")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any, **more: Any) -> Any:
        return self.notes.add(partial(getattr(ufunc, method), **more), inputs, *out)

    def astype(self, dtype: str) -> Any:
        return self.notes.add(_convert, (self,), dtype)


def _convert(array: Any, out: Any) -> None:
    out[...] = array


class _Runner(Recorder):
    def run(self, op: Op, inputs: tuple[Any, ...], weights: Any, out: Any) -> Any:
        own = None if weights is None else NUMPY.borrow(np.array(weights, float))
        specs = [_core.Spec((1,) * x.ndim, NUMPY.dtype_name(x.dtype)) for x in inputs]
        _, dtype = op.result(specs if own is None else [*specs, own])
        run = partial(_core.run_on_buffers, op, own)

        def run_on_bools(array: Any, out: Any) -> None:
            run(with_plain_bools(array, False), out)

        needs_plain_bools = inputs[0].dtype.kind == "b" and op.name != "spread"
        return inputs[0].notes.add(
            run_on_bools if needs_plain_bools else run, inputs, dtype if out is None else out
        )


class StandIns(Library):
    name = "stand-ins"
    plain: Recorder = _Runner()

    def borrow(self, array: Any) -> Operand:
        raise TypeError("a stand-in has no memory")

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        raise TypeError("a stand-in has no shape")

    def can_write(self, out: Any, array: Any) -> bool:
        return out is not array


STAND_INS = StandIns()
