"""Sends CuPy's runtime calls to the checker, past the CUDA runtime that is linked into it.

One Cython module makes all those calls. Python code reaches its functions as attributes, and the
other Cython modules through capsules, which they read when they are imported. Both are replaced.
"""

import ctypes
import inspect
import operator
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint, c_void_p
from types import ModuleType
from typing import Any

from . import checker
from .capsules import Exports
from .cupy import FRAMEWORK, configure
from .patching import Function

# The parameters of the functions that only pass them on, to CUDA's function of the same name.
_ACTIONS = {
    "deviceSetLimit": "limit value",
    "deviceSetMemPool": "device pool",
    "deviceSynchronize": "",
    "eventDestroy": "event",
    "eventRecord": "event stream",
    "eventSynchronize": "event",
    "free": "ptr",
    "freeAsync": "ptr stream",
    "freeHost": "ptr",
    "graphDestroy": "graph",
    "graphExecDestroy": "graphExec",
    "graphLaunch": "graphExec stream",
    "graphUpload": "graphExec stream",
    "hostRegister": "ptr size flags",
    "hostUnregister": "ptr",
    "memPoolDestroy": "pool",
    "memPoolTrimTo": "pool size",
    "memcpy": "dst src size kind",
    "memcpy2D": "dst dpitch src spitch width height kind",
    "memcpy2DAsync": "dst dpitch src spitch width height kind stream",
    "memcpyAsync": "dst src size kind stream",
    "memset": "ptr value size",
    "memsetAsync": "ptr value size stream",
    "profilerStart": "",
    "profilerStop": "",
    "setDevice": "device",
    "streamBeginCapture": "stream mode=2",
    "streamDestroy": "stream",
    "streamSynchronize": "stream",
    "streamWaitEvent": "stream event flags=0",
}
# Likewise for those with a result. Its type stands where CUDA takes a pointer to it.
_QUERIES = {
    "deviceCanAccessPeer": "<int> device peerDevice",
    "deviceGetAttribute": "<int> attrib device",
    "deviceGetDefaultMemPool": "<word> device",
    "deviceGetLimit": "<word> limit",
    "deviceGetMemPool": "<word> device",
    "driverGetVersion": "<int>",
    "eventCreate": "<word>",
    "eventCreateWithFlags": "<word> flags",
    "eventElapsedTime": "<float> start end",
    "getDevice": "<int>",
    "getDeviceCount": "<int>",
    "hostAlloc": "<word> size flags",
    "malloc": "<word> size",
    "mallocAsync": "<word> size stream",
    "mallocFromPoolAsync": "<word> size pool stream",
    "mallocManaged": "<word> size flags=1",
    "runtimeGetVersion": "<int>",
    "streamCreate": "<word>",
    "streamCreateWithFlags": "<word> flags",
    "streamCreateWithPriority": "<word> flags priority",
    "streamEndCapture": "stream <word>",
    "streamGetFlags": "stream <int>",
    "streamGetPriority": "stream <int>",
}
_RESULTS: dict[str, Any] = {"<int>": c_int, "<word>": c_size_t, "<float>": c_float}
# They need no driver, or can be reached only with a texture, which cannot be made.
_KEPT = ("make_", "getChannelDesc", "getTextureObject", "_getLocalRuntimeVersion")

# The properties whose attribute has another name, or more than one.
_RENAMED_PROPERTIES = {
    "major": "ComputeCapabilityMajor",
    "minor": "ComputeCapabilityMinor",
    "sharedMemPerBlock": "MaxSharedMemoryPerBlock",
    "sharedMemPerBlockOptin": "MaxSharedMemoryPerBlockOptin",
    "sharedMemPerMultiprocessor": "MaxSharedMemoryPerMultiprocessor",
    "reservedSharedMemPerBlock": "ReservedSharedMemoryPerBlock",
    "regsPerBlock": "MaxRegistersPerBlock",
    "regsPerMultiprocessor": "MaxRegistersPerMultiprocessor",
    "maxBlocksPerMultiProcessor": "MaxBlocksPerMultiprocessor",
    "maxThreadsDim": "MaxBlockDimX MaxBlockDimY MaxBlockDimZ",
    "maxGridSize": "MaxGridDimX MaxGridDimY MaxGridDimZ",
    "totalConstMem": "TotalConstantMemory",
    "memoryBusWidth": "GlobalMemoryBusWidth",
    "kernelExecTimeoutEnabled": "KernelExecTimeout",
    "deviceOverlap": "GpuOverlap",
    "ECCEnabled": "EccEnabled",
    "pciBusID": "PciBusId",
    "pciDeviceID": "PciDeviceId",
    "pciDomainID": "PciDomainId",
}

_HostFunction = ctypes.CFUNCTYPE(None, c_void_p)
_StreamCallback = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_void_p)


def _capitalized(name: str) -> str:
    return name[0].upper() + name[1:]


def _device_location(device: int) -> int:
    """A cudaMemLocation, as it is passed by value."""
    return 1 | device << 32


class _Runtime:
    """Each public method replaces CuPy's function of that name, and has its parameters' names."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module
        self._cuda = checker.library
        self._cuda.cudaGetErrorName.restype = c_char_p
        self._queued: list[Any] = []  # a graph may call a host function any number of times

    def check_status(self, status: int) -> None:
        if status != 0:
            self._cuda.cudaGetLastError()
            raise self._module.CUDARuntimeError(status)

    def _status(self, name: str, *arguments: Any) -> int:
        words = [c_size_t(operator.index(a)) if hasattr(a, "__index__") else a for a in arguments]
        return int(getattr(self._cuda, name)(*words))

    def _call(self, name: str, *arguments: Any) -> None:
        self.check_status(self._status(name, *arguments))

    def _forwarder(self, name: str, form: str) -> Function:
        words = form.split()
        place = next((index for index, word in enumerate(words) if word in _RESULTS), None)
        result_type = None if place is None else _RESULTS[words.pop(place)]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        signature = inspect.Signature(
            [
                inspect.Parameter(key, kind, default=int(value) if value else inspect._empty)
                for key, _, value in (word.partition("=") for word in words)
            ]
        )
        function, call, reference = "cuda" + _capitalized(name), self._call, byref

        def forward(*arguments: Any, **options: Any) -> Any:
            if options or len(arguments) != len(words):
                bound = signature.bind(*arguments, **options)
                bound.apply_defaults()
                arguments = bound.args
            if result_type is None:
                return call(function, *arguments)
            result = result_type()
            call(function, *arguments[:place], reference(result), *arguments[place:])
            return result.value

        forward.__signature__ = signature  # type: ignore[attr-defined]
        return forward

    def _ensure_context(self) -> None:
        self._call("cudaSetDevice", 0)

    def _getCUDAMajorVersion(self) -> int:
        return int(self._module.runtimeGetVersion()) // 1000

    def getDeviceProperties(self, device: int) -> dict[str, Any]:
        whole = ctypes.create_string_buffer(4096)  # a cudaDeviceProp starts with a name and a UUID
        self._call("cudaGetDeviceProperties", whole, device)
        numbers = {"ComputeCapabilityMajor": 75, "ComputeCapabilityMinor": 76}
        for name, number in vars(self._module).items():
            if name.startswith("cudaDevAttr"):
                numbers[name.removeprefix("cudaDevAttr")] = number
        values = {name: self._module.deviceGetAttribute(numbers[name], device) for name in numbers}
        found = {name[0].lower() + name[1:]: value for name, value in values.items()}
        for key, attributes in _RENAMED_PROPERTIES.items():
            parts = tuple(values[name] for name in attributes.split())
            found[key] = parts if len(parts) > 1 else parts[0]
        own = {"name": whole.value, "uuid": whole[256:272], "totalGlobalMem": self.memGetInfo()[1]}
        return {**found, **own}

    def deviceGetPCIBusId(self, device: int) -> str:
        text = ctypes.create_string_buffer(16)
        self._call("cudaDeviceGetPCIBusId", text, len(text), device)
        return text.value.decode()

    def memGetInfo(self) -> tuple[int, int]:
        free, total = c_size_t(), c_size_t()
        self._call("cudaMemGetInfo", byref(free), byref(total))
        return free.value, total.value

    def pointerGetAttributes(self, ptr: int) -> Any:
        words = (c_size_t * 16)()  # the type and the device, then two pointers
        self._call("cudaPointerGetAttributes", words, ptr)
        kind, device = (c_int * 2).from_buffer(words)
        return self._module.PointerAttributes(device, words[1], words[2], kind)

    def pointerGetMemoryType(self, ptr: int) -> int:
        return int(self.pointerGetAttributes(ptr).type)

    def memPrefetchAsync(self, devPtr: int, count: int, dstDevice: int, stream: int) -> None:
        self._call("cudaMemPrefetchAsync", devPtr, count, _device_location(dstDevice), 0, stream)

    def memAdvise(self, devPtr: int, count: int, advice: int, device: int) -> None:
        self._call("cudaMemAdvise", devPtr, count, advice, _device_location(device))

    def memPoolGetAttribute(self, pool: int, attr: int) -> int:
        value = c_size_t()
        self._call("cudaMemPoolGetAttribute", pool, attr, byref(value))
        return value.value

    def memPoolSetAttribute(self, pool: int, attr: int, value: int) -> None:
        self._call("cudaMemPoolSetAttribute", pool, attr, byref(c_size_t(value)))

    def streamQuery(self, stream: int) -> int:
        return self._status("cudaStreamQuery", stream)

    def eventQuery(self, event: int) -> int:
        return self._status("cudaEventQuery", event)

    def streamIsCapturing(self, stream: int) -> bool:
        state = c_uint()
        self._call("cudaStreamIsCapturing", stream, byref(state))
        if state.value == 2:
            raise RuntimeError("an error has invalidated the stream's capture")
        return state.value != 0

    def graphInstantiate(self, graph: int) -> int:
        executable = c_size_t()
        self._call("cudaGraphInstantiate", byref(executable), graph, 0)
        return executable.value

    def launchHostFunc(self, stream: int, callback: Function, arg: Any) -> None:
        self._queued.append(function := _HostFunction(lambda _: callback(arg)))
        self._call("cudaLaunchHostFunc", stream, function, None)

    def _launchHostFuncUnmanaged(self, stream: int, func_arg: tuple[Function, Any]) -> None:
        self.launchHostFunc(stream, *func_arg)

    def streamAddCallback(self, stream: int, callback: Function, arg: int, flags: int = 0) -> None:
        function = _StreamCallback(lambda _, status, __: callback(stream, status, arg))
        self._queued.append(function)
        self._call("cudaStreamAddCallback", stream, function, None, flags)

    def _refuser(self, name: str) -> Function:
        def refuse(*arguments: Any, **options: Any) -> None:
            checker.incomplete(
                f"the checker does not have CuPy's `cupy.cuda.runtime.{name}`",
                "textures, surfaces, CUDA arrays, IPC and other devices cannot be checked: "
                "leave out the tests that need them",
            )
            self.check_status(801)  # cudaErrorNotSupported

        return refuse

    def _describe(self, error: Any, status: int) -> None:
        error.status = status
        name, text = self._cuda.cudaGetErrorName(status), self._cuda.cudaGetErrorString(status)
        RuntimeError.__init__(error, f"{name.decode()}: {text.decode()}")


def adapt(module: ModuleType) -> None:
    configure()
    runtime, exports = _Runtime(module), Exports(FRAMEWORK, module)
    module.CUDARuntimeError.__init__ = lambda error, status: runtime._describe(error, status)
    forms = {**_ACTIONS, **_QUERIES}
    for name in exports.function_names():
        if name in forms:
            exports.replace(name, runtime._forwarder(name, forms[name]))
        elif hasattr(runtime, name):
            exports.replace(name, getattr(runtime, name))
        elif not name.startswith(_KEPT):
            exports.replace(name, runtime._refuser(name))
