"""The ops on Dask arrays, as graphs whose tasks run our kernels on NumPy or CuPy chunks."""

import math
from functools import partial
from statistics import median_low
from typing import Any

import numpy as np

import smemkit
from smemkit._arguments import require_device_name, size_in_bytes
from smemkit._call import borrow
from smemkit._core import Op, Spec
from smemkit._libraries import DASK, NUMPY, CuPy, library_of

# How many partial results one task combines along each axis.
_FAN_IN = 8
# Steps are taken together until their halo is this share of a typical chunk.
_HALO_SHARE = 1 / 8


def _widened(dtype: Any) -> Any:
    """Halves accumulate in float32, from chunk to chunk too."""
    return np.dtype("float32" if dtype.name in ("float16", "bfloat16") else dtype)


def _merged(chunks: tuple[int, ...], least: int) -> tuple[int, ...]:
    """Chunks joined with their neighbours until each has `least` elements, or only one is left."""
    merged = [0]
    for size in chunks:
        if merged[-1] >= least:
            merged.append(0)
        merged[-1] += size
    if len(merged) > 1 and merged[-1] < least:
        merged[-2:] = [sum(merged[-2:])]
    return tuple(merged)


def _aligned(value: Any) -> Any:
    """An array that came from another worker lies wherever its message put it."""
    return value.copy() if isinstance(value, np.ndarray) and not value.flags.aligned else value


def _run_kernel(function: Any, *chunks: Any, **options: Any) -> Any:
    return function(*map(_aligned, chunks), **{key: _aligned(x) for key, x in options.items()})


def _scan_behind(chunk: Any, carry: Any, scan: Any, axis: int, exclusive: bool, to: Any) -> Any:
    line = np.concatenate([carry, chunk.astype(carry.dtype, copy=False)], axis)
    kept = slice(None, -1) if exclusive else slice(1, None)
    return scan(line, axis, out=line)[(slice(None),) * axis + (kept,)].astype(to, order="C")


def _partial_product(left: Any, right: Any, matmul: Any) -> Any:
    return matmul(left, right)[..., None]


class LazyCall:
    """One op on arrays of which at least one is Dask's. The call is checked at once."""

    def __init__(
        self,
        op: Op,
        inputs: tuple[Any, ...],
        out: Any,
        device: Any,
        memory_limit: Any,
        weights: Any = None,
    ) -> None:
        import dask.array

        if out is not None:
            raise TypeError(f"{op.name}: out cannot be given: the result of Dask arrays is lazy")
        require_device_name(op.name, device)
        self._da: Any = dask.array
        self._op = op
        self._settings = {"device": device, "memory_limit": size_in_bytes(op.name, memory_limit)}
        self._arrays = [self._as_dask(name, x) for name, x in zip("ab", inputs, strict=False)]
        if len({type(array._meta) for array in self._arrays}) > 1:
            raise TypeError(f"{op.name}: a and b have chunks of two libraries; expected one")
        specs = [Spec(array.shape, array.dtype.name) for array in self._arrays]
        if weights is not None:
            specs.append(borrow(op, "weights", library_of(op.name, "weights", weights), weights))
        self._specs = specs[0], specs[-1]
        self._shape, dtype = op.result(*self._specs)
        self._dtype = np.dtype(dtype)

    def _as_dask(self, name: str, array: Any) -> Any:
        function = self._op.name
        is_lazy = library_of(function, name, array) is DASK
        chunk_library = library_of(
            function, f"a chunk of {name}", array._meta if is_lazy else array
        )
        if chunk_library is not NUMPY and not isinstance(chunk_library, CuPy):
            raise TypeError(
                f"{function}: {name} is of {chunk_library.name}; Dask takes NumPy or CuPy arrays"
            )
        if not array.dtype.isnative:
            raise TypeError(
                f"{function}: {name} has type {array.dtype}; expected the machine's byte order"
            )
        if not is_lazy:
            return self._da.from_array(array, asarray=False)
        if any(math.isnan(extent) for extent in array.shape):
            raise ValueError(f"{function}: {name} has an unknown shape; call compute_chunk_sizes()")
        if array.ndim > 8:
            raise ValueError(f"{function}: {name} has {array.ndim} axes; expected at most 8")
        if set(array.shape) == {0}:  # Dask does not rechunk such an array.
            return self._da.from_array(np.empty_like(array._meta, shape=array.shape), asarray=False)
        return array.rechunk(tuple(_merged(chunks, 1) for chunks in array.chunks))

    def _kernel(self, name: str, **options: Any) -> Any:
        return partial(_run_kernel, getattr(smemkit, name), **options, **self._settings)

    def _meta(self, ndim: int, dtype: Any) -> Any:
        """The empty chunk by which Dask knows a result's library and type without computing."""
        return np.empty_like(self._arrays[0]._meta, dtype, shape=(0,) * ndim)

    def _map(self, task: Any, *arrays: Any, dtype: Any, chunks: Any = None) -> Any:
        options = {"meta": self._meta(arrays[0].ndim, dtype), "token": f"smemkit-{self._op.name}"}
        return self._da.map_blocks(task, *arrays, chunks=chunks, dtype=dtype, **options)

    def _blockwise(
        self, task: Any, indices: tuple[int, ...], *pairs: Any, dtype: Any, **options: Any
    ) -> Any:
        options |= {"meta": self._meta(len(indices), dtype), "token": f"smemkit-{self._op.name}"}
        return self._da.blockwise(task, indices, *pairs, dtype=dtype, **options)

    def _accumulated(self, dtype: Any, op: str) -> Any:
        """The type of the partial results of a scan or a reduction."""
        wide = _widened(dtype)
        rounds = wide.kind == "f" and op not in ("min", "max")
        is_on_host = isinstance(self._arrays[0]._meta, np.ndarray | np.generic)
        return np.dtype("float64") if rounds and is_on_host else wide

    def _reduce_chunks(self, array: Any, axes: tuple[int, ...], op: Any) -> Any:
        """Each chunk's own result, with its axes kept."""
        task = self._kernel("reduce", axis=axes or None, op=op, keepdims=True)
        chunks = [(1,) * len(c) if axis in axes else c for axis, c in enumerate(array.chunks)]
        dtype = smemkit.reduce(np.zeros(1, array.dtype), op=op).dtype
        return self._map(task, array, dtype=dtype, chunks=tuple(chunks))

    def _combine(self, partials: Any, axes: tuple[int, ...], op: str) -> Any:
        while any(partials.shape[axis] > 1 for axis in axes):
            partials = self._reduce_chunks(partials.rechunk(dict.fromkeys(axes, _FAN_IN)), axes, op)
        return partials

    def add(self) -> Any:
        indices = tuple(range(len(self._shape)))
        pairs = [item for x in self._arrays for item in (x, indices[len(indices) - x.ndim :])]
        return self._blockwise(self._kernel("add"), indices, *pairs, dtype=self._dtype)

    def transpose(self, axes: tuple[int, ...]) -> Any:
        (array,) = self._arrays
        indices = tuple(range(array.ndim))
        order = tuple(axis % array.ndim for axis in axes) or indices[::-1]
        task = self._kernel("transpose", axes=order)
        return self._blockwise(task, order, array, indices, dtype=self._dtype)

    def matmul(self, precision: str) -> Any:
        a, b = self._arrays
        left, right = (a if a.ndim > 1 else a[None]), (b if b.ndim > 1 else b[:, None])
        is_split = left.numblocks[-1] > 1 or right.numblocks[-2] > 1
        dtype = _widened(self._dtype) if is_split else self._dtype
        *batch, row, column, inner = indices = tuple(range(max(left.ndim, right.ndim) + 1))
        products = self._blockwise(
            partial(_partial_product, matmul=self._kernel("matmul", precision=precision)),
            indices,
            left.astype(dtype),
            (*batch[len(batch) + 2 - left.ndim :], row, inner),
            right.astype(dtype),
            (*batch[len(batch) + 2 - right.ndim :], inner, column),
            dtype=dtype,
            adjust_chunks={inner: 1},
        )
        sums = self._combine(products, (inner,), "sum").astype(self._dtype)
        return sums[..., slice(None) if a.ndim > 1 else 0, slice(None) if b.ndim > 1 else 0, 0]

    def reduce(self, axes: tuple[int, ...], op: str, keepdims: bool) -> Any:
        (array,) = self._arrays
        axes = tuple(axis % array.ndim for axis in axes) or tuple(range(array.ndim))
        if all(array.numblocks[axis] == 1 for axis in axes):
            totals = self._reduce_chunks(array, axes, op)
        elif op == "mean":
            terms = array.astype(self._accumulated(self._dtype, op))
            sums = self._reduce_chunks(terms, axes, "sum")
            totals = self._combine(sums, axes, "sum") / math.prod(array.shape[i] for i in axes)
        else:
            terms = array.astype(self._accumulated(array.dtype, op))
            totals = self._combine(self._reduce_chunks(terms, axes, op), axes, op)
        return (totals if keepdims else totals.squeeze(axes)).astype(self._dtype)

    def scan(self, axis: int, op: str, exclusive: bool) -> Any:
        (array,) = self._arrays
        axis %= array.ndim
        if array.numblocks[axis] == 1:
            task = self._kernel("scan", axis=axis, op=op, exclusive=exclusive)
            return self._map(task, array, dtype=self._dtype)
        totals = self._reduce_chunks(array.astype(self._accumulated(array.dtype, op)), (axis,), op)
        scan_totals = self._kernel("scan", axis=axis, op=op, exclusive=True)
        carries = self._map(scan_totals, totals.rechunk({axis: -1}), dtype=totals.dtype)
        scan = self._kernel("scan", op=op)
        task = partial(_scan_behind, scan=scan, axis=axis, exclusive=exclusive, to=self._dtype)
        carries = carries.rechunk({axis: 1})
        return self._map(task, array, carries, dtype=self._dtype, chunks=array.chunks)

    def _overlap(self, task: Any, array: Any, halos: tuple[int, ...], mode: str) -> Any:
        """Filters each chunk with its halo. At the array's edges the kernel applies the mode."""
        joined = tuple(_merged(c, max(h, 1)) for c, h in zip(array.chunks, halos, strict=True))
        depth = {axis: halo if len(joined[axis]) > 1 else 0 for axis, halo in enumerate(halos)}
        boundary = {
            axis: "periodic" if mode == "wrap" and depth[axis] else "none" for axis in depth
        }
        padded = self._da.overlap.overlap(array.rechunk(joined), depth, boundary)
        filtered = self._map(task, padded, dtype=self._dtype)
        return self._da.overlap.trim_internal(filtered, depth, boundary).rechunk(array.chunks)

    def moving_average(self, **options: Any) -> Any:
        task = self._kernel("moving_average", **options)
        return self._overlap(task, self._arrays[0], self._op.reach(*self._specs), options["mode"])

    def stencil(self, steps: int, weights: Any, **options: Any) -> Any:
        (array,) = self._arrays
        # The caller may change its own before the graph runs.
        options["weights"] = library_of("stencil", "weights", weights).copy(weights)
        reaches = self._op.reach(*self._specs)
        at_once = steps
        for chunks, reach in zip(array.chunks, reaches, strict=True):
            if reach > 0 and len(chunks) > 1:
                at_once = min(at_once, int(median_low(chunks) * _HALO_SHARE / reach))
        at_once = max(at_once, 1)
        for done in range(0, max(steps, 1), at_once):
            count = min(at_once, steps - done)
            task = self._kernel("stencil", steps=count, **options)
            array = self._overlap(task, array, tuple(count * r for r in reaches), options["mode"])
        return array
