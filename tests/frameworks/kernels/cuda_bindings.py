"""Programs that compile PTX and launch it themselves."""

import ctypes

import numpy as np
from cuda.bindings import driver
from cuda.core import (
    Device,
    LaunchConfig,
    LegacyPinnedMemoryResource,
    Program,
    ProgramOptions,
    launch,
)

SOURCE = 'extern "C" __global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }'


def compiled():
    Device().set_current()
    return Program(SOURCE, "c++", ProgramOptions(arch=f"compute_{Device().arch}")).compile("ptx")


def result_of(call):
    status, *results = call
    assert status == driver.CUresult.CUDA_SUCCESS
    return results[0] if results else None


def test_cuda_core():
    kernel, stream = compiled().get_kernel("count"), Device().create_stream()
    on_device = Device().allocate(160, stream=stream)
    on_host = LegacyPinnedMemoryResource().allocate(160)
    launch(stream, LaunchConfig(grid=1, block=40), kernel, on_device)
    on_device.copy_to(on_host, stream=stream)
    stream.sync()
    assert np.from_dlpack(on_host).view(np.int32).tolist() == list(range(40))
    on_device.close(stream)


def test_driver_bindings():
    module = result_of(driver.cuModuleLoadData(compiled().code))
    kernel, host = result_of(driver.cuModuleGetFunction(module, b"count")), np.zeros(40, np.int32)
    out = result_of(driver.cuMemAlloc(host.nbytes))
    arguments = (int(out),), (ctypes.c_void_p,)
    result_of(driver.cuLaunchKernel(kernel, 1, 1, 1, 40, 1, 1, 0, 0, arguments, 0))
    result_of(driver.cuMemcpyDtoH(host, out, host.nbytes))
    result_of(driver.cuMemFree(out))
    assert host.tolist() == list(range(40))
