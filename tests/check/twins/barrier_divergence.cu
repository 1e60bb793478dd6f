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

template <bool kFixed>
__global__ void idle_warp_skips_a_round(const int* in, int* out) {
  int sum = 0;
#pragma unroll 1
  for (int round = 0; round < in[4]; ++round) {
    const bool is_idle = round == threadIdx.x / 32;
    if (!kFixed && is_idle) continue;
    if (!is_idle) sum += in[round];
    __syncthreads();  // fault
  }
  out[threadIdx.x] = sum;
}

__device__ __noinline__ int count_votes(int vote) { return __syncthreads_count(vote); }

template <bool kFixed>
__global__ void lanes_skip_a_round_of_calls(const int* in, int* out) {
  int sum = 0;
#pragma unroll 1
  for (int round = 0; round < in[4]; ++round)
    if (kFixed || round != threadIdx.x % 2) sum += count_votes(in[round] > threadIdx.x);
  out[threadIdx.x] = sum;
}

// Loops of any length may lie within a round, even at its very start or end.
template <bool kFixed>
__global__ void uneven_loops_within_a_round(const int* in, int* out) {
  unsigned state = threadIdx.x;
  for (;;) {
    do state = state * 1664525 + 1013904223;
    while (state >> 30 != 0);
    if (!kFixed && threadIdx.x < 32) {
      __syncthreads();  // fault
      out[64] = 0;
    } else {
      __syncthreads();
    }
    if (__syncthreads_or(state % 256 == 0)) break;
#pragma unroll 1
    for (int i = 0; i < threadIdx.x % 3; ++i) state += in[i];
  }
  out[threadIdx.x] = state;
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(barrier_under_guard), {1, 64}},
                   {KERNELS(uneven_trip_count), {1, 64}},
                   {KERNELS(barrier_inside_a_call), {1, 64}},
                   {KERNELS(one_function_from_two_branches), {1, 64}},
                   {KERNELS(idle_warp_skips_a_round), {1, 64}},
                   {KERNELS(lanes_skip_a_round_of_calls), {1, 64}},
                   {KERNELS(uneven_loops_within_a_round), {1, 64}}});
}
