// Races that come from a scope, a direction or a cache. Kernels that need a zero take the first
// word of `in`.
#include "../../cases/features/hopper.cuh"
#include "../twins.cuh"

__device__ int lock, flag;

template <bool kFixed>
__global__ void volatile_sum(const int* in, int* out) {
  volatile int* total = const_cast<int*>(in);
  if (kFixed) atomicAdd(const_cast<int*>(in), 1);
  if (!kFixed) *total += 1;  // fault
}

template <bool kFixed>
__global__ void volatile_maximum(const int* in, int* out) {
  volatile int* most = const_cast<int*>(in);
  const int own = in[1 + blockIdx.x];
  if (kFixed) atomicMax(const_cast<int*>(in), own);
  if (!kFixed && own > *most) *most = own;  // fault
}

template <bool kFixed>
__global__ void volatile_count_up_to_a_limit(const int* in, int* out) {
  volatile int* count = const_cast<int*>(in);
  if (kFixed && threadIdx.x != 0) return;
  const int before = *count;                // fault
  if (before < in[9]) *count = before + 1;  // fault
}

template <bool kFixed>
__global__ void volatile_lock(const int* in, int* out) {
  volatile int* taken = &lock;
  while (*taken != 0 || (kFixed && atomicCAS(&lock, 0, 1) != 0)) continue;
  if (!kFixed) *taken = 1;  // fault
  __threadfence();
  *const_cast<int*>(in) += 2;
  __threadfence();
  *taken = 0;  // fault
}

template <bool kFixed>
__global__ void volatile_reset_among_atomics(const int* in, int* out) {
  int* count = const_cast<int*>(in);
  atomicAdd(count, 1);  // fault
  if (blockIdx.x != 0) return;
  while (kFixed && *static_cast<volatile int*>(count) != gridDim.x) continue;
  *static_cast<volatile int*>(count) = 0;  // fault
}

template <bool kFixed>
__global__ void volatile_data_without_fence(const int* in, int* out) {
  volatile int *data = out, *ready = &flag;
  if (blockIdx.x == 0) {
    *data = in[7];  // fault
    if (kFixed) __threadfence();
    *ready = 1;
  } else {
    while (*ready == 0) continue;
    out[1] = *data;  // fault
  }
}

template <bool kFixed>
__global__ void one_taker_of_a_lock_does_not_fence(const int* in, int* out) {
  int* total = const_cast<int*>(in);
  if (blockIdx.x == 0) {
    while (atomicCAS(&lock, 0, 1) != 0) continue;  // fault
    if (kFixed) __threadfence();
    *total += 2;
  } else {
    while (atomicCAS(&lock, 0, 1) != 0) continue;  // fault
    __threadfence();
    *total *= 3;
  }
  __threadfence();
  atomicExch(&lock, 0);
}

template <bool kFixed>
__global__ void block_fence_after_a_lock(const int* in, int* out) {
  while (atomicCAS(&lock, 0, 1) != 0) continue;  // fault
  kFixed ? __threadfence() : __threadfence_block();
  *const_cast<int*>(in) += 2;
  __threadfence();
  atomicExch(&lock, 0);
}

template <bool kFixed>
__global__ void ticket_before_the_barrier(const int* in, int* out) {
  __shared__ bool is_last;
  out[blockIdx.x * 64 + threadIdx.x] = in[threadIdx.x];  // fault
  __threadfence();
  if (kFixed) __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(&flag, 1) == gridDim.x - 1;
  __syncthreads();
  if (is_last) out[1024 + threadIdx.x] = out[threadIdx.x];  // fault
}

template <bool kFixed>
__global__ void read_only_load_after_barrier(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];  // fault
  __syncthreads();
  out[64 + threadIdx.x] = kFixed ? out[63 - threadIdx.x] : __ldg(out + 63 - threadIdx.x);  // fault
}

template <bool kFixed>
__global__ void clamped_read_is_kept(const int* in, int* out) {
  float* data = reinterpret_cast<float*>(const_cast<int*>(in));
  const float value = __ldcg(data + min(kFixed ? 63 : 39, threadIdx.x));  // fault
  if (threadIdx.x < in[100] - 60) data[threadIdx.x] = 2 * value;          // fault
  if (threadIdx.x == in[150] - 100) *out = value;
}

template <bool kFixed>
__global__ void bulk_store_read_back_too_soon(const int* in, int* out) {
  __shared__ __align__(16) int tile[128];
  tile[threadIdx.x] = in[threadIdx.x];
  fence_proxy();
  __syncthreads();
  if (threadIdx.x == 0) bulk_store(out, tile, sizeof tile);  // fault
  if (kFixed) wait_for_bulk_stores();
  __syncthreads();
  out[128 + threadIdx.x] = out[threadIdx.x];  // fault
  wait_for_bulk_stores();
}

template <bool kFixed>
__global__ void bulk_stores_of_different_tiles(const int* in, int* out) {
  __shared__ __align__(16) int tile[128];
  tile[threadIdx.x] = in[threadIdx.x] + blockIdx.x;
  fence_proxy();
  __syncthreads();
  if (threadIdx.x == 0) bulk_store(out + kFixed * 128 * blockIdx.x, tile, sizeof tile);  // fault
  wait_for_bulk_stores();
}

template <bool kFixed>
__global__ void global_proxy_fence_for_shared(const int* in, int* out) {
  __shared__ __align__(16) int tile[128];
  tile[threadIdx.x] = in[threadIdx.x];  // fault
  if (kFixed) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  asm volatile("fence.proxy.async.global; fence.proxy.alias;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) bulk_store(out, tile, sizeof tile);  // fault
  wait_for_bulk_stores();
}

template <bool kFixed>
__global__ void __cluster_dims__(2) relaxed_arrival_after_init(const int* in, int* out) {
  __shared__ uint64_t met;
  if (threadIdx.x == 0) init(met, 128);  // fault
  if (kFixed) asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  arrive(met);  // fault
  wait(met, 0);
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(volatile_sum), {1, 32}},
                   {KERNELS(volatile_maximum), {4, 1}},
                   {KERNELS(volatile_count_up_to_a_limit), {1, 32}},
                   {KERNELS(volatile_lock), {4, 1}},
                   {KERNELS(volatile_reset_among_atomics), {4, 1}},
                   {KERNELS(volatile_data_without_fence), {2, 1}},
                   {KERNELS(one_taker_of_a_lock_does_not_fence), {2, 1}},
                   {KERNELS(block_fence_after_a_lock), {2, 1}},
                   {KERNELS(ticket_before_the_barrier), {4, 64}},
                   {KERNELS(read_only_load_after_barrier), {1, 64}},
                   {KERNELS(clamped_read_is_kept), {1, 64}},
                   {KERNELS(bulk_store_read_back_too_soon), {1, 128}},
                   {KERNELS(bulk_stores_of_different_tiles), {2, 128}},
                   {KERNELS(global_proxy_fence_for_shared), {1, 128}},
                   {KERNELS(relaxed_arrival_after_init), {2, 128}}});
}
