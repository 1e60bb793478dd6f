"""Binary morphology."""

from functools import cache
from typing import Any

import numpy as np

from smemkit._arguments import kind_of
from smemkit._call import on_host
from smemkit._libraries import NUMPY, find_library, is_traced
from smemkit._ops import Ints
from smemkit.ndimage._arguments import (
    axes_of,
    in_input_order,
    integer,
    origins_of,
    require_axes,
    require_origins,
)
from smemkit.ndimage._errors import public
from smemkit.ndimage._filtering import Filtering, as_array, is_array, is_plain
from smemkit.ndimage._spreading import Spreading


@cache
def _cross(ndim: int) -> Any:
    return np.abs(np.indices((3,) * ndim) - 1).sum(0) <= 1


def _mask_of(job: Filtering, mask: Any) -> Any:
    if mask is None:
        return None
    mask = as_array(mask)
    if tuple(mask.shape) != tuple(job.input.shape):
        raise ValueError(f"mask has shape {mask.shape}; expected {job.input.shape}")
    library = find_library(mask) or NUMPY
    if library is job.library and is_plain(library.dtype_name(mask.dtype)) and not is_traced(mask):
        return mask
    if library is NUMPY:
        return job.library.beside(job.input, mask != 0)
    if library is not job.library:
        raise TypeError(f"mask is {kind_of(mask)}; expected NumPy's or the input's library")
    return job.library.astype(mask, "bool")


def _morph(
    dilations: tuple[bool, ...],
    input: Any,
    structure: Any,
    iterations: Any,
    mask: Any,
    output: Any,
    border_value: Any,
    origin: Any,
    axes: Any,
) -> Any:
    """Erodes or dilates, once for each of `dilations`."""
    # SciPy ignores a type given as `output`.
    job = Filtering(input, output if is_array(output) else "bool")
    job.require_real()
    steps = integer("iterations", iterations)
    along = axes_of(axes, job.ndim)
    structure = on_host(_cross(len(along)) if structure is None else structure).astype(bool)
    require_axes("structure", structure, len(along))
    origins = in_input_order(origins_of(origin, len(along)), along, job.ndim)
    require_origins(origins, structure.shape)
    mask = _mask_of(job, mask)
    if is_traced(job.input):  # As bools, one that only requires a gradient is no longer.
        job.input, job.input_dtype = job.library.astype(job.input, "bool"), "bool"
    spreading = Spreading(dilations, structure, sorted(along), origins, bool(border_value), steps)
    return job.deliver(lambda: spreading.run(job, mask))


@public
def binary_erosion(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Ints = 0,
    brute_force: bool = False,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.binary_erosion`: true where all of the structure meets true elements.

    >>> from smemkit import ndimage
    >>> ndimage.binary_erosion([0, 1, 1, 1, 0, 1, 0, 0]).astype(int)
    array([0, 0, 1, 0, 0, 0, 0, 0])
    """
    return _morph((False,), input, structure, iterations, mask, output, border_value, origin, axes)


@public
def binary_dilation(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Ints = 0,
    brute_force: bool = False,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.binary_dilation`: true where the reversed structure meets a true element.

    >>> from smemkit import ndimage
    >>> ndimage.binary_dilation([0, 1, 1, 1, 0, 1, 0, 0]).astype(int)
    array([1, 1, 1, 1, 1, 1, 1, 0])
    """
    return _morph((True,), input, structure, iterations, mask, output, border_value, origin, axes)


@public
def binary_opening(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Ints = 0,
    mask: Any = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.binary_opening`: an erosion and then a dilation, which removes specks.

    >>> from smemkit import ndimage
    >>> ndimage.binary_opening([0, 1, 1, 1, 0, 1, 0, 0]).astype(int)
    array([0, 1, 1, 1, 0, 0, 0, 0])
    """
    return _morph(
        (False, True), input, structure, iterations, mask, output, border_value, origin, axes
    )


@public
def binary_closing(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Ints = 0,
    mask: Any = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Ints | None = None,
) -> Any:
    """`scipy.ndimage.binary_closing`: a dilation and then an erosion, which fills small holes.

    >>> from smemkit import ndimage
    >>> ndimage.binary_closing([0, 1, 1, 1, 0, 1, 0, 0]).astype(int)
    array([0, 1, 1, 1, 1, 1, 0, 0])
    """
    return _morph(
        (True, False), input, structure, iterations, mask, output, border_value, origin, axes
    )
