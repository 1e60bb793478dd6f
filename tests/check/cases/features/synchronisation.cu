// Correct programs in which lanes, warps and blocks wait for each other.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cuda/atomic>

#include "expect.cuh"

namespace cg = cooperative_groups;

constexpr int kBlocks = 5, kThreads = 128;

__global__ void count_under_lock(int* lock, int* total) {
  if (threadIdx.x % 20 != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total += 1;
  __threadfence();
  atomicExch(lock, 0);
}

// Each block waits for the one after it, which has not started yet.
__global__ void pass_backwards(int* flags, int* sums) {
  using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
  const int b = blockIdx.x, i = b * kThreads + threadIdx.x;
  if (threadIdx.x == 0 && b + 1 < kBlocks) {
    while (Flag(flags[b + 1]).load(cuda::memory_order_acquire) == 0) __nanosleep(20);
    flags[b + 1] = 0;
  }
  __syncthreads();
  sums[i] = 1 + (b + 1 < kBlocks ? sums[i + kThreads] : 0);
  __syncthreads();
  if (threadIdx.x == 0) Flag(flags[b]).store(1, cuda::memory_order_release);
}

// CUDA's own idiom: one fence, and a plain store that resets the counter.
__global__ void last_block_sums(unsigned* tickets, int* parts, int* total) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = blockIdx.x;
    __threadfence();
    is_last = atomicInc(tickets, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(total, parts[threadIdx.x]);
  if (is_last && threadIdx.x == 0) *tickets = 0;
}

__global__ void rotate_grid(int* values) {
  const cg::grid_group grid = cg::this_grid();
  for (int step = 0; step < 3; ++step) {
    const int next = values[(grid.thread_rank() + 200) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next;
    grid.sync();
  }
}

__global__ void groups(int* out) {
  const cg::thread_block block = cg::this_thread_block();
  const int t = threadIdx.x;
  int sum = cg::reduce(cg::tiled_partition<64>(block), t, cg::plus<int>());
  sum += cg::reduce(cg::tiled_partition<128>(block), t, cg::greater<int>()) - 127;
  if (t % 3 == 0) sum += cg::coalesced_threads().size();
  // The two arms meet in one shuffle, from different instructions.
  if (t % 2 == 0) {
    sum += __shfl_xor_sync(~0U, t, 1);
  } else {
    sum -= __shfl_xor_sync(~0U, 2 * t, 1);
  }
  out[t] = sum + __syncthreads_count(t < 7);
}

int main() {
  int* words = upload(std::vector<int>(2));
  count_under_lock<<<kBlocks, kThreads>>>(words, words + 1);
  EXPECT(download(words, 2)[1] == kBlocks * 7);

  int* sums = uninitialized<int>(kBlocks * kThreads);
  pass_backwards<<<kBlocks, kThreads>>>(upload(std::vector<int>(kBlocks)), sums);
  EXPECT(download(sums, kThreads) == std::vector<int>(kThreads, kBlocks));

  int* total = upload(std::vector<int>(1));
  last_block_sums<<<100, kThreads>>>(upload(std::vector<unsigned>(1)), uninitialized<int>(100),
                                     total);
  EXPECT(download(total, 1)[0] == 4950);

  constexpr int kCount = kBlocks * kThreads;
  int* values = upload(tabulate(kCount, [](int i) { return i; }));
  void* arguments[] = {&values};
  EXPECT(cudaLaunchCooperativeKernel(rotate_grid, kBlocks, kThreads, arguments) == cudaSuccess);
  EXPECT(download(values, kCount) == tabulate(kCount, [](int i) { return (i + 600) % kCount; }));

  groups<<<1, kThreads>>>(values);
  EXPECT(download(values, kThreads) == tabulate(kThreads, [](int t) {
           const int peers = t % 3 != 0 ? 0 : t / 32 == 2 ? 10 : 11;
           return (t < 64 ? 2016 : 6112) + peers + (t % 2 == 0 ? 2 * (t + 1) : 1 - t) + 7;
         }));
}
