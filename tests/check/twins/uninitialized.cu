#include <cuda_fp16.h>
#include <mma.h>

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

template <bool kFixed>
__global__ void sum_never_cleared(const int* in, int* out) {
  int sum;
  if constexpr (kFixed) sum = 0;
#pragma unroll 1
  for (int i = 0; i < in[9]; ++i) sum += in[i + threadIdx.x];  // fault
  out[threadIdx.x] = sum;                                      // fault
}

template <bool kFixed>
__global__ void set_in_some_lanes(const int* in, int* out) {
  int value;
  if (threadIdx.x < in[20]) value = in[threadIdx.x];
  const int next = __shfl_down_sync(~0U, value, 1);
  out[threadIdx.x] = kFixed && threadIdx.x + 1 >= in[20] ? 0 : next;  // fault
}

template <bool kFixed>
__global__ void local_list_read_past_its_length(const int* in, int* out) {
  int list[16], length = 0;
  for (int i = 0; i < in[16]; ++i)
    if (in[i + threadIdx.x] % 2 != 0) list[length++] = i;
  out[threadIdx.x] = in[list[kFixed ? length - 1 : length]];  // fault
}

template <bool kFixed>
__global__ void fragment_never_filled(const int* in, int* out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, signed char, row_major> a;
  fragment<matrix_b, 16, 16, 16, signed char, col_major> b;
  fragment<accumulator, 16, 16, 16, int> sums;
  if (kFixed) fill_fragment(sums, 0);
  load_matrix_sync(a, reinterpret_cast<const signed char*>(in), 16);
  load_matrix_sync(b, reinterpret_cast<const signed char*>(in), 16);
  mma_sync(sums, a, b, sums);                       // fault
  store_matrix_sync(out, sums, 16, mem_row_major);  // fault
}

template <bool kFixed>
__global__ void plain_copy(const int* in, int* out) {
  __shared__ int tile[33];
  tile[threadIdx.x] = in[threadIdx.x];
  if (kFixed && threadIdx.x == 0) tile[32] = 0;
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x + 1];  // fault
}

template <bool kFixed>
__global__ void flag_that_nobody_set(const int* in, int* out) {
  __shared__ unsigned flags;
  if (threadIdx.x < 20) atomicOr(&flags, 1U << threadIdx.x);
  __syncthreads();
  if (flags >> (kFixed ? in[19] : in[20]) & 1) out[threadIdx.x] = in[threadIdx.x];  // fault
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(counter_never_cleared), {.block = 64, .results = 1}},
                   {KERNELS(masked_by_multiplying), {.block = 64, .results = 64}},
                   {KERNELS(decides_a_branch), {.block = 32}},
                   {KERNELS(used_as_an_index), {.block = 32}},
                   {KERNELS(adds_to_fresh_allocation), {.block = 32, .results = 32}},
                   {KERNELS(half_of_a_pair), {.block = 32, .results = 32}},
                   {KERNELS(sum_never_cleared), {.block = 32, .results = 32}},
                   {KERNELS(set_in_some_lanes), {.block = 32, .results = 32}},
                   {KERNELS(local_list_read_past_its_length), {.block = 32}},
                   {KERNELS(fragment_never_filled), {.block = 32, .results = 256}},
                   {KERNELS(plain_copy), {.block = 32, .results = 32}},
                   {KERNELS(flag_that_nobody_set), {.block = 32}}});
}
