"""Runs several filters with no more memory than their result and one array like it.

An op may take a spare array of its own, to filter one axis after another or to take many steps.
Here it is refused one. Its axes or steps then run apart, between the two arrays that there are.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from smemkit._call import call
from smemkit._libraries import Library
from smemkit._recipes import Placeholder
from smemkit.ndimage._filtering import Filtering

Filter = partial[Any]
"""An op that lacks only its input and `out`. If it is separable, it has lists with an entry for
each axis, and no footprint."""

_MOST_FUSED_STEPS = 8
_FIRST_SLAB_SHARE = 64


def _by_axis(whole: Filter) -> list[Filter]:
    """Just the filter, unless it is separable."""
    if whole.keywords.get("footprint") is not None:
        return [whole]
    lists = {name: value for name, value in whole.keywords.items() if isinstance(value, list)}
    sizes = lists.get("size", [2] * len(lists["axis"]))
    return [
        partial(whole, **{name: values[entry : entry + 1] for name, values in lists.items()})
        for entry in [entry for entry, size in enumerate(sizes) if size > 1] or [0]
    ]


def _runs_whole(library: Library, whole: Filter, array: Any, out: Any) -> bool:
    """Runs the filter, unless it needs a spare array."""
    op, *_ = whole(Placeholder(0))
    try:
        call(op.without_spare_array(), library, (array,), ("a",), out, None, None, None)
    except MemoryError:
        return False
    return True


class Relay:
    """Each filter reads `latest`, and writes the one of two arrays that is then `free`."""

    def __init__(self, job: Filtering, array: Any, first: Any, second: Any) -> None:
        """`second` may be `array`, or overlap it."""
        self._job = job
        self.latest, self.free, self._other = array, first, second

    def _pass_on(self) -> None:
        self.latest, self.free, self._other = self.free, self._other, self.free

    def copy(self) -> None:
        """Gives `latest` the type of the two arrays, and makes it one of them."""
        self.free[...] = self.latest
        self._pass_on()

    def _step(self, part: Filter) -> None:
        part(self.latest, out=self.free)
        self._pass_on()

    def _tries(self, whole: Filter) -> bool:
        has_run = _runs_whole(self._job.library, whole, self.latest, self.free)
        if has_run:
            self._pass_on()
        return has_run

    def run(self, whole: Filter) -> None:
        parts, steps = _by_axis(whole), whole.keywords.get("steps", 1)
        if not self._job.saves_memory or len(parts) == steps == 1:
            self._step(whole)
        elif self._tries(whole):
            return
        elif len(parts) > 1:
            for part in parts:
                self._step(part)
        else:
            fused = _MOST_FUSED_STEPS
            while fused > 1:
                while steps >= fused and self._tries(partial(whole, steps=fused)):
                    steps -= fused
                fused //= 2
            for _ in range(steps):
                self._step(partial(whole, steps=1))

    def end_in(self, result: Any) -> Any:
        if self.latest is not result:
            result[...] = self.latest
        return result


def two_arrays(job: Filtering, dtype: str, kept: Any = None) -> tuple[Any, Any]:
    """A spare array, and one for the result. That is the output, unless it overlaps `kept`."""
    empty = partial(job.library.empty, job.input, tuple(job.input.shape), dtype)
    spare = empty()
    target = job.target(dtype, spare if kept is None else kept)
    return spare, empty() if target is None else target


def in_sequence(job: Filtering, filters: list[Filter]) -> Any:
    """Each filters what the one before it gave. All keep the input's type."""
    spare, result = two_arrays(job, job.input_dtype)
    relay = Relay(job, job.input, spare, result)
    for each in filters:
        relay.run(each)
    return relay.end_in(result)


def in_slabs(job: Filtering, whole: Filter, array: Any, spare: Any) -> Iterator[tuple[Any, Any]]:
    """Filters `array` within `spare`. Yields the index of each slab and its result, which the next
    one may overwrite. By then `array` has been read."""
    if _runs_whole(job.library, whole, array, spare):
        yield ..., spare
        return
    first, *rest = _by_axis(whole)
    first(array, out=spare)
    # The other axes take slabs across the first. Each fits where the earlier ones have been.
    (axis,) = first.keywords["axis"]
    leading, extent = (slice(None),) * axis, spare.shape[axis]
    start, length = 0, max(extent // _FIRST_SLAB_SHARE, 1)
    while start < extent:
        slab = (*leading, slice(start, start + length))
        part = spare[slab]
        used = spare[(*leading, slice(part.shape[axis]))]
        relay = Relay(job, part, used if start else job.library.copy(part), part)
        for each in rest:
            relay.run(each)
        yield slab, relay.latest
        start = length = start + length


def combined(job: Filtering, filters: list[Filter], join: Callable[[Any, Any], Any]) -> Any:
    """Each filters the input, and gives the result's type. `join(total, part)` updates some of the
    result so far, which is None for the first filter, and may overwrite `part`."""
    spare, total = two_arrays(job, job.dtype, job.input)
    relay = Relay(job, job.input, total, spare)
    relay.run(filters[0])
    join(None, relay.end_in(total))
    for whole in filters[1:]:
        for slab, part in in_slabs(job, whole, job.input, spare):
            join(total[slab], part)
    return total
