"""Keeps PyTorch's pool of pinned memory from hiding races between streams.

Once a buffer that a queued copy has used is freed, the pool polls for the end of that copy. A poll
that succeeds is a wait of the host, on which no program can rely. So such buffers live on here.
"""

import ctypes

import torch

_MAX_HELD_BYTES = 1 << 30
_LEAST_COUNTED_BYTES = _MAX_HELD_BYTES // 4096  # Each buffer also takes a mapping of the process.

_held: dict[int, torch.UntypedStorage] = {}
_held_bytes = 0
# Never destroyed: freeing calls CUDA, which fails after a trap and in a forked process.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_held))


def hold(tensor: torch.Tensor) -> None:
    """For either side of a copy that does not block."""
    global _held_bytes
    if not tensor.is_pinned():
        return
    storage = tensor.untyped_storage()
    if storage._cdata in _held:
        return
    if _held_bytes >= _MAX_HELD_BYTES:
        _held.clear()
        _held_bytes = 0
    _held[storage._cdata] = storage
    _held_bytes += max(storage.nbytes(), _LEAST_COUNTED_BYTES)
