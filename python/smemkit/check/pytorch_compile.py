"""`torch.compile`: its Triton kernels go the way of any other, in buffers of their own."""

import os
from typing import Any

from . import checker, sources
from .patching import Function
from .pytorch import FRAMEWORK
from .triton import MILLISECONDS


def adapt_settings(config: Any) -> None:
    folder = sources.cache_folder("inductor")
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder)
    checker.library_code("PyTorch", folder=folder)
    # The settings are part of the cache's keys, so that its entries stay apart in any folder.
    FRAMEWORK.set(config, "use_static_cuda_launcher", False)  # It loads cubins from files.
    FRAMEWORK.set(config, "allow_buffer_reuse", False)
    FRAMEWORK.set(config, "memory_planning", False)
    FRAMEWORK.set(config, "compile_threads", 1)  # Each worker would import PyTorch again.


def adapt_benchmarks(benchmarking: Any) -> None:
    for benchmarker in (benchmarking.TritonBenchmarker, benchmarking.InductorBenchmarker):

        @FRAMEWORK.wraps(benchmarker, "benchmark_gpu", ("self", "_callable"))
        def _(original: Function, self: Any, _callable: Function, *_: Any, **options: Any) -> Any:
            _callable()
            quantiles = len(options.get("quantiles") or ())
            return [MILLISECONDS] * quantiles if quantiles > 1 else MILLISECONDS


def adapt_autotuner(heuristics: Any) -> None:
    # It would save outputs on the host, unwritten as they are. This leaves them to be cloned.
    @FRAMEWORK.wraps(heuristics.CachingAutotuner, "copy_args_to_cpu_if_needed")
    def _(original: Function, /, *_: Any, **__: Any) -> dict[str, Any]:
        return {}


def adapt_graphs(compile_fx: Any) -> None:
    # With mode="reduce-overhead" the same kernels run, but not from a CUDA graph.
    @FRAMEWORK.wraps(compile_fx, "cudagraphify", ("model",))
    def _(original: Function, model: Function, *_: Any, **__: Any) -> Function:
        return model
