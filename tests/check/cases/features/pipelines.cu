// Correct programs that use the toolkit's barriers, pipelines and clusters.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>

#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/ptx>

#include "expect.cuh"

// clang-tidy, unlike nvcc, refuses a shared variable that has a constructor.
#ifdef __clang__
#undef __shared__
#define __shared__  // NOLINT(bugprone-reserved-identifier)
#endif

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr int kThreads = 64, kRounds = 5, kBytes = kThreads * sizeof(int);

// Each kernel gives thread t the sum over all rounds of element 63 - t.
__device__ int mirrored() { return kThreads - 1 - threadIdx.x; }

// An aligned size makes `memcpy_async` a bulk copy; a plain one makes it `cp.async`.
template <class Size>
__global__ void through_barrier(const int* in, int* out) {
  __shared__ __align__(16) int tile[kThreads];
  __shared__ Barrier barrier;
  const cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, kThreads);
  block.sync();
  int sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    cuda::memcpy_async(block, tile, in + round * kThreads, Size(kBytes), barrier);
    barrier.arrive_and_wait();
    sum += tile[mirrored()];
    barrier.wait(barrier.arrive());
  }
  out[threadIdx.x] = sum;
}

template <class Size>
__global__ void through_block_pipeline(const int* in, int* out) {
  __shared__ __align__(16) int stages[2][kThreads];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cg::thread_block block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int round = 0, next = 0; round < kRounds; ++round) {
    for (; next < min(round + 2, kRounds); ++next) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[next % 2], in + next * kThreads, Size(kBytes), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum += stages[round % 2][mirrored()];
    pipeline.consumer_release();
  }
  out[threadIdx.x] = sum;
}

__global__ void through_thread_pipeline(const int* in, int* out) {
  __shared__ int stages[kRounds][kThreads];
  auto pipeline = cuda::make_pipeline();
  for (int round = 0; round < kRounds; ++round) {
    pipeline.producer_acquire();
    cuda::memcpy_async(&stages[round][threadIdx.x], in + round * kThreads + threadIdx.x,
                       sizeof(int), pipeline);
    pipeline.producer_commit();
  }
  int sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    pipeline.consumer_wait();
    __syncthreads();
    sum += stages[round][mirrored()];
    pipeline.consumer_release();
  }
  out[threadIdx.x] = sum;
}

__global__ void through_group_copy(const int* in, int* out) {
  __shared__ int tile[kThreads];
  const cg::thread_block block = cg::this_thread_block();
  int sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    cg::memcpy_async(block, tile, in + round * kThreads, sizeof tile);
    cg::wait(block);
    sum += tile[mirrored()];
    block.sync();
  }
  out[threadIdx.x] = sum;
}

// One block for each round adds into the first block's memory, which all then read.
__global__ void __cluster_dims__(kRounds) through_cluster(const int* in, int* out) {
  __shared__ int sums[kThreads];
  const cg::cluster_group cluster = cg::this_cluster();
  int* const first = cluster.map_shared_rank(sums, 0);
  sums[threadIdx.x] = 0;
  cluster.sync();
  atomicAdd(&first[threadIdx.x], in[cluster.thread_rank()]);
  cluster.sync();
  if (cluster.block_rank() == kRounds - 1) out[threadIdx.x] = first[mirrored()];
  cluster.sync();
}

// The first block loads all rounds for both. Each sums them, and the second sends the first its
// sums by a bulk copy.
__global__ void __cluster_dims__(2) through_multicast(const int* in, int* out) {
  __shared__ __align__(16) int rounds[kRounds][kThreads], sums[kThreads], others[kThreads];
  __shared__ uint64_t landed;
  const cg::cluster_group cluster = cg::this_cluster();
  const bool is_first = cluster.block_rank() == 0, leads = threadIdx.x == 0;
  const auto expect_bytes = [&](uint32_t bytes) {
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared, &landed,
                                   bytes);
  };
  if (leads) ptx::mbarrier_init(&landed, 1);
  if (leads) expect_bytes(sizeof rounds);
  ptx::fence_proxy_async();
  cluster.sync();
  if (is_first && leads)
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, rounds, in, sizeof rounds, &landed,
                       uint16_t{3});
  while (!ptx::mbarrier_try_wait_parity(&landed, 0)) continue;
  int sum = 0;
  for (const auto& round : rounds) sum += round[threadIdx.x];
  sums[threadIdx.x] = sum;
  ptx::fence_proxy_async();
  cluster.sync();
  if (is_first) {
    if (leads) expect_bytes(kBytes);
    while (!ptx::mbarrier_try_wait_parity(&landed, 1)) continue;
    out[threadIdx.x] = 2 * others[mirrored()] - sums[mirrored()];
  } else if (leads) {
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_shared, cluster.map_shared_rank(others, 0),
                       sums, uint32_t{kBytes}, cluster.map_shared_rank(&landed, 0));
  }
  cluster.sync();
}

int main() {
  const int* const in = upload(tabulate(kRounds * kThreads, [](int i) { return i; }));
  const auto sums_of = [&](void (*kernel)(const int*, int*), int blocks = 1) {
    int* const out = uninitialized<int>(kThreads);
    kernel<<<blocks, kThreads>>>(in, out);
    return download(out, kThreads);
  };
  const auto sums = tabulate(kThreads, [](int t) { return kRounds * (63 - t) + 10 * kThreads; });
  EXPECT(sums_of(through_barrier<size_t>) == sums);
  EXPECT(sums_of(through_barrier<cuda::aligned_size_t<16>>) == sums);
  EXPECT(sums_of(through_block_pipeline<size_t>) == sums);
  EXPECT(sums_of(through_block_pipeline<cuda::aligned_size_t<16>>) == sums);
  EXPECT(sums_of(through_thread_pipeline) == sums);
  EXPECT(sums_of(through_group_copy) == sums);
  EXPECT(sums_of(through_cluster, kRounds) == sums);
  EXPECT(sums_of(through_multicast, 2) == sums);
}
