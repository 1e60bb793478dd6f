"""Turns CuPy's memory pools off, without adding waits that would hide races between streams."""

import atexit
from types import ModuleType
from typing import Any

from . import checker
from .capsules import Exports
from .cupy import FRAMEWORK
from .patching import Function

_MAX_HELD_BYTES = 1 << 30


class _HeldBuffers:
    """Pinned memory lives on here, since freeing it waits for the device."""

    def __init__(self) -> None:
        self._buffers: list[Any] = []
        self._bytes = 0
        atexit.register(self._release)

    def add(self, buffer: Any, size: int) -> None:
        if self._bytes > _MAX_HELD_BYTES:
            self._release()
        self._buffers.append(buffer)
        self._bytes += size

    def _release(self) -> None:
        if self._buffers and checker.library.cudaDeviceSynchronize() == 0:
            self._buffers, self._bytes = [], 0


_held = _HeldBuffers()


def stop_polling(pinned_memory: ModuleType) -> None:
    """CuPy polls an event to learn when a copy's source may go. A poll that succeeds is a wait."""

    def hold(event: Any, source: Any) -> None:
        _held.add(source, getattr(source, "nbytes", 0))

    if FRAMEWORK.has(pinned_memory, "_add_to_watch_list"):
        Exports(FRAMEWORK, pinned_memory).replace("_add_to_watch_list", hold)


def turn_off(cuda: ModuleType) -> None:
    """Each request to any pool, the default ones included, gets an allocation of its own."""

    def on_device(allocator: Function, size: int) -> Any:
        try:
            return allocator(size)
        except cuda.runtime.CUDARuntimeError as error:
            if error.status != 2:  # cudaErrorMemoryAllocation
                raise
            raise cuda.memory.OutOfMemoryError(size, 0) from None

    def pinned(allocator: Function, size: int) -> Any:
        _held.add(buffer := allocator(size), size)
        return buffer

    pools = (cuda.memory, "MemoryPool", on_device), (cuda.pinned_memory, "PinnedMemoryPool", pinned)
    for module, name, allocate in pools:
        pool = _without_pooling(getattr(module, name), module._malloc, allocate)
        FRAMEWORK.set(module, name, pool)
        FRAMEWORK.set(cuda, name, pool)
    checker.frees_do_not_wait()


def _without_pooling(pool: Any, default: Function, allocate: Function) -> type:
    allocators: dict[int, Function] = {}

    def initialize(self: Any, allocator: Function | None = None) -> None:
        allocators[id(self)] = allocator or default
        pool.__init__(self, allocators[id(self)])

    def malloc(self: Any, size: int) -> Any:
        return allocate(allocators[id(self)], size)

    members = {"__init__": initialize, "malloc": malloc, "__slots__": ()}
    # The Cython modules that import the class check its size, and take its table of methods.
    same = {name: getattr(pool, name) for name in ("__module__", "__pyx_vtable__")}
    return type(pool.__name__, (pool,), members | same)
