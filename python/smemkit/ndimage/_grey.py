"""Grey morphology."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from smemkit._ops import Ints
from smemkit.ndimage._errors import public
from smemkit.ndimage._filtering import Filtering, is_array
from smemkit.ndimage._rank import Window, rank_pass, ranked, window_of
from smemkit.ndimage._relay import Filter, combined, in_sequence


def _eroded(job: Filtering, window: Window) -> Any:
    lowered = window if window.heights is None else replace(window, heights=-window.heights)
    return job.deliver(lambda: ranked(job, lowered, "min"))


def _dilated(job: Filtering, window: Window) -> Any:
    return job.deliver(lambda: ranked(job, window.reversed(), "max"))


def _box_passes(job: Filtering, steps: Any, window: Window) -> list[Filter]:
    """The steps as ops, if those might each take a spare array."""
    has_axes = window.is_plain_box and len(window.axes) > 1
    if not (has_axes and job.dtype == job.input_dtype and job.saves_memory):
        return []
    return [
        rank_pass(window, "min") if step is _eroded else rank_pass(window.reversed(), "max")
        for step in steps
    ]


def _in_turn(job: Filtering, steps: Any, window: Window, output: Any) -> Any:
    """The first of two steps keeps the input's type. SciPy adds heights to bools as to bytes."""
    if passes := _box_passes(job, steps, window):
        last = Filtering(job.input, output)
        return last.deliver(lambda: in_sequence(last, passes))
    is_raised_bool = job.input_dtype == "bool" and window.heights is not None
    between = steps[0](Filtering(job.input, "uint8" if is_raised_bool else None), window)
    return steps[1](Filtering(between, job.dtype if output is None else output), window)


def _spare_output(job: Filtering) -> Any:
    """An `output` for a step after which the input is read again."""
    target = job.target(job.dtype)
    return job.dtype if target is None else target


def _minus(job: Filtering) -> str:
    return "logical_xor" if job.dtype == "bool" else "subtract"


def _difference(job: Filtering, first: Any, second: Any, spare: Any) -> Any:
    first, second = (job.library.astype(array, job.dtype) for array in (first, second))
    return job.deliver(lambda: job.library.arithmetic(_minus(job), first, second, spare))


@public
def grey_erosion(
    input: Any,
    size: Ints | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.grey_erosion`: the minimum of each window less `structure`.

    >>> from smemkit import ndimage
    >>> ndimage.grey_erosion([2, 2, 9, 2, 0, 2], 3)
    array([2, 2, 2, 0, 0, 0])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes, structure)
    return _eroded(job, window)


@public
def grey_dilation(
    input: Any,
    size: Ints | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.grey_dilation`: the maximum of each reversed window plus `structure`.

    >>> from smemkit import ndimage
    >>> ndimage.grey_dilation([2, 2, 9, 2, 0, 2], 3)
    array([2, 9, 9, 9, 2, 2])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes, structure)
    return _dilated(job, window)


@public
def grey_opening(
    input: Any,
    size: Ints | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.grey_opening`: an erosion and then a dilation, which removes small peaks.

    >>> from smemkit import ndimage
    >>> ndimage.grey_opening([2, 2, 9, 2, 0, 2], 3)
    array([2, 2, 2, 2, 0, 0])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes, structure)
    return _in_turn(job, (_eroded, _dilated), window, output)


@public
def grey_closing(
    input: Any,
    size: Ints | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.grey_closing`: a dilation and then an erosion, which fills small pits.

    >>> from smemkit import ndimage
    >>> ndimage.grey_closing([2, 2, 9, 2, 0, 2], 3)
    array([2, 2, 9, 2, 2, 2])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes, structure)
    return _in_turn(job, (_dilated, _eroded), window, output)


@public
def white_tophat(
    input: Any,
    size: Ints | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.white_tophat`: the input less its opening, which leaves small peaks.

    >>> from smemkit import ndimage
    >>> ndimage.white_tophat([2, 2, 9, 2, 0, 2], 3)
    array([0, 0, 7, 0, 0, 2])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes, structure)
    opened = _in_turn(job, (_eroded, _dilated), window, _spare_output(job))
    return _difference(job, job.input, opened, opened)


@public
def black_tophat(
    input: Any,
    size: Ints | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.black_tophat`: the closing less the input, which leaves small pits.

    >>> from smemkit import ndimage
    >>> ndimage.black_tophat([2, 2, 9, 2, 0, 2], 3)
    array([0, 0, 0, 0, 2, 0])
    """
    job = Filtering(input, output, cval)
    window = window_of(job, size, footprint, mode, origin, axes, structure)
    closed = _in_turn(job, (_dilated, _eroded), window, _spare_output(job))
    return _difference(job, closed, job.input, closed)


@public
def morphological_gradient(
    input: Any,
    size: Ints | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.morphological_gradient`: the dilation less the erosion.

    >>> from smemkit import ndimage
    >>> ndimage.morphological_gradient([2, 2, 9, 2, 0, 2], 3)
    array([0, 7, 7, 9, 2, 2])
    """
    # SciPy ignores a type given as `output`.
    job = Filtering(input, output if is_array(output) else None, cval)
    window = window_of(job, size, footprint, mode, origin, axes, structure)
    if passes := _box_passes(job, (_dilated, _eroded), window):

        def subtract(total: Any, part: Any) -> None:
            if total is not None:
                job.library.arithmetic(_minus(job), total, part, total)

        return job.deliver(lambda: combined(job, passes, subtract))
    dilated = _dilated(Filtering(job.input, None), window)
    eroded = _eroded(Filtering(job.input, _spare_output(job)), window)
    return _difference(job, dilated, eroded, eroded)
