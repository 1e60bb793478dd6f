"""The extension module. A device is a GPU's index, or -1 for the CPU."""

from typing import Any, TypeVar

_Ints = tuple[int, ...]
_Reals = tuple[float, ...]
_Words = tuple[str, ...]
_Number = float | None
_Spec = TypeVar("_Spec", bound=Spec)

version: str

class Spec:
    def __init__(self, shape: _Ints, dtype: str, /) -> None: ...
    @property
    def shape(self) -> _Ints: ...
    @property
    def dtype(self) -> str: ...

class Operand(Spec):
    """An array that was borrowed through DLPack, and the stream on which it is ready."""

    @property
    def device(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def stream(self) -> int: ...
    def reinterpreted(self, dtype: str, is_writable: bool, /) -> Operand: ...

def from_capsule(capsule: object, stream: int, /) -> Operand: ...
def from_exchange(table: object, array: object, /) -> Operand: ...

class Fence:
    """A point in a CUDA stream, behind the work that is queued there now."""

    def __init__(self, device: int, stream: int, /) -> None: ...
    def is_reached(self) -> bool: ...
    def wait(self) -> None: ...
    def hold_back(self, stream: int, /) -> None: ...

class Op:
    """An op with its options. Its inputs are the arrays of its function, in order."""

    name: str
    works_in_place: bool
    def result(self, inputs: list[_Spec], /) -> tuple[_Ints, str]: ...
    def split(self, inputs: list[Spec], device: int, /) -> Split: ...
    def without_spare_array(self) -> Op:
        """It raises MemoryError, and writes nothing, where it would take one like its result."""

    def run(self, inputs: list[Operand], out: Operand, /) -> None: ...
    def run_in_pieces(
        self, inputs: list[Operand], out: Operand, device: int, limit_bytes: int | None, /
    ) -> None: ...

class ArrayCalls:
    def __init__(self, dtypes: tuple[object, ...], /) -> None: ...
    def key(
        self,
        function: object,
        arguments: tuple[object, ...],
        options: dict[str, Any],
        images: list[Any],
        /,
    ) -> bytes | None: ...

def run_on_buffers(op: Op, weights: Operand | None, /, *arrays: Any) -> None: ...

class PlainTensors:
    def __init__(
        self,
        torch: object,
        table: object,
        vetoes: tuple[object, ...],
        note_change: object,
        recipe_of: object,
        /,
    ) -> None: ...
    def call(
        self, function: object, arguments: tuple[object, ...], options: dict[str, Any], /
    ) -> Any: ...
    def run(self, op: Op, tensors: tuple[object, ...], weights: object, out: object, /) -> Any: ...

# src/ops/split.hpp and split_stages.hpp describe these.
class MapSplit: ...

class HaloSplit:
    before: _Ints
    after: _Ints
    wrapped_axes: list[int]
    steps: int
    def with_steps(self, steps: int, /) -> Op: ...

class CarrySplit:
    axis: int
    reverse: bool
    state_bytes: int

class CombineSplit:
    axes: list[int]
    state_bytes: int
    fits_any_device: bool
    part_dtype: str | None

class Split:
    extents: list[int]
    inputs: list[list[int]]
    out: list[int]
    kind: MapSplit | HaloSplit | CarrySplit | CombineSplit

class Stages:
    def __init__(self, op: Op, whole: list[Spec], device: int, /) -> None: ...
    def to_states(self, starts_and_sizes: list[tuple[int, int]], /) -> Op: ...
    def merge(self) -> Op: ...
    def finish(self) -> Op: ...
    def resume(self) -> Op: ...

def add() -> Op: ...
def ewma(
    axis: int, alpha: _Number, span: _Number, halflife: _Number, adjust: bool, min_count: int, /
) -> Op: ...
def gaussian_filter(
    sigma: _Reals,
    order: _Ints,
    truncate: float,
    radius: _Ints,
    dtype: str | None,
    axes: _Ints,
    modes: _Words,
    cvals: _Reals,
    /,
) -> Op: ...
def matmul(precision: str, /) -> Op: ...
def moving_average(
    window: _Ints, dtype: str | None, origin: _Ints, axes: _Ints, modes: _Words, cvals: _Reals, /
) -> Op: ...
def rank_filter(
    size: _Ints,
    op: str,
    rank: int | None,
    footprint: bytes,
    heights: bytes,
    steps: int,
    origin: _Ints,
    axes: _Ints,
    modes: _Words,
    cvals: _Reals,
    /,
) -> Op: ...
def recurrence(a: _Number, initial: _Number, axis: int, reverse: bool, /) -> Op: ...
def reduce(
    axes: _Ints, op: str, keepdims: bool, skip_nan: bool, ddof: int, dtype: str | None, /
) -> Op: ...
def rolling(
    window: int, op: str, axis: int, min_count: int | None, center: bool, ddof: int, /
) -> Op: ...
def scan(
    axis: int, op: str, exclusive: bool, reverse: bool, skip_nan: bool, dtype: str | None, /
) -> Op: ...
def separable_filter(
    weights: tuple[bytes, ...],
    dtype: str | None,
    origin: _Ints,
    axes: _Ints,
    modes: _Words,
    cvals: _Reals,
    /,
) -> Op: ...
def spread(
    size: _Ints,
    footprint: bytes,
    axes: _Ints,
    origin: _Ints,
    dilations: tuple[bool, ...],
    steps: int,
    border: bool,
    /,
) -> Op: ...
def stencil(
    steps: int,
    has_source: bool,
    dtype: str | None,
    origin: _Ints,
    axes: _Ints,
    modes: _Words,
    cvals: _Reals,
    /,
) -> Op: ...
def transpose(axes: _Ints, /) -> Op: ...

xla_on_cpu: object
xla_on_gpu: object

def offer_to_xla(key: str, op: Op, host_weights: Operand | None, /) -> None: ...
def default_device() -> int: ...
def why_gpu_unusable(device: int, /) -> str: ...
def parse_size(text: str, /) -> int | None: ...
def release_memory(device: int | None, /) -> None: ...
