"""What the shared rules need from PyTorch and from JAX."""

from abc import ABC, abstractmethod
from typing import Any

from smemkit._operators.calls import Call, Shape


class Framework(ABC):
    xp: Any
    """`torch` or `jax.numpy`, for the functions that have one name and meaning in both."""
    moveaxis: Any

    @abstractmethod
    def apply(self, call: Call, *arrays: Any) -> Any:
        """One of our ops, which can be differentiated and batched in turn."""

    @abstractmethod
    def astype(self, array: Any, dtype: Any) -> Any: ...

    @abstractmethod
    def add_at(self, array: Any, index: tuple[Any, ...], values: Any) -> Any:
        """The array, with `values` added to a slice. It may be changed in place."""

    @abstractmethod
    def copy(self, array: Any) -> Any: ...

    def apply_to_number(self, call: Call, a: Any, b: Any, *initial: Any) -> Any:
        """A recurrence whose `a` is a traced number, and so has no say in the result's type."""
        plain = call.replace(a=0.0, initial=0.0, axis=-1)
        _, name = plain.result([(1,)], [str(b.dtype).removeprefix("torch.")])
        return self.astype(self.apply(call, a, b, *initial), getattr(self.xp, name))

    def widened(self, array: Any) -> Any:
        """Halves as float32, in which the kernels work too."""
        return self.astype(array, self.xp.promote_types(array.dtype, self.xp.float32))

    def filled(self, like: Any, axis: int, length: Any, value: float) -> Any:
        """An array like another, but for its length along one axis."""
        edge = self.xp.full_like(like[along(axis, 0, 1)], value)
        return self.xp.broadcast_to(edge, resized(like.shape, axis, length))

    def padded(self, array: Any, axis: int, before: Any, after: Any) -> Any:
        """With zeros."""
        zeros = (self.filled(array, axis, length, 0) for length in (before, after))
        return self.xp.concatenate([next(zeros), array, next(zeros)], axis)

    def delayed(self, array: Any, axis: int, reverse: bool, start: Any, factors: Any = None) -> Any:
        """Each element's predecessor along an axis, or `start` for the first, times `factors`."""
        if isinstance(start, float):
            start = self.filled(array, axis, 1, start)
        rest = array[along(axis, 1, None) if reverse else along(axis, 0, -1)]
        earlier = self.xp.concatenate([rest, start] if reverse else [start, rest], axis)
        return earlier if factors is None else factors * earlier

    def reduce(self, array: Any, axes: Any, op: str = "sum", *, skip_nan: bool = False) -> Any:
        """Keeps the axes."""
        options = {"op": op, "keepdims": True, "skip_nan": skip_nan, "ddof": 0, "dtype": None}
        return self.apply(Call("reduce", axes=tuple(axes), **options), array)

    def scan(
        self,
        array: Any,
        axis: int,
        op: str = "sum",
        *,
        exclusive: bool = False,
        reverse: bool = False,
    ) -> Any:
        options = {"exclusive": exclusive, "reverse": reverse, "skip_nan": False, "dtype": None}
        return self.apply(Call("scan", axis=axis, op=op, **options), array)

    def recurrence(self, a: Any, b: Any, axis: int, *, reverse: bool = False) -> Any:
        factor = a if isinstance(a, float) else None
        call = Call("recurrence", a=factor, initial=0.0, axis=axis, reverse=reverse)
        return self.apply(call, a, b) if factor is None else self.apply(call, b)

    def summed_to(self, array: Any, shape: Shape) -> Any:
        """Undoes the broadcasting of an array of `shape`."""
        axes = [
            k
            for k in range(-array.ndim, 0)
            if k < -len(shape) or (shape[k] == 1 and array.shape[k] != 1)
        ]
        return self.reduce(array, axes).reshape(shape) if axes else array


def has_lone_factor(call: Call, first: Any) -> bool:
    """Whether it is a recurrence whose `a` is an array with no axes."""
    return call.name == "recurrence" and call.a is None and first.ndim == 0


def along(axis: int, start: Any, stop: Any) -> tuple[Any, ...]:
    """The index of a slice along an axis that counts from the end."""
    return (..., slice(start, stop), *[slice(None)] * (-1 - axis))


def resized(shape: Shape, axis: int, length: Any) -> Shape:
    sizes = list(shape)
    sizes[axis] = length
    return tuple(sizes)
