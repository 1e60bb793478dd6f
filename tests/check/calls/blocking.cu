// Which calls wait for a kernel that is still running. blocking.txt is an H200's output.
// `blocking MILLISECONDS [ROW]` runs a kernel for that long, makes a call, and reads what the
// kernel writes last. Where the call does not wait, that read is a race.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#define ROW(...) {#__VA_ARGS__, [] { __VA_ARGS__; }}

constexpr auto kUp = cudaMemcpyHostToDevice, kDown = cudaMemcpyDeviceToHost,
               kWithin = cudaMemcpyDeviceToDevice, kHost = cudaMemcpyHostToHost;
constexpr size_t kLarge = 4 << 20;

__device__ int table[4];
char pageable[kLarge], *device, *other, *pinned, *spare, *spare_pinned, *pooled;
cudaStream_t busy, idle;  // the kernel's, and another; both block the legacy stream

const struct {
  const char* text;
  void (*call)();
} kRows[] = {
    ROW(cudaMemcpy(device, pageable, 4, kUp)),
    ROW(cudaMemcpy(device, pageable, kLarge, kUp)),
    ROW(cudaMemcpy(device, pinned, 4, kUp)),
    ROW(cudaMemcpy(pageable, device, 4, kDown)),
    ROW(cudaMemcpy(pinned, device, 4, kDown)),
    ROW(cudaMemcpy(other, device, 4, kWithin)),
    ROW(cudaMemcpy(pageable, pageable + 8, 4, kHost)),
    ROW(cudaMemcpy(pinned, pinned + 8, 4, kHost)),
    ROW(cudaMemcpy(pageable, device, 0, kDown)),
    ROW(cudaMemcpyToSymbol(table, pageable, 4)),
    ROW(cudaMemcpyAsync(device, pageable, 4, kUp, busy)),
    ROW(cudaMemcpyAsync(device, pageable, kLarge, kUp, busy)),
    ROW(cudaMemcpyAsync(device, pinned, 4, kUp, busy)),
    ROW(cudaMemcpyAsync(pageable, device, 4, kDown, busy)),
    ROW(cudaMemcpyAsync(pageable, device, 4, kDown, idle)),
    ROW(cudaMemcpyAsync(pinned, device, 4, kDown, busy)),
    ROW(cudaMemcpyAsync(other, device, 4, kWithin, busy)),
    ROW(cudaMemcpyAsync(pageable, pageable + 8, 4, kHost, busy)),
    ROW(cudaMemcpyAsync(pinned, pinned + 8, 4, kHost, busy)),
    ROW(cudaMemset(device, 0, 4)),
    ROW(cudaMemset(pinned, 0, 4)),
    ROW(cudaMemsetAsync(pinned, 0, 4, busy)),
    ROW(cudaMalloc(&spare, 4)),
    ROW(cudaMallocHost(&spare, 4)),
    ROW(cudaFree(spare)),
    ROW(cudaFree(nullptr)),
    ROW(cudaFree(pooled)),
    ROW(cudaFreeAsync(pooled, busy)),
    ROW(cudaFreeHost(spare_pinned)),
    ROW(cudaHostRegister(pageable, 4, 0), cudaHostUnregister(pageable)),
    ROW(cudaStreamSynchronize(idle)),
    ROW(cudaStreamSynchronize(nullptr)),
    ROW(cudaStreamDestroy(busy)),
};

__device__ uint64_t nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void finish_late(int* done, uint64_t milliseconds) {
  for (const uint64_t start = nanoseconds(); nanoseconds() - start < milliseconds * 1'000'000;) {
  }
  *done = 1;
}

int main(int argc, char** argv) {
  int* done;
  cudaMallocHost(&done, sizeof *done);
  cudaMallocHost(&pinned, 16);
  cudaMalloc(&device, kLarge);
  cudaMalloc(&other, 4);
  cudaMemset(device, 0, 16);
  cudaMemcpy(pinned, device, 16, kDown);
  cudaMemcpyToSymbol(table, pageable, 4);  // loads the module, which waits for the device
  cudaStreamCreate(&idle);
  for (const auto& row : kRows) {
    if (argc > 2 && &row - kRows != std::atoi(argv[2])) continue;
    cudaStreamCreate(&busy);
    cudaMalloc(&spare, 4);
    cudaMallocHost(&spare_pinned, 4);
    cudaMallocAsync(&pooled, 4, idle);
    cudaDeviceSynchronize();
    *done = 0;
    finish_late<<<1, 1, 0, busy>>>(done, std::atoi(argv[1]));
    row.call();
    std::printf("%s: %s\n", row.text, *static_cast<volatile int*>(done) ? "waits" : "returns");
    cudaDeviceSynchronize();
  }
  return cudaGetLastError();
}
