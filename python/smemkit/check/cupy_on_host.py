"""Serves with NumPy what CuPy takes from prebuilt GPU libraries, or says that it cannot be checked.

The work keeps its place in the current stream, so its races are found. It counts as unchecked.
"""

import ctypes
import itertools
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy

from . import checker
from .cupy import FRAMEWORK
from .patching import Function

_TRANSFORMS = "fft ifft fft2 ifft2 fftn ifftn rfft irfft rfft2 irfft2 rfftn irfftn hfft ihfft"
_SOLVERS = "cholesky det eig eigh eigvals eigvalsh inv lstsq pinv qr slogdet solve svd"
_DISTRIBUTIONS = (
    "beta binomial chisquare dirichlet exponential f gamma geometric hypergeometric integers "
    "logseries poisson power random standard_exponential standard_gamma standard_normal uniform"
)


class _Work:
    """One operation. If any byte that it reads is undefined, so is all that it writes."""

    def __init__(self, name: str) -> None:
        self._cupy = sys.modules["cupy"]
        self._stream = self._cupy.cuda.get_current_stream().ptr
        self._name = name
        self._mark = 0
        checker.host_work("CuPy", name)

    def read(self, address: int, shape: Sequence[int], dtype: Any) -> Any:
        host = numpy.empty(shape, dtype)
        marks = numpy.zeros(host.nbytes, numpy.uint32)
        checker.download(self._twins(address, host, marks), self._stream, self._name)
        self._mark = max(self._mark, marks.max(initial=0))
        return host

    def write(self, address: int, values: Any) -> None:
        host = numpy.asarray(values, order="C")
        marks = numpy.full(host.nbytes, self._mark, numpy.uint32) if self._mark else None
        checker.upload(self._twins(address, host, marks), self._stream, self._name)

    def transpose(self, target: int, source: int, shape: tuple[int, int, int]) -> None:
        """Each byte keeps its own definedness. The last axis is the bytes of an element."""
        host, marks = numpy.empty(shape, numpy.uint8), numpy.zeros(shape, numpy.uint32)
        checker.download(self._twins(source, host, marks), self._stream, self._name)
        host, marks = host.swapaxes(0, 1).copy(), marks.swapaxes(0, 1).copy()
        checker.upload(self._twins(target, host, marks), self._stream, self._name)

    def to_host(self, value: Any) -> Any:
        if not isinstance(value, self._cupy.ndarray):
            return value
        packed = self._cupy.asarray(value, order="C")
        return self.read(packed.data.ptr, value.shape, value.dtype)

    def to_device(self, value: Any) -> Any:
        if isinstance(value, tuple):
            parts = [self.to_device(part) for part in value]
            return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
        host = numpy.asarray(value)
        array = self._cupy.empty(host.shape, host.dtype)
        self.write(array.data.ptr, host)
        return array

    def run(self, function: Function, *arguments: Any, **options: Any) -> Any:
        options = {key: self.to_host(value) for key, value in options.items()}
        return self.to_device(function(*map(self.to_host, arguments), **options))

    @staticmethod
    def _twins(address: int, host: Any, marks: Any) -> checker.Strided:
        at = None if marks is None else marks.ctypes.data
        return checker.Strided(address, host.ctypes.data, 1, [host.nbytes], [1], at)


def adapt(cupy: ModuleType) -> None:
    for name in _TRANSFORMS.split():
        _replace(cupy.fft, numpy.fft, name)
    for name in _SOLVERS.split():
        _replace(cupy.linalg, numpy.linalg, name)
    _replace_sorting(cupy.cuda.thrust)
    _replace_generators(cupy.random)


def _replace(package: ModuleType, twin: ModuleType, name: str) -> None:
    def run(original: Function, *arguments: Any, **options: Any) -> Any:
        work = _Work(f"{package.__name__}.{name}")
        return work.run(getattr(twin, name), *arguments, **options)

    if FRAMEWORK.has(package, name):
        home = sys.modules[getattr(package, name).__module__]  # where CuPy's other functions look
        FRAMEWORK.wraps(home, name)(run)
        setattr(package, name, getattr(home, name))


def _replace_sorting(thrust: ModuleType) -> None:
    """These work along the last axis of packed arrays."""

    def sort(dtype: Any, data: int, scratch: int, shape: Sequence[int]) -> None:
        work = _Work("cupy.sort")
        work.write(data, numpy.sort(work.read(data, shape, dtype)))

    def argsort(dtype: Any, order: int, data: int, scratch: int, shape: Sequence[int]) -> None:
        work = _Work("cupy.argsort")
        work.write(order, numpy.argsort(work.read(data, shape, dtype), kind="stable"))

    def lexsort(dtype: Any, order: int, keys: int, count: int, length: int) -> None:
        work = _Work("cupy.lexsort")
        work.write(order, numpy.lexsort(work.read(keys, (count, length), dtype)))

    for function in (sort, argsort, lexsort):
        FRAMEWORK.set(thrust, function.__name__, function)


def _replace_generators(random: ModuleType) -> None:
    """The newer interface, whose kernels are prebuilt. The numbers are not those of a GPU."""

    class BitGenerator:
        def __init__(self, seed: Any = None, *, size: int = -1) -> None:
            self.numbers = numpy.random.default_rng(seed)

    class Generator:
        def __init__(self, bit_generator: BitGenerator) -> None:
            self.bit_generator = bit_generator

    def method(name: str) -> Function:
        def draw(self: Generator, *arguments: Any, out: Any = None, **options: Any) -> Any:
            function = getattr(self.bit_generator.numbers, name)
            if name in ("beta", "uniform"):  # NumPy's take no type
                dtype = (*arguments[3:], options.pop("dtype", numpy.float64))[0]
                arguments, exact = arguments[:3], function
                function = lambda *a, **k: numpy.asarray(exact(*a, **k), dtype)  # noqa: E731
            if out is not None and not arguments:
                options.setdefault("size", out.shape)
            drawn = _Work(f"cupy.random.Generator.{name}").run(function, *arguments, **options)
            if out is None:
                return drawn
            out[...] = drawn
            return out

        return draw

    def default_rng(seed: Any = None) -> Generator:
        if isinstance(seed, Generator):
            return seed
        return Generator(seed if isinstance(seed, BitGenerator) else BitGenerator(seed))

    for name in _DISTRIBUTIONS.split():
        setattr(Generator, name, method(name))
    for name in ("BitGenerator", "XORWOW", "MRG32k3a", "Philox4x3210"):
        FRAMEWORK.set(random, name, BitGenerator)
    FRAMEWORK.set(random, "default_rng", default_rng)
    vars(random)["Generator"] = Generator  # asking for the original would load it


def adapt_curand(curand: ModuleType) -> None:
    """The source of numbers for the rest of `cupy.random`, which shapes them in kernels."""
    generators: dict[int, Any] = {}
    handles = itertools.count(1)

    def seed(handle: int, value: int) -> None:
        generators[handle] = numpy.random.default_rng(int(value))

    def filler(draw: Function, dtype: Any) -> Function:
        def fill(handle: int, address: int, count: int, *parameters: float) -> None:
            values = draw(generators[handle], count, dtype, *parameters)
            _Work("cupy.random").write(address, values.astype(dtype))

        return fill

    functions = {
        "createGenerator": lambda method: next(handles),
        "destroyGenerator": lambda handle: generators.pop(handle, None),
        "setPseudoRandomGeneratorSeed": seed,
        "setGeneratorOffset": lambda handle, offset: generators[handle].bit_generator.advance(
            offset
        ),
        "generate": filler(lambda g, n, t: g.integers(1 << 32, size=n), numpy.uint32),
    }
    draws: dict[str, Function] = {
        "Uniform": lambda g, n, t: 1 - g.random(n, t),  # cuRAND leaves out 0, not 1
        "Normal": lambda g, n, t, mean, deviation: g.normal(mean, deviation, n),
        "LogNormal": lambda g, n, t, mean, deviation: g.lognormal(mean, deviation, n),
    }
    for name, draw in draws.items():
        functions[f"generate{name}"] = filler(draw, numpy.float32)
        functions[f"generate{name}Double"] = filler(draw, numpy.float64)
    for name, function in functions.items():
        FRAMEWORK.set(curand, name, function)


def adapt_cublas(cublas: ModuleType) -> None:
    """The checker's own cuBLAS computes real products on the CPU."""

    def multiply(original: Function, *arguments: Any) -> None:
        try:
            original(*arguments)
        except cublas.CUBLASError:
            checker.incomplete(
                "CuPy asked cuBLAS for a product that the checker cannot compute, such as a "
                "complex one",
                "in the tests that you check, multiply with NumPy: `a.get() @ b.get()`",
            )
            raise
        checker.host_work("CuPy", "cupy.matmul")

    for name in ("gemmEx", "gemmStridedBatchedEx", *(f"{kind}gemmBatched" for kind in "sdcz")):
        FRAMEWORK.wraps(cublas, name)(multiply)

    def add(original: Function, handle: int, *arguments: int) -> None:
        """`asfortranarray` transposes a matrix by adding it to zero times itself."""
        is_turned, _, rows, columns, alpha, a, a_pitch, beta, _, _, c, c_pitch = arguments
        number = ctypes.c_float if original.__name__ == "sgeam" else ctypes.c_double
        is_packed = (is_turned, a_pitch, c_pitch) == (1, columns, rows)
        if is_packed and _read_factors(cublas, handle, number, alpha, beta) == [1, 0]:
            _Work("cupy.asfortranarray").transpose(c, a, (rows, columns, ctypes.sizeof(number)))
        else:
            original(handle, *arguments)

    for name in ("sgeam", "dgeam"):
        FRAMEWORK.wraps(cublas, name)(add)


def _read_factors(cublas: ModuleType, handle: int, number: Any, *addresses: int) -> list[float]:
    is_on_host = cublas.getPointerMode(handle) == cublas.CUBLAS_POINTER_MODE_HOST
    return [number.from_address(address).value for address in addresses if is_on_host]


def _refuse(module: ModuleType, entries: str, library: str, users: str) -> None:
    message = f"CuPy called {library}, whose kernels the checker cannot run"

    def refuse(*arguments: Any, **options: Any) -> None:
        checker.incomplete(
            message,
            f"in the tests that you check, replace {users} by SciPy or NumPy on `array.get()`",
        )
        raise NotImplementedError(message)

    for name in entries.split():
        original = getattr(module, name)
        is_class = isinstance(original, type)
        setattr(module, name, type(name, (), {"__init__": refuse}) if is_class else refuse)


def refuse_cufft(module: ModuleType) -> None:
    _refuse(module, "Plan1d PlanNd XtPlanNd", "cuFFT", "`cupyx.scipy.fft` and explicit plans")


def refuse_cusolver(module: ModuleType) -> None:
    _refuse(module, "create spCreate", "cuSOLVER", "the solvers of `cupyx`")


def refuse_cusparse(module: ModuleType) -> None:
    _refuse(module, "create", "cuSPARSE", "`cupyx.scipy.sparse`")
