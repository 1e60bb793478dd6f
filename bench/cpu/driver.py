"""Calls smemkit on NumPy arrays, through driver.cpp."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

# In the order of each op's enumerators.
COMBINES = {
    "scan": ("sum", "prod", "min", "max", "logsumexp"),
    "reduce": ("sum", "prod", "min", "max", "mean", "var", "std", "argmin", "argmax", "logsumexp"),
    "rolling": ("sum", "mean", "var", "std", "min", "max", "count"),
}


@dataclass(frozen=True)
class Options:
    axes: tuple[int, ...] = ()
    window: tuple[int, ...] = ()
    combine: str = "sum"
    steps: int = 1
    skip_nan: bool = False
    rate: float = 0


class _List(ctypes.Structure):
    _fields_ = (("size", ctypes.c_int64), ("values", ctypes.c_int64 * 8))


class _Operand(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("dtype", ctypes.c_char_p),
        ("shape", _List),
        ("strides", _List),
    )


class _Call(ctypes.Structure):
    _fields_ = (
        ("op", ctypes.c_char_p),
        ("a", _Operand),
        ("b", _Operand),
        ("out", _Operand),
        ("axes", _List),
        ("window", _List),
        ("combine", ctypes.c_int64),
        ("steps", ctypes.c_int64),
        ("skip_nan", ctypes.c_int64),
        ("rate", ctypes.c_double),
    )


def _list(values: Sequence[int]) -> _List:
    return _List(len(values), tuple(values))


def _operand(array: Array) -> _Operand:
    strides = [stride // array.itemsize for stride in array.strides]
    return _Operand(
        array.ctypes.data, array.dtype.name.encode(), _list(array.shape), _list(strides)
    )


class Driver:
    def __init__(self, module: Path) -> None:
        self._run = ctypes.CDLL(str(module)).smemkit_bench_run
        self._run.restype = ctypes.c_char_p

    def bind(
        self, op: str, inputs: Sequence[Array], out: Array, options: Options
    ) -> Callable[[], None]:
        """A function that runs the op. The caller keeps the arrays alive."""
        call = _Call(
            op.encode(),
            _operand(inputs[0]),
            _operand(inputs[-1]),
            _operand(out),
            _list(options.axes),
            _list(options.window),
            COMBINES[op].index(options.combine) if op in COMBINES else 0,
            options.steps,
            options.skip_nan,
            options.rate,
        )

        def run() -> None:
            if message := self._run(ctypes.byref(call)):
                raise RuntimeError(message.decode())

        return run
