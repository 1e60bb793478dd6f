#include "twins.cuh"

template <bool kFixed>
__global__ void no_room_for_halo(const int* in, int* out) {
  __shared__ int tile[kFixed ? 65 : 64];
  const int t = threadIdx.x;
  if (t == 0) tile[0] = 0;
  tile[t + 1] = in[t];  // fault
  __syncthreads();
  out[t] = tile[t];
}

template <bool kFixed>
__global__ void index_before_start(const int* in, int* out) {
  __shared__ int first[32], second[32];
  const int t = threadIdx.x;
  first[t] = second[t] = in[t];
  __syncthreads();
  out[t] = first[31 - t] + second[kFixed ? max(t - 1, 0) : t - 1];  // fault
}

template <bool kFixed>
__global__ void dynamic_size_forgotten(const int* in, int* out) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = in[threadIdx.x];  // fault
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x];
}

template <bool kFixed>
__global__ void guard_off_by_one(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (kFixed ? i < kElements : i <= kElements) out[i] = i;  // fault
}

template <bool kFixed>
__global__ void wild_pointer(const int* in, int* out) {
  int* target = kFixed ? out : reinterpret_cast<int*>(size_t{4096} * in[5]);
  target[threadIdx.x] = 1;  // fault
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(no_room_for_halo), {1, 64}},
                   {KERNELS(index_before_start), {1, 32}},
                   {KERNELS(dynamic_size_forgotten), {1, 32}, {1, 32, 32 * sizeof(int)}},
                   {KERNELS(guard_off_by_one), {kElements / 256 + 1, 256}},
                   {KERNELS(wild_pointer), {1, 32}}});
}
