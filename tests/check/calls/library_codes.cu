// Misused calls of cuBLAS and of the driver. library_codes.txt is an H200's output, without
// the lines that cuBLAS prints itself.
#include <cublas_v2.h>
#include <cuda.h>

#include "show.cuh"

constexpr auto kN = CUBLAS_OP_N;

void cublas() {
  const float one = 1, zero = 0;
  float host[16] = {}, *a, *c;
  cudaMalloc(&a, sizeof host);
  cudaMalloc(&c, sizeof host);
  cublasHandle_t handle;
  CALL(cublasCreate(&handle));
  CALL(cublasSetVector(16, 4, host, 1, a, 1));
  CALL(cublasSetVector(17, 4, host, 1, a, 1));
  CALL(cublasSetVector(4, 4, host, 0, a, 1));
  CALL(cublasGetMatrix(4, 4, 4, a, 2, host, 4));
  CALL(cublasSgemm(handle, kN, kN, 4, 4, 4, &one, a, 4, a, 4, &zero, c, 4));
  CALL(cublasSgemm(nullptr, kN, kN, 4, 4, 4, &one, a, 4, a, 4, &zero, c, 4));
  CALL(cublasSgemm(handle, kN, kN, -1, 4, 4, &one, a, 4, a, 4, &zero, c, 4));
  CALL(cublasSgemm(handle, kN, kN, 4, 4, 4, &one, a, 3, a, 4, &zero, c, 4));
  CALL(cublasSgemm(handle, kN, CUBLAS_OP_T, 2, 4, 2, &one, a, 4, a, 2, &zero, c, 4));
  CALL(cublasSgemm(handle, kN, kN, 4, 4, 4, &one, a, 4, a, 4, &zero, c, 3));
  CALL(cublasSgemm(handle, cublasOperation_t(9), kN, 4, 4, 4, &one, a, 4, a, 4, &zero, c, 4));
  CALL(cublasSgemm(handle, kN, kN, 0, 4, 4, &one, nullptr, 1, a, 4, &zero, nullptr, 1));
  CALL(cublasSgemm(handle, kN, kN, 4, 4, 0, &one, nullptr, 4, nullptr, 1, &zero, c, 4));
  CALL(cublasSetPointerMode(handle, cublasPointerMode_t(9)));
  CALL(cublasSetStream(nullptr, nullptr));
  CALL(cublasDestroy(nullptr));
  CALL(cudaDeviceSynchronize());
  CALL(cublasSgemm(handle, kN, kN, 4, 4, 4, nullptr, a, 4, a, 4, &zero, c, 4));
}

void driver() {
  CUdevice device;
  CUcontext context;
  CUdeviceptr pointer;
  CUmodule module;
  CUfunction function;
  char host[512] = {};
  CALL(cuInit(0));
  HANDLED(cuDeviceGet(&device, 99));
  CALL((cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context)));
  CALL(cuMemAlloc(&pointer, 0));
  CALL(cuMemAlloc(&pointer, 256));
  CALL(cuMemcpyHtoD(pointer, host, 512));
  CALL(cuMemcpyDtoH(host, pointer + 255, 2));
  CALL(cuMemsetD8(pointer, 0, 257));
  CALL(cuMemFree(pointer + 1));
  CALL(cuMemFree(pointer));
  CALL(cuMemFree(pointer));
  CALL(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n.entry idle() { ret; }"));
  HANDLED(cuModuleGetFunction(&function, module, "absent"));
  CALL(cuModuleGetFunction(&function, module, "idle"));
  HANDLED(cuLaunchKernel(function, 1, 1, 1, 2000, 1, 1, 0, nullptr, nullptr, nullptr));
  CALL(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
}

int main(int argc, char** argv) {
  return run_group(argc, argv, {{"cublas", cublas}, {"driver", driver}});
}
