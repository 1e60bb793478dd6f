// Hopper's instructions, one function each, for the test programs. Needs sm_90a.
#pragma once

#include <cstdint>

__device__ __forceinline__ uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

__device__ __forceinline__ void fence_proxy() { asm volatile("fence.proxy.async;" ::: "memory"); }

__device__ __forceinline__ void init(uint64_t& mbarrier, int arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&mbarrier)), "r"(arrivals)
               : "memory");
}

// The whole block calls.
__device__ __forceinline__ void init_and_sync(uint64_t& mbarrier, int arrivals) {
  if (threadIdx.x == 0) init(mbarrier, arrivals);
  fence_proxy();
  __syncthreads();
}

__device__ __forceinline__ void arrive(uint64_t& mbarrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(&mbarrier)) : "memory");
}

__device__ __forceinline__ void arrive_expecting(uint64_t& mbarrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(&mbarrier)),
               "r"(bytes)
               : "memory");
}

__device__ __forceinline__ void wait(uint64_t& mbarrier, int parity) {
  asm volatile(
      "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;"
      "  @!done bra again; }" ::"r"(shared_address(&mbarrier)),
      "r"(parity)
      : "memory");
}

__device__ __forceinline__ void bulk_load(void* to, const void* from, int bytes,
                                          uint64_t& mbarrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(to)),
      "l"(from), "r"(bytes), "r"(shared_address(&mbarrier))
      : "memory");
}

// One group of its own.
__device__ __forceinline__ void bulk_store(void* to, const void* from, int bytes) {
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::
          "l"(to),
      "r"(shared_address(from)), "r"(bytes)
      : "memory");
}

__device__ __forceinline__ void wait_for_bulk_stores() {
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ __forceinline__ void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

template <class T>
__device__ __forceinline__ T* in_block(T* own, int rank) {
  return static_cast<T*>(__cluster_map_shared_rank(own, rank));
}

// `swizzle` is 0 for none, then 1, 2 and 3 for 128, 64 and 32 bytes.
__device__ __forceinline__ uint64_t describe(const void* start, uint64_t leading_bytes,
                                             uint64_t stride_bytes, uint64_t swizzle = 0) {
  return (shared_address(start) & 0x3FFFF) >> 4 | leading_bytes >> 4 << 16 |
         stride_bytes >> 4 << 32 | swizzle << 62;
}

// One group of its own: a 64 x 32 matrix of bytes, which are 2048 bytes, times its first 8 rows.
__device__ __forceinline__ void start_product(int (&sums)[4], const void* matrix) {
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%0, %1, %2, %3}, %4, %4, 1;"
      "wgmma.commit_group.sync.aligned;"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "l"(describe(matrix, 128, 256))
      : "memory");
}

__device__ __forceinline__ void wait_for_products(int (&sums)[4]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])::"memory");
}
