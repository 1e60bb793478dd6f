"""Runs an op on arrays that are in memory."""

from typing import Any

import numpy as np

from smemkit._arguments import HOST, device_index, device_name, size_in_bytes
from smemkit._bools import with_plain_bools
from smemkit._core import Op, Operand
from smemkit._libraries import NUMPY, Jax, Library, find_library, library_of
from smemkit._mapped import require_apart_in_files


def borrow(op: Op, name: str, library: Library, array: Any) -> Operand:
    try:
        return library.borrow(array)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        cause = str(error).removeprefix("View: ").partition("\n")[0]
        raise kind(f"{op.name}: cannot use {name}: {cause}") from None


def _borrow_beside(op: Op, name: str, array: Any, library: Library, first: Operand) -> Operand:
    """Borrows an array that must be of the first one's library, and on its device."""
    own = library_of(op.name, name, array) if find_library(array) is not library else library
    if own is not library:
        raise TypeError(
            f"{op.name}: a is an array of {library.name} and {name} is one of {own.name}; "
            "expected one library"
        )
    operand = borrow(op, name, library, array)
    if operand.device != first.device:
        raise ValueError(
            f"{op.name}: a is on {device_name(first.device)} and {name} is on "
            f"{device_name(operand.device)}; expected one device"
        )
    return operand


def as_weights(function: str, weights: Any) -> Any:
    """An array as it is, and nested lists as a NumPy array."""
    if find_library(weights) is not None:
        return weights
    try:
        return np.asarray(weights)
    except ValueError as error:
        raise ValueError(f"{function}: weights is not an array: {error}") from None


def call(
    op: Op,
    library: Library,
    inputs: tuple[Any, ...],
    out: Any,
    device: Any,
    memory_limit: Any,
    weights: Any = None,
) -> Any:
    first = second = borrow(op, "a", library, inputs[0])
    if len(inputs) == 2:
        second = _borrow_beside(op, "b", inputs[1], library, first)
    elif weights is not None:
        weights = with_plain_bools(weights, False)
        second = borrow(op, "weights", find_library(weights) or NUMPY, weights)
        if second.device != HOST:
            second = _borrow_beside(op, "weights", weights, library, first)
            inputs = (*inputs, weights)
    shape, dtype = op.result(first, second)

    runs_in_pieces = False
    if device is not None or memory_limit is not None:
        place = device_index(op.name, device, first.device)
        limit_bytes = size_in_bytes(op.name, memory_limit)
        runs_in_pieces = place != first.device or limit_bytes is not None
        if runs_in_pieces and first.device != HOST:
            raise ValueError(
                f"{op.name}: memory_limit is for host arrays, but a is on "
                f"{device_name(first.device)}"
            )

    if out is None:
        result = library.empty(inputs[0], shape, dtype)
        target = library.borrow_new(result)
    elif isinstance(library, Jax) or isinstance(out, np.generic):
        raise TypeError(f"{op.name}: out cannot be given: JAX arrays and scalars are immutable")
    else:
        target = _borrow_beside(op, "out", out, library, first)
        if library is NUMPY:
            named = dict(zip("ab", inputs, strict=False), weights=weights)
            require_apart_in_files(op.name, named, out)

    if library is NUMPY and first.dtype == "bool" and op.name != "transpose":
        plain = [NUMPY.borrow(with_plain_bools(x, runs_in_pieces)) for x in inputs]
        first, second = plain[0], plain[-1] if weights is None else second

    if runs_in_pieces:
        op.run_in_pieces(first, second, target, place, limit_bytes)
    else:
        op.run(first, second, target)
    if out is None:
        return library.finish(result, inputs, (first, second, target))
    library.finish_in_place(out, inputs, (first, second, target))
    return out
