"""The jobs, each as smemkit, PyTorch and CuPy would be asked to do it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import cupy
import numpy as np
import smemkit
import torch
from cupyx.scipy import ndimage
from torch.nn import functional

Shape = tuple[int, ...]
Function = Callable[..., Any]

LINE = (1 << 28,)
SQUARE = (16384, 16384)
CUBE = (512, 512, 512)


@dataclass(frozen=True)
class Case:
    """`op` and `name` are those of the same job in smemkit-bench."""

    op: str
    name: str
    dtype: str
    shapes: Sequence[Shape]
    ours: Function
    on_torch: Function
    on_cupy: Function | None
    tolerance: float = 1e-3
    """How far a peer's result may be from ours, as a share of the largest element."""
    border: int = 0
    """PyTorch's filters pad with zeros, so this many elements at each edge are not compared."""

    def inputs(self) -> list[Any]:
        torch.manual_seed(0)
        empty = partial(torch.empty, dtype=getattr(torch, self.dtype), device="cuda")
        if self.dtype == "uint8":
            return [empty(shape).random_(256) for shape in self.shapes]
        return [empty(shape).uniform_(-1, 1) for shape in self.shapes]


def _joined(values: Sequence[int], between: str = "x") -> str:
    return between.join(map(str, values))


def _add(shape: Shape) -> Case:
    name = f"float32 {_joined(shape)} + {_joined(shape)}"
    return Case("add", name, "float32", [shape, shape], smemkit.add, torch.add, cupy.add, 0)


def _transpose(dtype: str, shape: Shape, axes: Shape = (1, 0)) -> Case:
    return Case(
        "transpose",
        f"{dtype} {_joined(shape)} to {_joined(axes, ',')}",
        dtype,
        [shape],
        lambda x: smemkit.transpose(x, axes),
        lambda x: x.permute(axes).contiguous(),
        lambda x: cupy.ascontiguousarray(x.transpose(axes)),
        tolerance=0,
    )


def _along_axis(op: str, method: str, shape: Shape, axis: int) -> Case:
    def theirs(x: Any) -> Any:
        return getattr(x, method)(axis)

    name = f"float32 {_joined(shape)} axis {axis}"
    ours = partial(getattr(smemkit, op), axis=axis)
    return Case(op, name, "float32", [shape], ours, theirs, theirs)


def _moving_average(shape: Shape, width: int) -> Case:
    window = (width,) * len(shape)
    pool = getattr(functional, f"avg_pool{len(shape)}d")
    return Case(
        "moving-average",
        f"float32 {_joined(shape)} window {_joined(window)} axis {_joined(range(len(shape)), ',')}",
        "float32",
        [shape],
        lambda x: smemkit.moving_average(x, window),
        lambda x: pool(x[None, None], width, 1, width // 2)[0, 0],
        lambda x: ndimage.uniform_filter(x, width),
        border=width // 2,
    )


def _stencil(shape: Shape, name: str, weights: Any) -> Case:
    weights = weights.astype(np.float32)
    on_gpu = torch.from_numpy(weights).cuda()
    for_cupy = cupy.from_dlpack(on_gpu)
    convolve, border = getattr(functional, f"conv{len(shape)}d"), len(weights) // 2
    return Case(
        "stencil",
        f"float32 {_joined(shape)} {name}",
        "float32",
        [shape],
        lambda x: smemkit.stencil(x, weights),
        lambda x: convolve(x[None, None], on_gpu[None, None], padding=border)[0, 0],
        lambda x: ndimage.correlate(x, for_cupy),
        border=border,
    )


def _star(rank: int) -> Any:
    distances = np.abs(np.indices((3,) * rank) - 1).sum(0)
    return np.select([distances == 0, distances == 1], [1 - rank / 4, 1 / 8])


def _matmul(arithmetic: str, batch: int, m: int, n: int, k: int) -> Case:
    is_tf32 = arithmetic == "tf32"

    def on_torch(a: Any, b: Any) -> Any:
        torch.backends.cuda.matmul.allow_tf32 = is_tf32
        return a @ b

    leading = (batch,) if batch > 1 else ()
    return Case(
        "matmul",
        f"{arithmetic} {f'{batch} of ' if leading else ''}{m}x{n}x{k}",
        "float32" if is_tf32 else arithmetic,
        [(*leading, m, k), (*leading, k, n)],
        lambda a, b: smemkit.matmul(a, b, "tf32" if is_tf32 else "full"),
        on_torch,
        None if arithmetic in ("tf32", "bfloat16") else cupy.matmul,
        tolerance=1e-3 if arithmetic in ("float32", "float64") else 2e-2,
    )


def cases() -> Iterator[Case]:
    torch.backends.cudnn.allow_tf32 = False
    yield _add(LINE)

    for dtype, shape in [
        ("float32", SQUARE),
        ("float32", (16381, 16383)),
        ("float16", SQUARE),
        ("uint8", (32768, 32768)),
        ("float64", (8192, 8192)),
        ("float32", (1 << 26, 3)),
    ]:
        yield _transpose(dtype, shape)
    yield _transpose("float16", (256, 64, 112, 112), (0, 2, 3, 1))
    yield _transpose("uint8", (128, 1080, 1920, 3), (0, 3, 1, 2))
    yield _transpose("float32", CUBE, (2, 1, 0))

    wide, tall = (16, 1 << 24), (1 << 22, 64)
    lines = [(LINE, 0), (SQUARE, 1), (SQUARE, 0), (wide, 1), (tall, 0), (tall, 1)]
    for op, method in (("scan", "cumsum"), ("reduce", "sum")):
        yield from (_along_axis(op, method, *line) for line in lines)

    yield from (_moving_average(LINE, width) for width in (3, 31, 255, 4095))
    yield from (_moving_average(SQUARE, width) for width in (3, 31))

    for side in (3, 5, 9):
        weights = np.random.default_rng(side).uniform(0.1, 1, (side, side))
        yield _stencil(SQUARE, f"dense {side}x{side} axis 0,1", weights)
    yield _stencil(SQUARE, "5-point", _star(2))
    yield _stencil(CUBE, "7-point", _star(3))

    for arithmetic in ("float32", "tf32", "float64", "bfloat16", "float16"):
        yield from (_matmul(arithmetic, 1, side, side, side) for side in (1024, 4096, 8192))
        yield _matmul(arithmetic, 1, 4095, 4097, 4093)
        yield _matmul(arithmetic, 1, 128, 128, 262144)
        yield _matmul(arithmetic, 65536, 16, 16, 16)
        yield _matmul(arithmetic, 1024, 128, 128, 128)
