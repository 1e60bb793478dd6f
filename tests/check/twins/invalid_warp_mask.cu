#include "twins.cuh"

template <bool kFixed>
__global__ void mask_omits_caller(const int* in, int* out) {
  const unsigned mask = kFixed ? 0xffffffff : 0xfffffff;
  out[threadIdx.x] = __shfl_sync(mask, in[threadIdx.x], 0);  // fault
}

template <bool kFixed>
__global__ void named_lanes_never_come(const int* in, int* out) {
  const int t = threadIdx.x;
  int value = in[t];
  if (t < 16) value += __shfl_xor_sync(kFixed ? 0xffff : 0xffffffff, value, 1);  // fault
  __syncthreads();
  out[t] = value;
}

template <bool kFixed>
__global__ void fetches_from_exited_lane(const int* in, int* out) {
  const int t = threadIdx.x;
  if (t >= 20) return;
  const int next = __shfl_down_sync(0xfffff, in[t], 1);  // fault
  out[t] = kFixed && t == 19 ? 0 : next;
}

template <bool kFixed>
__global__ void vote_without_caller(const int* in, int* out) {
  const int t = threadIdx.x;
  const unsigned half = kFixed && t >= 16 ? 0xffff0000 : 0xffff;
  out[t] = __ballot_sync(half, in[t] % 3 == 0);  // fault
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(mask_omits_caller), {1, 32}},
                   {KERNELS(named_lanes_never_come), {1, 32}},
                   {KERNELS(fetches_from_exited_lane), {1, 32}},
                   {KERNELS(vote_without_caller), {1, 32}}});
}
