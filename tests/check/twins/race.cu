#include <cuda_pipeline_primitives.h>

#include "twins.cuh"

template <bool kFixed>
__global__ void broadcast(const int* in, int* out) {
  __shared__ int scale;
  if (threadIdx.x == 0) scale = in[3];  // fault
  if (kFixed) __syncthreads();
  out[threadIdx.x] = in[threadIdx.x] * scale;  // fault
}

template <bool kFixed>
__global__ void shift_in_place(const int* in, int* out) {
  __shared__ int tile[64];
  const int t = threadIdx.x;
  tile[t] = in[t];
  __syncthreads();
  const int next = tile[(t + 1) % 64];  // fault
  if (kFixed) __syncthreads();
  tile[t] = next;  // fault
  __syncthreads();
  out[t] = tile[63 - t];
}

template <bool kFixed>
__global__ void exchange_within_warp(const int* in, int* out) {
  __shared__ int tile[32];
  const int t = threadIdx.x;
  tile[t] = in[t];  // fault
  if (kFixed) __syncwarp();
  out[t] = tile[t ^ 1];  // fault
}

template <bool kFixed>
__global__ void warp_barrier_across_warps(const int* in, int* out) {
  __shared__ int tile[64];
  const int t = threadIdx.x;
  tile[t] = in[t];  // fault
  kFixed ? __syncthreads() : __syncwarp();
  out[t] = tile[t ^ 32];  // fault
}

template <bool kFixed>
__global__ void clear_while_counting(const int* in, int* out) {
  __shared__ int bins[8];
  const int t = threadIdx.x;
  if (t < 8) bins[t] = 0;  // fault
  if (kFixed) __syncthreads();
  atomicAdd(&bins[in[t] % 8], 1);  // fault
  __syncthreads();
  if (t < 8) out[t] = bins[t];
}

template <bool kFixed>
__global__ void blocks_share_an_output(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[kFixed ? i : threadIdx.x] = in[i];  // fault
}

template <bool kFixed>
__global__ void word_overlaps_bytes(const int* in, int* out) {
  __shared__ int words[16];
  const int t = threadIdx.x;
  reinterpret_cast<char*>(words)[t] = in[t];  // fault
  if (kFixed) __syncthreads();
  out[t] = words[t / 4];  // fault
}

template <bool kFixed>
__global__ void read_own_async_copy(const int* in, int* out) {
  __shared__ int tile[32];
  const int t = threadIdx.x;
  __pipeline_memcpy_async(&tile[t], &in[t], sizeof(int));  // fault
  __pipeline_commit();
  if (kFixed) __pipeline_wait_prior(0);
  __syncthreads();
  out[t] = tile[t];  // fault
}

template <bool kFixed>
__global__ void flag_without_fence(const int* in, int* out) {
  __shared__ int message, ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    message = in[7];  // fault
    if (kFixed) __threadfence_block();
    atomicExch(&ready, 1);
  } else if (threadIdx.x == 0) {
    while (atomicAdd(&ready, 0) == 0) continue;
    if (kFixed) __threadfence_block();
    *out = message;  // fault
  }
}

template <bool kFixed>
__global__ void last_thread_reads_a_count(const int* in, int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  const int slot = atomicAdd(&count, 1);  // fault
  if (slot < in[100]) out[1 + slot] = threadIdx.x;
  if (kFixed ? slot == 63 : threadIdx.x == 63) *out = count;  // fault
}

template <bool kFixed>
__global__ void last_block_reads_a_count(const int* in, int* out) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    const int ticket = atomicAdd(const_cast<int*>(in), 1);  // fault
    out[1 + blockIdx.x] = ticket;
    is_last = (kFixed ? ticket : blockIdx.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x == 40) *out = *in;  // fault
}

template <bool kFixed>
__global__ void every_block_clears_a_flag(const int* in, int* out) {
  int* flag = out + (kFixed ? blockIdx.x : 0);
  if (threadIdx.x == 0) *flag = 0;  // fault
  __syncthreads();
  if (in[blockIdx.x * 64 + threadIdx.x] == 200) *flag = 1;  // fault
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(broadcast), {1, 64}},
                   {KERNELS(shift_in_place), {1, 64}},
                   {KERNELS(exchange_within_warp), {1, 32}},
                   {KERNELS(warp_barrier_across_warps), {1, 64}},
                   {KERNELS(clear_while_counting), {1, 128}},
                   {KERNELS(blocks_share_an_output), {4, 32}},
                   {KERNELS(word_overlaps_bytes), {1, 64}},
                   {KERNELS(read_own_async_copy), {1, 32}},
                   {KERNELS(flag_without_fence), {1, 64}},
                   {KERNELS(last_thread_reads_a_count), {1, 64}},
                   {KERNELS(last_block_reads_a_count), {4, 64}},
                   {KERNELS(every_block_clears_a_flag), {4, 64}}});
}
