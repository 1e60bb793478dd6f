"""NumPy takes any byte but 0 as true, where the library requires 1."""

import os
import tempfile
from typing import Any

import numpy as np

from smemkit._mapped import mapping_of


def _bools_on_disk(shape: tuple[int, ...], count: int) -> Any:
    with tempfile.TemporaryFile() as file:
        # A full disk must be an error here, and not a signal when a page is first written.
        os.posix_fallocate(file.fileno(), 0, count)
        return np.memmap(file, bool, "r+", shape=shape or (1,)).reshape(shape)


def with_plain_bools(array: Any, spares_memory: bool) -> Any:
    """The array itself, unless it is of NumPy bools and has a byte over 1."""
    if not isinstance(array, np.ndarray) or array.dtype.kind != "b":
        return array
    once = (slice(None) if stride else slice(1) for stride in array.strides)
    stored = np.asarray(array)[(*once, ...)].view(np.uint8)
    if stored.max(initial=0) <= 1:
        return array
    if spares_memory or mapping_of(array) is not None:
        plain = _bools_on_disk(stored.shape, stored.size)
    else:
        plain = np.empty_like(stored, bool)
    return np.broadcast_to(np.not_equal(stored, 0, out=plain), array.shape)
