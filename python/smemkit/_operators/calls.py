"""An op with its options by name, in a form that a compiled program can hold."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from smemkit import _core

_BOUNDARY = ("axes", "modes", "cvals")
# The arguments of each op's function in `_core`.
FIELDS = {
    "add": (),
    "ewma": ("axis", "alpha", "span", "halflife", "adjust", "min_count"),
    "gaussian_filter": ("sigma", "order", "truncate", "radius", "dtype", *_BOUNDARY),
    "matmul": ("precision",),
    "moving_average": ("window", "dtype", "origin", *_BOUNDARY),
    "rank_filter": ("size", "op", "rank", "footprint", "heights", "steps", "origin", *_BOUNDARY),
    "recurrence": ("a", "initial", "axis", "reverse"),
    "reduce": ("axes", "op", "keepdims", "skip_nan", "ddof", "dtype"),
    "rolling": ("window", "op", "axis", "min_count", "center", "ddof"),
    "scan": ("axis", "op", "exclusive", "reverse", "skip_nan", "dtype"),
    "separable_filter": ("vectors", "dtype", "origin", *_BOUNDARY),
    "stencil": ("steps", "has_source", "dtype", "origin", *_BOUNDARY),
    "transpose": ("axes",),
}
# `_core` takes these as the bytes of an array of such a type, or as a tuple of those.
_PACKED = {"footprint": np.uint8, "heights": np.float64, "vectors": np.float64}
# Those that have one value for all of a filter's axes, or one for each.
_PER_AXIS = ("window", "sigma", "order", "radius", "size", "vectors", "origin", "modes", "cvals")

Shape = tuple[Any, ...]


def _unpacked(value: Any, dtype: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(_unpacked(each, dtype) for each in value)
    return tuple(np.frombuffer(value, dtype).tolist())


def _packed(name: str, value: Any) -> Any:
    if name == "vectors":
        return tuple(np.array(each, _PACKED[name]).tobytes() for each in value)
    return np.array(value, _PACKED[name]).tobytes() if name in _PACKED else value


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


class Call:
    """Its arrays are those of the op in `_core`. A stencil's weights are the last of them, unless
    they are the option `weights`."""

    def __init__(self, name: str, **options: Any) -> None:
        self.name = name
        self._options = options

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["_options"][name]
        except KeyError:
            raise AttributeError(name) from None

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and (self.name, self.text) == (other.name, other.text)

    @staticmethod
    def of(name: str, values: Sequence[Any]) -> "Call":
        """From the arguments of the function in `_core`."""
        options = dict(zip(FIELDS[name], values, strict=True))
        for field in options.keys() & _PACKED:
            options[field] = _unpacked(options[field], _PACKED[field])
        return Call(name, **options)

    @staticmethod
    @lru_cache(maxsize=1024)
    def from_text(name: str, text: str) -> "Call":
        return Call(name, **{field: _as_tuples(value) for field, value in json.loads(text).items()})

    @cached_property
    def text(self) -> str:
        """The options as JSON. Saved programs hold it, so fields may be added but not changed."""
        return json.dumps(self._options, separators=(",", ":"))

    @cached_property
    def bound(self) -> _core.Op:
        bind: Callable[..., _core.Op] = getattr(_core, self.name)
        return bind(*(_packed(field, self._options[field]) for field in FIELDS[self.name]))

    @cached_property
    def host_weights(self) -> Any:
        return np.array(self.weights, float) if "weights" in self._options else None

    def replace(self, **changes: Any) -> "Call":
        return Call(self.name, **(self._options | changes))

    def array_names(self) -> tuple[str, ...]:
        options = self._options
        if self.name == "recurrence":
            names = ("a", "b") if options["a"] is None else ("b",)
            return names if options["initial"] is not None else (*names, "initial")
        if self.name == "stencil":
            names = ("a", "source") if options["has_source"] else ("a",)
            return names if "weights" in options else (*names, "weights")
        return ("a", "b") if self.name in ("add", "matmul") else ("a",)

    def result(self, shapes: Sequence[Shape], dtypes: Sequence[str]) -> tuple[Shape, str]:
        """Raises for a wrong call."""
        specs = [
            _core.Spec(tuple(shape), dtype) for shape, dtype in zip(shapes, dtypes, strict=True)
        ]
        if self.host_weights is not None:
            specs.append(_core.Spec(self.host_weights.shape, "float64"))
        return self.bound.result(specs)

    def explicit(self, ranks: Sequence[int]) -> "Call":
        """The same valid call on arrays of these ranks, with no defaults. Its axes count from the
        end, and a filter has a value for each of them."""
        if self.name in ("add", "matmul"):
            return self
        if "axis" in self._options:
            rank = max(ranks[: len(ranks) - (self.array_names()[-1] == "initial")])
            return self.replace(axis=self.axis % rank - rank)
        rank = ranks[0]
        axes = tuple(axis % rank - rank for axis in self.axes or self._default_axes(ranks))
        lists = {name: self._options.get(name, ()) for name in _PER_AXIS}
        return self.replace(
            axes=axes, **{name: x * len(axes) for name, x in lists.items() if len(x) == 1}
        )

    def _default_axes(self, ranks: Sequence[int]) -> range:
        rank = ranks[0]
        if self.name in ("reduce", "transpose"):
            return range(rank)[:: 1 if self.name == "reduce" else -1]
        if self.name == "stencil":
            return range(-(ranks[-1] if self.host_weights is None else self.host_weights.ndim), 0)
        count = len(self._options[FIELDS[self.name][0]])
        has_pattern = self.name == "rank_filter" and (self.footprint or self.heights)
        is_for_all = count == 1 and self.name != "moving_average" and not has_pattern
        return range(rank) if is_for_all else range(-count, 0)


def result_shape(call: Call, shapes: Sequence[Shape], broadcast: Callable[..., Any]) -> Shape:
    """That of a valid call, whose sizes may be symbols."""
    call = call.explicit([len(shape) for shape in shapes])
    first = tuple(shapes[0])
    if call.name == "transpose":
        return tuple(first[axis] for axis in call.axes)
    if call.name == "reduce":
        sizes = enumerate(first, -len(first))
        return tuple(
            1 if k in call.axes else n for k, n in sizes if call.keepdims or k not in call.axes
        )
    if call.name == "matmul":
        second = tuple(shapes[1])
        columns = second[-1:] if len(second) > 1 else ()
        return (*broadcast(first[:-2], second[:-2]), *first[-2:-1], *columns)
    if call.name == "add" or (call.name == "recurrence" and call.a is None):
        return tuple(broadcast(first, shapes[1]))
    return first
