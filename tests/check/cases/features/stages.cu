// A correct program whose every kernel depends on all blocks of the one before, which makes skipped
// work easy to mistake for faults. With an argument, the last block of the last kernel has a race.
#include <cuda/atomic>

#include "expect.cuh"

constexpr int kBlocks = 50, kThreads = 64, kCount = kBlocks * kThreads;

__device__ int index() { return blockIdx.x * kThreads + threadIdx.x; }

__global__ void make_places(int* places) { places[index()] = kCount - 1 - index(); }

// Were the places not all different, the stores would race.
__global__ void scatter(const int* places, int* values) {
  values[places[(index() + kThreads) % kCount]] = index();
}

__global__ void count_zeros(const int* values, int* count) {
  if (values[index()] == 0) atomicAdd(count, 1);
}

// Each block waits for the one before it.
__global__ void chain(int* links) {
  using Link = cuda::atomic_ref<int, cuda::thread_scope_device>;
  int before = 0;
  while (blockIdx.x > 0 && before == 0) before = Link(links[blockIdx.x - 1]).load();
  Link(links[blockIdx.x]).store(before + 1);
}

__global__ void rotate(int* values, bool has_race) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x] = values[index()];
  if (!has_race || blockIdx.x != kBlocks - 1) __syncthreads();
  values[index()] = tile[(threadIdx.x + 1) % kThreads];
}

int main(int argc, char**) {
  int* const places = upload(std::vector<int>(kCount));
  int* const values = uninitialized<int>(kCount);
  int* const count = upload(std::vector<int>(1));
  make_places<<<kBlocks, kThreads>>>(places);
  scatter<<<kBlocks, kThreads>>>(places, values);
  count_zeros<<<kBlocks, kThreads>>>(values, count);
  make_places<<<download(count, 1)[0], kThreads>>>(places);
  chain<<<kBlocks, 1>>>(upload(std::vector<int>(kBlocks)));
  rotate<<<kBlocks, kThreads>>>(values, argc > 1);
  cudaDeviceSynchronize();
}
