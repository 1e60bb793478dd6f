// Prints what the runtime answers, right calls and wrong. runtime_calls.txt is an H100's output.
#include <cassert>
#include <cstdint>

#include "expect.cuh"

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))

void show(const char* text, cudaError_t error) {
  std::printf("%s: %s (%s)\n", text, cudaGetErrorName(error), cudaGetErrorString(error));
  cudaGetLastError();
}
void show(const char* text, long long value) { std::printf("%s: %lld\n", text, value); }

__device__ int table[4];

__global__ void __launch_bounds__(128) bounded(int* out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = 1;
  __syncthreads();
  if (out != nullptr) out[threadIdx.x] = tile[127 - threadIdx.x];
}

__global__ void speak(const char* word) {
  if (word == nullptr) return;
  printf("%d|%5u|%-4x|%lld|%lu|%c|%hd|%.2f|%8.3e|%g|%s|%6s|%%\n", -1, 2U, 255, -(1LL << 40),
         sizeof(int), 'x', short{-3}, 0.125F, 1e10, 0.5, word, "ab");
}

__global__ void fail(int zero) { assert(zero != 0); }

cudaError_t launch(dim3 grid, dim3 block, size_t shared_bytes = 0) {
  speak<<<grid, block, shared_bytes>>>(nullptr);
  return cudaGetLastError();
}

void launches() {
  SHOW(launch(0, 1));
  SHOW(launch(1, 1025));
  SHOW(launch(1, dim3(32, 32, 2)));
  SHOW(launch(1, dim3(1, 1, 65)));
  SHOW(launch(dim3(1, 65536), 1));
  SHOW(launch(1, 1, 49152));
  SHOW(launch(1, 1, 49153));
  SHOW((bounded<<<1, 129>>>(nullptr), cudaGetLastError()));
  SHOW((bounded<<<1, 128, 49152>>>(nullptr), cudaGetLastError()));
  void* none = nullptr;
  void* arguments[] = {&none};
  SHOW(cudaLaunchCooperativeKernel(speak, 100'000, 1024, arguments));
}

void functions() {
  cudaFuncAttributes attributes;
  int blocks = 0;
  SHOW(cudaFuncGetAttributes(&attributes, bounded));
  SHOW(attributes.sharedSizeBytes);
  SHOW(attributes.maxThreadsPerBlock);
  SHOW(attributes.maxDynamicSharedSizeBytes);
  SHOW(attributes.ptxVersion);
  SHOW((cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 20'000), blocks));
  SHOW((cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 60'000), blocks));
  SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 232'448));
  SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 231'936));
  SHOW((cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 60'000), blocks));
  SHOW(cudaSetDevice(99));
}

void memory() {
  int host[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  int *device = uninitialized<int>(4), *other = nullptr;
  cudaPointerAttributes attributes;
  size_t pitch = 0;
  SHOW(reinterpret_cast<uintptr_t>(device) % 256);
  SHOW(cudaMalloc(&other, size_t{1} << 50));
  SHOW(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host + 4, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemcpyToSymbol(table, host, 8, 12));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW((cudaPointerGetAttributes(&attributes, device + 1), attributes.type));
  SHOW((cudaPointerGetAttributes(&attributes, host), attributes.type));
  SHOW(cudaFree(device + 1));
  SHOW(cudaFree(device));
  SHOW(cudaFree(device));
  SHOW((cudaMallocPitch(&other, &pitch, 8, 4), pitch));
  SHOW(cudaMemcpy2D(other, pitch, host, 4, 8, 4, cudaMemcpyHostToDevice));
  host[7] = 8;
  SHOW(cudaMemcpy2D(other, pitch, host, 8, 8, 4, cudaMemcpyHostToDevice));
  SHOW(download(other + 3 * pitch / 4, 2)[1]);
}

void streams() {
  cudaStream_t stream;
  cudaEvent_t event;
  float milliseconds = 0;
  int *pooled = nullptr, *pinned = nullptr;
  SHOW(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  SHOW(cudaEventCreate(&event));
  SHOW(cudaEventElapsedTime(&milliseconds, event, event));
  SHOW(cudaMallocAsync(&pooled, 512, stream));
  SHOW(cudaMallocHost(&pinned, 1024));
  bounded<<<1, 128, 0, stream>>>(pooled);
  bounded<<<1, 128, 0, stream>>>(pinned + 128);
  SHOW(cudaMemcpyAsync(pinned, pooled, 512, cudaMemcpyDeviceToHost, stream));
  SHOW(cudaFreeAsync(pooled, stream));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(pinned[127] + pinned[255]);
}

int main() {
  launches();
  functions();
  memory();
  streams();
  speak<<<1, 2>>>(upload(std::vector<char>{'h', 'i', 0}));
  std::puts("the device's output waits for the next synchronisation");
  SHOW(cudaDeviceSynchronize());
  SHOW((fail<<<1, 1>>>(0), cudaGetLastError()));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(launch(1, 1));
}
