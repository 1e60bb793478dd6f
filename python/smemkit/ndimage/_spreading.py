"""Repeats a binary erosion or dilation, within a mask or until nothing changes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from smemkit import _core
from smemkit._call import call
from smemkit._filters import rank_filter
from smemkit._libraries import DASK, STAND_INS, is_traced
from smemkit.ndimage._arguments import reversed_origins
from smemkit.ndimage._filtering import Filtering
from smemkit.ndimage._relay import Filter, Relay, in_slabs, two_arrays

# Up to so many steps, it is quicker to take them all than to look for changes.
_FEW_STEPS = 32
# A rank filter takes a larger box sooner than the host's bits do, one axis after another.
_LARGEST_BOX_IN_BITS = 256


class _Bits:
    """The bools so far. Each step makes a new array."""

    def __init__(self, job: Filtering, mask: Any) -> None:
        self.latest = job.library.astype(job.input, "bool")
        self._mask = mask

    def take(self, step: Filter, count: int) -> None:
        if self._mask is None:
            self.latest = step(self.latest, steps=count)
            return
        for _ in range(count):
            self.latest = self.latest ^ ((step(self.latest) ^ self.latest) & self._mask)

    def take_changes(self, step: Filter) -> bool:
        """Takes one step, and tells whether it has changed anything."""
        before = self.latest
        self.take(step, 1)
        return self.differs_from(before)

    def differs_from(self, bits: Any) -> bool:
        return bool((self.latest ^ bits).any())

    def result(self) -> Any:
        return self.latest


class _BitsInPlace:
    """The same, in the result and one spare array."""

    def __init__(self, job: Filtering, mask: Any, is_updated: bool) -> None:
        self._job, self._mask = job, mask
        self._takes_no_spare: Filter | None = None
        spare, self._result = two_arrays(job, "bool", mask)
        self._relay = Relay(job, job.input, spare, self._result)
        if is_updated or job.input_dtype != "bool":
            self._relay.copy()

    @property
    def latest(self) -> Any:
        return self._relay.latest

    def take(self, step: Filter, count: int) -> None:
        if self._mask is None:
            self._relay.run(partial(step, steps=count))
            return
        for _ in range(count):
            for stepped, bits, mask in self._stepped(step):
                self._job.library.copy_where(mask, stepped, bits)

    def _stepped(self, step: Filter) -> Iterator[tuple[Any, Any, Any]]:
        """Yields slabs of the bools after a step and before it, and of the mask."""
        bits, free, mask = self.latest, self._relay.free, self._mask
        is_box = step.keywords["footprint"] is None
        if step is self._takes_no_spare or not (is_box and self._job.saves_memory):
            yield step(bits, out=free), bits, mask
            return
        for slab, stepped in in_slabs(self._job, step, bits, free):
            self._takes_no_spare = step if slab is ... else None
            yield stepped, bits[slab], None if mask is None else mask[slab]

    def take_changes(self, step: Filter) -> bool:
        has_changed = False
        for changes, bits, mask in self._stepped(step):
            changes ^= bits
            if mask is not None:
                changes &= mask
            bits ^= changes
            has_changed = has_changed or bool(changes.any())
        return has_changed

    def differs_from(self, bits: Any) -> bool:
        library, free = self._job.library, self._relay.free
        return bool(library.arithmetic("logical_xor", self.latest, bits, free).any())

    def result(self) -> Any:
        return self._relay.end_in(self._result)


@dataclass(frozen=True)
class Spreading:
    """Erodes or dilates, once for each of `dilations`. The origins are those of an erosion."""

    dilations: tuple[bool, ...]
    footprint: Any
    axes: list[int]
    origins: list[int]
    border: bool
    steps: int
    """Fewer than 1 means until nothing changes."""

    def run(self, job: Filtering, mask: Any) -> Any:
        """For `job.deliver`. Only elements where `mask` is not zero may change."""
        is_counted = mask is None and self.steps >= 1
        is_large_box = self.footprint.size > _LARGEST_BOX_IN_BITS and self.footprint.all()
        if self.axes and job.is_on_host and not (is_counted and is_large_box):
            return self._in_bits(job, mask)
        mask = None if mask is None else job.library.astype(mask, "bool")
        if not self.axes or not self.footprint.any():
            return self._trivially(job.library.astype(job.input, "bool"), mask)
        is_hidden = is_traced((job.input, mask))
        if is_hidden and self.steps < 1:
            raise ValueError(f"iterations is {self.steps}; expected 1 or more for a traced input")
        is_plain_box = mask is None and self.footprint.all()
        looks = self.steps < 1 or (
            self.steps > _FEW_STEPS and not (is_plain_box or is_hidden) and self._holds_centre()
        )
        if job.library is DASK and (self.steps < 1 or (looks and mask is not None)):
            return self._lazily(job.library.astype(job.input, "bool"), mask)
        looks = looks and job.library is not DASK
        is_updated = looks or mask is not None
        is_one_op = not is_updated and len(self.dilations) == 1 and job.input_dtype == "bool"
        if is_one_op:
            return self._step(*self.dilations)(job.input, steps=self.steps, out=job.target("bool"))
        bits = _BitsInPlace(job, mask, is_updated) if job.is_in_memory else _Bits(job, mask)
        for step in map(self._step, self.dilations):
            if not looks:
                bits.take(step, self.steps)
            elif self._holds_centre():
                self._until_still(bits, step)
            else:
                self._unless_cyclic(job, bits, step)
        return bits.result()

    def _in_bits(self, job: Filtering, mask: Any) -> Any:
        footprint = self.footprint
        placement = tuple(self.axes), tuple(self.origins)
        op = _core.spread(
            footprint.shape,
            footprint.tobytes(),
            *placement,
            self.dilations,
            self.steps,
            self.border,
        )
        inputs = (job.input,) if mask is None else (job.input, mask)
        out = job.target("bool")
        if out is not None and mask is not None:
            out = job.target("bool", mask)
        if job.library is STAND_INS:
            return STAND_INS.plain.run(op, inputs, None, out)
        return call(op, job.library, inputs, ("a", "mask"), out, None, None, None)

    def _trivially(self, bits: Any, mask: Any) -> Any:
        """A footprint of no axes holds just its centre, or like any other it may be empty."""
        if self.footprint.any():
            return bits
        if self.dilations[-1]:
            return bits & (False if mask is None else ~mask)
        return bits | (True if mask is None else mask)

    def _step(self, dilates: bool) -> Filter:
        shape = self.footprint.shape
        footprint = np.flip(self.footprint) if dilates else self.footprint
        return partial(
            rank_filter,
            size=list(shape),
            op="max" if dilates else "min",
            axis=self.axes,
            footprint=None if footprint.all() else footprint,
            origin=reversed_origins(self.origins, shape) if dilates else self.origins,
            mode="constant",
            cval=float(self.border),
        )

    def _holds_centre(self) -> bool:
        centre = np.array(self.footprint.shape) // 2 + self.origins
        return bool(self.footprint[tuple(centre)])

    def _of_chunk(self, bits: Any, mask: Any) -> Any:
        return self.run(Filtering(bits, None), mask)

    def _lazily(self, bits: Any, mask: Any) -> Any:
        """A change may travel any distance, so one task takes the whole of each filtered axis."""
        whole = bits.rechunk(dict.fromkeys(self.axes, -1))
        if mask is not None:
            import dask.array

            da: Any = dask.array
            mask = da.asarray(mask).rechunk(whole.chunks)
        result = whole.map_blocks(self._of_chunk, mask, dtype=bool, meta=bits._meta)
        return result.rechunk(bits.chunks)

    def _until_still(self, bits: _Bits | _BitsInPlace, step: Filter) -> None:
        steps = self.steps if self.steps >= 1 else math.inf
        between_looks = 1
        while steps > 0 and bits.take_changes(step):
            more = int(min(between_looks, steps - 1))
            if more > 0:
                bits.take(step, more)
            steps -= more + 1
            between_looks = min(2 * between_looks, _FEW_STEPS)

    def _unless_cyclic(self, job: Filtering, bits: _Bits | _BitsInPlace, step: Filter) -> None:
        """A state is kept at each power of two of steps, so any cycle comes back to one."""
        kept, steps = job.library.copy(bits.latest), 0
        while bits.take_changes(step):
            if not bits.differs_from(kept):
                raise ValueError(
                    "iterations is under 1, but the result never stops changing; "
                    "expected a count, or a structure that holds its centre"
                )
            steps += 1
            if steps & (steps - 1) == 0:
                del kept  # Its memory serves the next.
                kept = job.library.copy(bits.latest)
