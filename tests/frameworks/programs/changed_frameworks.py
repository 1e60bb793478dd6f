"""Imports CuPy and numba-cuda as if a new version had changed what their adapters patch."""

import contextlib
from importlib import import_module
from importlib.machinery import ExtensionFileLoader, SourceFileLoader

CHANGES = {
    "cupy_backends.cuda.api.runtime": lambda module: module.__pyx_capi__.update(
        profilerStop=module.__pyx_capi__["memcpy3D"]
    ),
    "cupy._core.raw": lambda module: delattr(module, "_get_raw_module"),
    "numba.cuda.codegen": lambda module: setattr(
        module.CUDACodeLibrary, "get_cubin", lambda self: None
    ),
}

for loader in (ExtensionFileLoader, SourceFileLoader):

    def run_and_change(self, module, run=loader.exec_module):
        run(self, module)
        CHANGES.pop(module.__name__, id)(module)

    loader.exec_module = run_and_change

for name in ("cupy", "numba.cuda"):
    with contextlib.suppress(ImportError):
        import_module(name)

# Some changes show only when the patched function runs.
with contextlib.suppress(AttributeError):
    import_module("numba.cuda.lowering").Lower.lower_inst(object(), None)
