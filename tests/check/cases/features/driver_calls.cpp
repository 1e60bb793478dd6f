// Runs a kernel through the driver's functions alone. With an argument, on one thread too many.
#include <cuda.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr const char* kAddIndex = R"(.version 8.0 .target sm_75 .address_size 64
  .visible .entry add_index(.param .u64 values) {
    .reg .b32 t; .reg .b64 at;
    mov.u32 t, %tid.x; ld.param.u64 at, [values]; mad.wide.u32 at, t, 4, at;
    red.global.add.u32 [at], t;
  })";

void expect(CUresult result, CUresult expected = CUDA_SUCCESS) {
  if (result != expected) std::exit(1);
}

}  // namespace

int main(int argc, char**) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  expect(cuInit(0));
  expect(cuDeviceGet(&device, 0));
  expect(cuCtxCreate(&context, nullptr, 0, device));
  expect(cuModuleLoad(&module, "absent.ptx"), CUDA_ERROR_FILE_NOT_FOUND);
  expect(cuModuleLoadData(&module, kAddIndex));
  expect(cuModuleGetFunction(&kernel, module, "absent"), CUDA_ERROR_NOT_FOUND);
  expect(cuModuleGetFunction(&kernel, module, "add_index"));
  int blocks = 0, threads = 0;
  expect(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, kernel, nullptr, 0, 0));

  std::array values{1, 2, 3, 4};
  CUdeviceptr buffer = 0;
  void* arguments[] = {&buffer};
  expect(cuMemAlloc(&buffer, sizeof values));
  expect(cuMemcpyHtoD(buffer, values.data(), sizeof values));
  expect(cuLaunchKernel(kernel, 1, 1, 1, 3 + argc, 1, 1, 0, nullptr, arguments, nullptr));
  expect(cuMemcpyDtoH(values.data(), buffer, sizeof values));
  expect(cuMemFree(buffer));
  expect(cuCtxDestroy(context));
  std::printf("%d blocks of %d; %d %d %d %d\n", blocks, threads, values[0], values[1], values[2],
              values[3]);
}
