"""Times a job on the GPU in each library, after comparing their results."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import cupy
import torch

from .cases import Case

ROUNDS = 9
# A contender that has used this much time sits out the remaining rounds.
ENOUGH_MILLISECONDS = 150
# The GPU spins for this long before each call, so that the call is queued before its time starts.
HEAD_START_CYCLES = 600_000


def _milliseconds(call: Callable[[], Any]) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda._sleep(HEAD_START_CYCLES)
    start.record()
    call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end))


def _agree(ours: Any, theirs: Any, tolerance: float, border: int) -> bool:
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype) or not theirs.is_contiguous():
        return False
    if tolerance == 0:
        return bool(ours.equal(theirs))
    inside = (slice(border, -border or None),) * ours.ndim
    return bool((ours - theirs)[inside].abs().max() <= tolerance * ours.abs().max())


def measure(case: Case) -> dict[str, float]:
    """Each library's median time in milliseconds. Raises `ArithmeticError` if results differ."""
    tensors = case.inputs()
    calls = {"smemkit": partial(case.ours, *tensors), "PyTorch": partial(case.on_torch, *tensors)}
    if case.on_cupy is not None:
        calls["CuPy"] = partial(case.on_cupy, *map(cupy.from_dlpack, tensors))

    ours = calls["smemkit"]()
    for name in list(calls)[1:]:
        border = case.border if name == "PyTorch" else 0
        if not _agree(ours, torch.from_dlpack(calls[name]()), case.tolerance, border):
            raise ArithmeticError(f"{case.op} {case.name}: smemkit and {name} disagree")
    del ours

    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            if sum(times[name]) < ENOUGH_MILLISECONDS:
                times[name].append(_milliseconds(call))
    return {name: median(values) for name, values in times.items()}
