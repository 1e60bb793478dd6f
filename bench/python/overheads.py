"""What Python and streaming cost, by the wall clock. Each row has its times in milliseconds."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import cupy
import numpy as np
import smemkit
import torch

from .cases import LINE, cases

Row = tuple[str, dict[str, float]]

# The other ops are compared with C++ on their first job.
LARGE_MATMUL = "float32 4096x4096x4096"
WINDOW = 31


def _race(calls: Mapping[str, Callable[[], Any]], repeats: int, rounds: int) -> dict[str, float]:
    """The median time of one call in a run of `repeats`, until the GPU has finished them."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(1 + rounds):
        for name, call in calls.items():
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            torch.cuda.synchronize()
            times[name].append(1e3 * (time.perf_counter() - start) / repeats)
    return {name: median(values[1:]) for name, values in times.items()}


def tiny_calls() -> Iterator[Row]:
    tensor, array = torch.ones(4, 4, device="cuda"), cupy.ones((4, 4), "f4")
    weights = np.ones((3, 3), "f4")
    calls: dict[str, Callable[[], Any]] = {
        "torch.add": lambda: torch.add(tensor, tensor),
        "smemkit.add": lambda: smemkit.add(tensor, tensor),
        "smemkit.matmul": lambda: smemkit.matmul(tensor, tensor),
        "smemkit.transpose": lambda: smemkit.transpose(tensor),
        "smemkit.scan": lambda: smemkit.scan(tensor),
        "smemkit.reduce": lambda: smemkit.reduce(tensor),
        "smemkit.moving_average": lambda: smemkit.moving_average(tensor, 3),
        "smemkit.stencil": lambda: smemkit.stencil(tensor, weights),
    }
    yield "a 4x4 tensor", _race(calls, 500, 7)
    calls = {
        "cupy.add": lambda: cupy.add(array, array),
        "smemkit.add": lambda: smemkit.add(array, array),
    }
    yield "a 4x4 CuPy array", _race(calls, 500, 7)


def large_calls(native_benchmark: Path) -> Iterator[Row]:
    chosen = {}
    for case in cases():
        if case.op not in chosen and (case.op != "matmul" or case.name == LARGE_MATMUL):
            chosen[case.op] = case
    names = "|".join(f"{case.op} {case.name}".replace("+", r"\+") for case in chosen.values())
    with tempfile.NamedTemporaryFile() as file:
        command = [str(native_benchmark), "--filter", f"^({names})$", "--json", file.name]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        rows = json.loads(Path(file.name).read_bytes())["rows"]
    native = {row["group"]: row["timings"][0]["ms"] for row in rows}
    for op, case in chosen.items():
        tensors = case.inputs()
        calls = {
            "on PyTorch": partial(case.ours, *tensors),
            "on CuPy": partial(case.ours, *map(cupy.from_dlpack, tensors)),
        }
        yield f"{op} {case.name}", {"C++": native[op], **_race(calls, 40, 3)}


def streamed_average() -> Iterator[Row]:
    on_gpu = torch.rand(LINE, device="cuda")
    expected = smemkit.moving_average(on_gpu, WINDOW)
    pinned, pinned_out = (torch.zeros(LINE, pin_memory=True) for _ in range(2))
    pinned.copy_(on_gpu)
    plain, plain_out = pinned.numpy().copy(), np.zeros(LINE, "f4")
    average = partial(smemkit.moving_average, window=WINDOW, device="cuda")
    for result in (average(pinned, out=pinned_out), average(plain, out=plain_out)):
        if not torch.allclose(torch.as_tensor(result).cuda(), expected, rtol=1e-5, atol=0):
            raise ArithmeticError("a streamed moving average differs from the whole one")

    up, down = torch.cuda.Stream(), torch.cuda.Stream()

    def copy_both_ways() -> None:
        with torch.cuda.stream(up):
            on_gpu.copy_(pinned, non_blocking=True)
        with torch.cuda.stream(down):
            pinned_out.copy_(expected, non_blocking=True)

    calls = {
        "pinned copies": copy_both_ways,
        "pinned arrays": lambda: average(pinned, out=pinned_out),
        "NumPy arrays": lambda: average(plain, out=plain_out),
        "NumPy arrays, new result": lambda: average(plain),
    }
    yield f"streamed moving average of {LINE[0]} float32, window {WINDOW}", _race(calls, 1, 5)
