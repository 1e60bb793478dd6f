#include "twins.cuh"

template <bool kFixed>
__global__ void barrier_under_guard(const int* in, int* out) {
  __shared__ int tile[64];
  const int t = threadIdx.x;
  if (t < 40) {
    tile[t] = in[t];
    if (!kFixed) __syncthreads();  // fault
  }
  if (kFixed) __syncthreads();
  out[t] = tile[t % 40];
}

template <bool kFixed>
__global__ void uneven_trip_count(const int* in, int* out) {
  __shared__ int tile[64];
  const int t = threadIdx.x, n = in[96];
  int sum = 0;
#pragma unroll 1
  for (int start = 0; (kFixed ? start : start + t) < n; start += 64) {
    tile[t] = in[start + t];
    __syncthreads();  // fault
    sum += tile[63 - t];
    __syncthreads();
  }
  tile[t] = sum;
  __syncthreads();
  out[t] = tile[63 - t];
}

__device__ __noinline__ int mirrored(int* tile, int value) {
  tile[threadIdx.x] = value;
  __syncthreads();
  return tile[63 - threadIdx.x];
}

template <bool kFixed>
__global__ void barrier_inside_a_call(const int* in, int* out) {
  __shared__ int tile[64];
  const int t = threadIdx.x;
  int value = in[t];
  if (kFixed || t % 2 == 0) value = mirrored(tile, value);
  __syncthreads();  // fault
  out[t] = value;
}

__device__ __noinline__ int exchanged(int* tile, int value) {
  tile[threadIdx.x] = value;
  __syncthreads();
  return tile[63 - threadIdx.x];
}

template <bool kFixed>
__global__ void one_function_from_two_branches(const int* in, int* out) {
  __shared__ int tile[64];
  const int t = threadIdx.x;
  if (kFixed || t < 32) {
    out[t] = exchanged(tile, in[t]);  // fault
  } else {
    out[t + 64] = exchanged(tile, in[t] * in[t + 1]) + 1;  // fault
  }
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(barrier_under_guard), {1, 64}},
                   {KERNELS(uneven_trip_count), {1, 64}},
                   {KERNELS(barrier_inside_a_call), {1, 64}},
                   {KERNELS(one_function_from_two_branches), {1, 64}}});
}
