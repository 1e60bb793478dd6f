// Here the fault is in the launch's shape, which `main` gives.
#include "twins.cuh"

template <bool kFixed>
__global__ void too_many_threads(const int* in, int* out) {
  const int i = threadIdx.y * blockDim.x + threadIdx.x;
  out[i] = in[i];
}

template <bool kFixed>
__global__ void empty_grid(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];
}

template <bool kFixed>
__global__ void block_too_deep(const int* in, int* out) {
  out[threadIdx.z] = in[threadIdx.z];
}

template <bool kFixed>
__global__ void __launch_bounds__(128) past_launch_bounds(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];
}

template <bool kFixed>
__global__ void static_plus_dynamic(const int* in, int* out) {
  __shared__ int fixed_part[8 * 1024];
  extern __shared__ int sized_part[];
  fixed_part[threadIdx.x] = sized_part[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = fixed_part[31 - threadIdx.x] + sized_part[31 - threadIdx.x];
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(too_many_threads), {1, {64, 32}}, {1, {32, 32}}},
                   {KERNELS(empty_grid), {0, 32}, {1, 32}},
                   {KERNELS(block_too_deep), {1, {1, 1, 65}}, {1, {1, 1, 64}}},
                   {KERNELS(past_launch_bounds), {1, 256}, {1, 128}},
                   {KERNELS(static_plus_dynamic), {1, 32, 16 * 1024 + 4}, {1, 32, 16 * 1024}}});
}
