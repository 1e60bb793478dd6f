"""The program that `simulate` runs under the checker: it launches the kernel of its folder.

It is started without site-packages, and takes its CUDA runtime from the checker.
"""

import ctypes
import json
import sys
from ctypes import byref, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

_HOST_TO_DEVICE, _DEVICE_TO_HOST = 1, 2
_MAX_DYNAMIC_SHARED_MEMORY_SIZE = 8
_MOST_INT = 2**31 - 1


class _Dim3(ctypes.Structure):
    _fields_ = (("x", c_uint), ("y", c_uint), ("z", c_uint))


def main() -> None:
    runtime = ctypes.CDLL("libcudart.so.13")

    def cuda(function: str, *arguments: Any) -> None:
        if status := getattr(runtime, function)(*arguments):
            sys.exit(status)

    job = json.loads(Path("launch.json").read_text(encoding="utf-8"))
    library, kernel = c_void_p(), c_void_p()
    ptx = Path("kernel.ptx").read_bytes()
    cuda("cudaLibraryLoadData", byref(library), ptx, None, None, 0, None, None, 0)
    cuda("cudaLibraryGetKernel", byref(kernel), library, job["symbol"].encode())

    allocations = {}
    for number in job["allocations"]:
        data, pointer = Path(f"{number}.in").read_bytes(), c_void_p()
        cuda("cudaMalloc", byref(pointer), c_size_t(len(data)))
        cuda("cudaMemcpy", pointer, data, c_size_t(len(data)), _HOST_TO_DEVICE)
        allocations[number] = pointer.value or 0, len(data)

    values = [
        bytes.fromhex(argument)
        if isinstance(argument, str)
        else (allocations[argument[0]][0] + argument[1]).to_bytes(8, "little")
        for argument in job["arguments"]
    ]
    # If this is more than the device has, the launch is refused, and the report says why.
    shared_bytes = job["shared_bytes"]
    limit = min(shared_bytes, _MOST_INT)
    runtime.cudaFuncSetAttribute(kernel, _MAX_DYNAMIC_SHARED_MEMORY_SIZE, limit)
    grid, block = _Dim3(*job["grid"]), _Dim3(*job["block"])
    pointers = (ctypes.c_char_p * len(values))(*values)
    cuda("cudaLaunchKernel", kernel, grid, block, pointers, c_size_t(shared_bytes), None)
    cuda("cudaDeviceSynchronize")

    for number, (address, size) in allocations.items():
        result = ctypes.create_string_buffer(size)
        cuda("cudaMemcpy", result, c_void_p(address), c_size_t(size), _DEVICE_TO_HOST)
        Path(f"{number}.out").write_bytes(result)
    Path("finished").touch()


if __name__ == "__main__":
    main()
