#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

namespace smemkit::device {

/// An unsigned type that moves 1, 2, 4, 8 or 16 aligned bytes in one access.
template <int kBytes>
using Word = std::conditional_t<
    kBytes == 1, uint8_t,
    std::conditional_t<
        kBytes == 2, uint16_t,
        std::conditional_t<kBytes == 4, uint32_t, std::conditional_t<kBytes == 8, uint2, uint4>>>>;

/// Starts a copy of 4, 8 or 16 aligned bytes from global to shared memory that holds no register
/// while it is in flight. The bytes are there, for this thread, once a wait has covered the copy;
/// other threads need a barrier after that. Before sm_80 it is a plain copy.
template <int kBytes>
__device__ __forceinline__ void copy_async(void* shared, const void* global) {
  static_assert(kBytes == 4 || kBytes == 8 || kBytes == 16);
#if __CUDA_ARCH__ >= 800
  const auto to = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
  if constexpr (kBytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(global), "n"(kBytes)
                 : "memory");
  }
#else
  *static_cast<Word<kBytes>*>(shared) = *static_cast<const Word<kBytes>*>(global);
#endif
}

/// Asks for aligned bytes (a multiple of 16) of global memory to be brought into the L2 cache. One
/// thread calls. Before sm_90 it does nothing.
__device__ __forceinline__ void prefetch_to_l2([[maybe_unused]] const void* global,
                                               [[maybe_unused]] int bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes));
#endif
}

/// Makes one group of the copies that this thread has started since its last group.
__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most the newest `kPending` of this thread's groups are still in flight.
template <int kPending>
__device__ __forceinline__ void wait_copy_groups() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
#endif
}

/// Waits for every copy that this thread has started.
__device__ __forceinline__ void wait_copies() {
  commit_copies();
  wait_copy_groups<0>();
}

}  // namespace smemkit::device
