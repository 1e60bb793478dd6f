"""The gradients of ops along one axis. Most are a recurrence that runs the other way."""

import math
from typing import Any, NamedTuple

from smemkit._operators.calls import Call
from smemkit._operators.framework import Framework, along, resized
from smemkit._operators.saved import Saved

_IDENTITIES = {"prod": 1.0, "min": math.inf, "max": -math.inf, "logsumexp": -math.inf}


def ratio_or_zero(framework: Framework, above: Any, below: Any) -> Any:
    where = framework.xp.where
    return where(below == 0, 0, above / where(below == 0, 1, below))


def share_of(framework: Framework, part: Any, whole: Any) -> Any:
    """Both are logarithms. A share of nothing is 0."""
    xp = framework.xp
    return xp.exp(part - xp.where(whole == -math.inf, 0, whole))


class _Line(NamedTuple):
    """An axis, and the way that an op runs along it."""

    framework: Framework
    axis: int
    reverse: bool = False

    def first(self, array: Any) -> Any:
        return array[along(self.axis, -1, None) if self.reverse else along(self.axis, 0, 1)]

    def earlier(self, array: Any, start: Any = 0.0, factors: Any = None) -> Any:
        return self.framework.delayed(array, self.axis, self.reverse, start, factors)

    def later(self, array: Any) -> Any:
        return self._replace(reverse=not self.reverse).earlier(array)

    def carried_back(self, factors: Any, gradient: Any) -> Any:
        """The gradients of a recurrence's states, each of which also feeds the next."""
        varies = (
            not isinstance(factors, float)
            and factors.ndim >= -self.axis
            and factors.shape[self.axis] != 1
        )
        factors = self.later(factors) if varies else factors
        return self.framework.recurrence(factors, gradient, self.axis, reverse=not self.reverse)


def recurrence(framework: Framework, saved: Saved, gradient: Any) -> dict[str, Any]:
    xp, call = framework.xp, saved.call
    line = _Line(framework, call.axis, call.reverse)
    factors = saved.arrays.get("a", call.a)
    edge = resized(gradient.shape, call.axis, 1)
    across = tuple(size for axis, size in enumerate(edge, -len(edge)) if axis != call.axis)
    states = line.carried_back(factors, gradient)
    gradients = {"b": states}
    if "a" in saved.wanted:
        start = call.initial
        if start is None:
            start = xp.broadcast_to(saved.arrays["initial"], across).reshape(edge)
            start = framework.astype(start, gradient.dtype)
        gradients["a"] = line.earlier(saved.arrays["result"], start, factors=states)
    if "initial" in saved.wanted:
        if call.a is None:
            factors = line.first(xp.broadcast_to(factors, states.shape))
        gradients["initial"] = (factors * line.first(states)).reshape(across)
    return {name: framework.summed_to(gradients[name], saved.shapes[name]) for name in saved.wanted}


def _scan_of_values(line: _Line, op: str, x: Any, gradient: Any) -> Any:
    """For a scan that is inclusive, and no sum."""
    framework = line.framework
    if op == "prod":
        before = framework.scan(x, line.axis, op, exclusive=True, reverse=line.reverse)
        return before * line.carried_back(x, gradient)
    result = framework.scan(x, line.axis, op, reverse=line.reverse)
    if op == "logsumexp":
        kept = share_of(framework, line.earlier(result, -math.inf), result)
        return share_of(framework, x, result) * line.carried_back(kept, gradient)
    # As in PyTorch, the latest of equal extremes is the result.
    takes_over = framework.astype((x == result) | framework.xp.isnan(x), x.dtype)
    return takes_over * line.carried_back(1 - takes_over, gradient)


def scan(framework: Framework, saved: Saved, gradient: Any) -> dict[str, Any]:
    xp, call = framework.xp, saved.call
    line = _Line(framework, call.axis, call.reverse)
    x = saved.arrays.get("a")
    if call.op == "sum":
        gradient = framework.scan(
            gradient, call.axis, exclusive=call.exclusive, reverse=not call.reverse
        )
    else:
        values = framework.widened(
            xp.where(xp.isnan(x), _IDENTITIES[call.op], x) if call.skip_nan else x
        )
        gradient = framework.astype(
            line.later(gradient) if call.exclusive else gradient, values.dtype
        )
        gradient = _scan_of_values(line, call.op, values, gradient)
    return {"a": xp.where(xp.isnan(x), 0, gradient) if call.skip_nan else gradient}


def _rate_of(call: Call) -> float:
    if call.halflife is not None:
        return -math.expm1(-math.log(2) / call.halflife)
    return float(2 / (call.span + 1) if call.alpha is None else call.alpha)


def ewma(framework: Framework, saved: Saved, gradient: Any) -> dict[str, Any]:
    """Each value moves the mean towards itself, by a share that only the gaps decide."""
    xp, call = framework.xp, saved.call
    line = _Line(framework, call.axis)
    rate = _rate_of(call)
    gradient = framework.widened(gradient)
    present = framework.astype(~xp.isnan(saved.arrays["a"]), gradient.dtype)
    if call.adjust:
        weights = framework.recurrence(1 - rate, present, call.axis)
        shares = ratio_or_zero(framework, present, weights)
    else:
        follows_value = line.earlier(present)
        faded = framework.recurrence(
            (1 - rate) * (1 - follows_value), (1 - rate) * follows_value, call.axis
        )
        shares = present * rate / (faded + rate)
    has_result = framework.scan(present, call.axis) >= max(call.min_count, 1)
    return {"a": shares * line.carried_back(1 - shares, xp.where(has_result, gradient, 0))}


def _sums_over_windows(framework: Framework, call: Call, array: Any) -> Any:
    """For each element, over the windows that hold it."""
    before = call.window - 1 - call.window // 2 if call.center else 0
    placement = {"origin": (before - call.window // 2,), "axes": (call.axis,)}
    mean = Call(
        "moving_average",
        window=(call.window,),
        dtype=None,
        modes=("constant",),
        cvals=(0.0,),
        **placement,
    )
    return framework.apply(mean, array) * float(call.window)


def rolling(framework: Framework, saved: Saved, gradient: Any) -> dict[str, Any]:
    xp, call = framework.xp, saved.call
    if call.op == "count":
        return {}
    x, gradient = framework.widened(saved.arrays["a"]), framework.widened(gradient)

    def rolled(op: str, array: Any) -> Any:
        return framework.apply(call.replace(op=op, min_count=0), array)

    count = rolled("sum", framework.astype(~xp.isnan(x), x.dtype))
    freedom = count - (call.ddof if call.op in ("var", "std") else 0)
    has_result = count >= float(call.window if call.min_count is None else call.min_count)
    has_result = has_result & (count > 0) & (freedom > 0)
    gradient = xp.where(has_result, gradient, 0)
    if call.op != "sum":
        gradient = gradient / xp.where(has_result, freedom, 1)
    if call.op == "std":
        gradient = ratio_or_zero(framework, gradient, xp.where(has_result, 2 * rolled("std", x), 0))
    sums = _sums_over_windows(framework, call, gradient)
    if call.op in ("var", "std"):
        means = xp.where(has_result, rolled("mean", x), 0)
        sums = 2 * (
            xp.where(xp.isnan(x), 0, x) * sums
            - _sums_over_windows(framework, call, gradient * means)
        )
    return {"a": xp.where(xp.isnan(x), 0, sums)}
