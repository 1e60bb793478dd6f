"""Recurrences, rolling windows and statistics, each with every peer that does the same job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import bottleneck
import numpy as np
import pandas as pd
from scipy import signal, special

from .cases import LINE, SQUARE, Case, Peers
from .driver import Array, Options

# The first of an op's peers also gives the reference.
Calls = dict[str, Callable[[], Array]]


def _in_pandas(values: Array, axis: int, call: Callable[[pd.DataFrame], pd.DataFrame]) -> Array:
    """pandas works down a frame's columns."""
    frame = pd.DataFrame(np.moveaxis(values, axis, 0), copy=False)
    result: Array = call(frame).to_numpy()
    return np.moveaxis(result, 0, axis).reshape(values.shape)


def _step_by_step(a: Array | float, b: Array, axis: int) -> Array:
    """NumPy has no recurrence, but can take one step of many lines at once."""
    out = np.empty_like(b)
    factors, terms, steps = (np.moveaxis(x, axis, 0) for x in (np.broadcast_to(a, b.shape), b, out))
    steps[0] = terms[0]
    for index in range(1, len(steps)):
        np.multiply(factors[index], steps[index - 1], out=steps[index])
        steps[index] += terms[index]
    return out


def _recurrence(inputs: Sequence[Array], options: Options) -> Calls:
    b, axis = inputs[-1], options.axes[0]
    calls: Calls = {}
    if options.rate:
        top, bottom = np.ones(1, b.dtype), np.array([1, -options.rate], b.dtype)
        calls["SciPy"] = partial(signal.lfilter, top, bottom, b, axis)
    if b.ndim > 1:
        calls["NumPy"] = partial(_step_by_step, b.dtype.type(options.rate) or inputs[0], b, axis)
    return calls


def _ewma(inputs: Sequence[Array], options: Options) -> Calls:
    def mean(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.ewm(alpha=options.rate).mean()

    return {"pandas": partial(_in_pandas, inputs[0], options.axes[0], mean)}


def _rolling(inputs: Sequence[Array], options: Options) -> Calls:
    values, axis, window = inputs[0], options.axes[0], options.window[0]
    ddof = {"ddof": 1} if options.combine == "std" else {}
    move = getattr(bottleneck, f"move_{options.combine}")

    def roll(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.rolling(window, min_periods=window // 2).agg(options.combine)

    return {
        "bottleneck": partial(move, values, window, window // 2, axis, **ddof),
        "pandas": partial(_in_pandas, values, axis, roll),
    }


def _scan(inputs: Sequence[Array], options: Options) -> Calls:
    accumulate = np.nancumsum if options.skip_nan else np.logaddexp.accumulate
    return {"NumPy": partial(accumulate, inputs[0], axis=options.axes[0])}


def _reduce(inputs: Sequence[Array], options: Options) -> Calls:
    values, axis, name = inputs[0], options.axes[0], options.combine
    if name == "logsumexp":
        return {"SciPy": partial(special.logsumexp, values, axis)}
    return {
        "NumPy": partial(getattr(np, f"nan{name}" if options.skip_nan else name), values, axis),
        "bottleneck": partial(getattr(bottleneck, f"nan{name}"), values, axis),
    }


CALLS = {
    "recurrence": _recurrence,
    "ewma": _ewma,
    "rolling": _rolling,
    "scan": _scan,
    "reduce": _reduce,
}


@dataclass(frozen=True)
class OperatorCase(Case):
    """Its peers allocate their results, since few of them can be given an output."""

    def random_inputs(self, rng: np.random.Generator) -> list[Array]:
        inputs = super().random_inputs(rng)
        if len(inputs) == 2:
            inputs[0] += 0.5  # A recurrence's factors.
        if self.options.skip_nan or self.op in ("ewma", "rolling"):
            inputs[0][rng.random(self.shapes[0], dtype=np.float32) < 0.01] = np.nan
        return inputs

    def result_dtype(self) -> np.dtype[np.generic]:
        return np.dtype("int64" if self.options.combine.startswith("arg") else self.dtype)

    def reference(self, inputs: Sequence[Array]) -> Array:
        calls = CALLS[self.op]([array.astype(np.float64) for array in inputs], self.options)
        return np.asarray(next(iter(calls.values()))())

    def peers(self, inputs: Sequence[Array], out: Array) -> Peers:
        return dict(CALLS[self.op](inputs, self.options))


def _on_line_and_panel(
    op: str,
    combine: str = "sum",
    dtype: str = "float32",
    *,
    window: tuple[int, ...] = (),
    skip_nan: bool = False,
    rate: float = 0,
) -> list[Case]:
    return [
        OperatorCase(op, dtype, (shape,), Options((axis,), window, combine, 1, skip_nan, rate))
        for shape, axis in ((LINE, 0), (SQUARE, 0), (SQUARE, 1))
    ]


OPERATOR_CASES = [
    *_on_line_and_panel("recurrence", rate=0.9375),
    *(OperatorCase("recurrence", "float32", (SQUARE, SQUARE), Options((axis,))) for axis in (0, 1)),
    *_on_line_and_panel("ewma", rate=0.1),
    *_on_line_and_panel("rolling", "mean", window=(20,)),
    *_on_line_and_panel("rolling", "max", window=(252,)),
    *_on_line_and_panel("rolling", "std", window=(252,)),
    *_on_line_and_panel("scan", "logsumexp"),
    *_on_line_and_panel("scan", "sum", skip_nan=True),
    *_on_line_and_panel("reduce", "var"),
    *_on_line_and_panel("reduce", "argmax"),
    *_on_line_and_panel("reduce", "argmin", "float64"),
    *_on_line_and_panel("reduce", "logsumexp"),
    *_on_line_and_panel("reduce", "mean", skip_nan=True),
    *_on_line_and_panel("reduce", "max", skip_nan=True),
    *_on_line_and_panel("reduce", "std", "float64", skip_nan=True),
]
