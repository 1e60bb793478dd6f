"""Keeps arrays alive until the GPU has finished with them."""

import threading
import time
from typing import NamedTuple

from smemkit._core import Fence, Operand

_POLL_SECONDS = 0.005
# A loop could otherwise run far ahead of the GPU and hold every array that it makes. The calls
# that are always let through keep the GPU busy while the host waits.
_MOST_BYTES = 1 << 30
_CALLS_LET_THROUGH = 3


class _Call(NamedTuple):
    fence: Fence
    operands: tuple[Operand, ...]
    nbytes: int


class _PendingCalls:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: dict[Fence, _Call] = {}
        self._nbytes = 0
        self._is_watched = False

    def add(self, call: _Call) -> None:
        with self._lock:
            self._calls[call.fence] = call
            self._nbytes += call.nbytes
            is_far_ahead = self._nbytes > _MOST_BYTES and len(self._calls) > _CALLS_LET_THROUGH
            oldest = next(iter(self._calls)) if is_far_ahead else None
            if not self._is_watched:
                threading.Thread(target=self._watch, name="smemkit", daemon=True).start()
                self._is_watched = True
        if oldest is not None:
            oldest.wait()
            self._release_finished()

    def _release_finished(self) -> None:
        with self._lock:
            fences = [fence for fence in self._calls if fence.is_reached()]
            finished = [self._calls.pop(fence) for fence in fences]
            self._nbytes -= sum(call.nbytes for call in finished)

    def _watch(self) -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            self._release_finished()
            with self._lock:
                if not self._calls:
                    self._is_watched = False
                    return


_PENDING = _PendingCalls()


def keep_until_done(*operands: Operand) -> Fence:
    """Holds the operands until the work that is now on the first one's stream is done."""
    fence = Fence(operands[0].device, operands[0].stream)
    _PENDING.add(_Call(fence, operands, sum(operand.nbytes for operand in set(operands))))
    return fence
