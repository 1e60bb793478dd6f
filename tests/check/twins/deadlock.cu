// The faulty kernels hang a real GPU.
#include "twins.cuh"

template <bool kFixed>
__global__ void lock_never_released(const int* in, int* out) {
  __shared__ int lock;
  if (threadIdx.x == 0) lock = 0;
  __syncthreads();
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(&lock, 0, 1) != 0) continue;  // fault
  out[threadIdx.x] = in[threadIdx.x];
  if (kFixed) atomicExch(&lock, 0);
}

template <bool kFixed>
__global__ void flag_set_after_barrier(const int* in, int* out) {
  __shared__ int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (kFixed && threadIdx.x == 32) atomicExch(&ready, 1);
  if (threadIdx.x == 0)
    while (atomicAdd(&ready, 0) == 0) continue;  // fault
  __syncthreads();
  if (!kFixed && threadIdx.x == 32) atomicExch(&ready, 1);
  out[threadIdx.x] = in[threadIdx.x];
}

template <bool kFixed>
__global__ void different_named_barriers(const int* in, int* out) {
  const int id = kFixed ? 1 : 1 + threadIdx.x / 32;
  asm volatile("bar.sync %0, 64;" ::"r"(id));  // fault
  out[threadIdx.x] = in[threadIdx.x];
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(lock_never_released), {1, 64}},
                   {KERNELS(flag_set_after_barrier), {1, 64}},
                   {KERNELS(different_named_barriers), {1, 64}}});
}
