#include <cuda_fp16.h>

#include "twins.cuh"

template <bool kFixed>
__global__ void counter_never_cleared(const int* in, int* out) {
  __shared__ int count;
  if (kFixed && threadIdx.x == 0) count = 0;
  __syncthreads();
  atomicAdd(&count, in[threadIdx.x] % 2);
  __syncthreads();
  if (threadIdx.x == 0) *out = count;  // fault
}

template <bool kFixed>
__global__ void masked_by_multiplying(const int* in, int* out) {
  __shared__ float tile[64];
  const int t = threadIdx.x, n = in[50];
  if (t < n) tile[t] = in[t];
  __syncthreads();
  const float value = tile[63 - t], keep = in[63 - t < n];
  out[t] = kFixed ? (keep != 0 ? value : 0) : value * keep;  // fault
}

template <bool kFixed>
__global__ void decides_a_branch(const int* in, int* out) {
  __shared__ int seen[32];
  const int t = threadIdx.x;
  if (kFixed) seen[t] = 0;
  __syncthreads();
  if (t < 16) seen[in[t]] = 1;
  __syncthreads();
  if (seen[t]) out[t] = in[t + 32];  // fault
}

template <bool kFixed>
__global__ void used_as_an_index(const int* in, int* out) {
  __shared__ unsigned slots[32];
  const int t = threadIdx.x;
  if (kFixed || t < 31) slots[t] = t;
  __syncthreads();
  out[t] = in[slots[31 - t] % 32];  // fault
}

template <bool kFixed>
__global__ void adds_to_fresh_allocation(const int* in, int* out) {
  out[threadIdx.x] = (kFixed ? 0 : out[threadIdx.x]) + in[threadIdx.x];  // fault
}

template <bool kFixed>
__global__ void half_of_a_pair(const int* in, int* out) {
  __shared__ __align__(4) __half row[64];
  const int t = threadIdx.x;
  const int length = in[63];
  for (int i = t; i < length; i += 32) row[i] = __int2half_rn(in[i]);
  __syncthreads();
  const __half2 pair = __hmul2(reinterpret_cast<__half2*>(row)[t], __float2half2_rn(2));
  const __half2 again = __floats2half2_rn(__low2float(pair) + 1, __high2float(pair) + 1);
  const bool has_upper = !kFixed || 2 * t + 1 < length;
  out[t] = __half_as_ushort(has_upper ? __high2half(again) : __low2half(again));  // fault
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(counter_never_cleared), {1, 64}},
                   {KERNELS(masked_by_multiplying), {1, 64}},
                   {KERNELS(decides_a_branch), {1, 32}},
                   {KERNELS(used_as_an_index), {1, 32}},
                   {KERNELS(adds_to_fresh_allocation), {1, 32}},
                   {KERNELS(half_of_a_pair), {1, 32}}});
}
