#include "twins.cuh"

template <bool kFixed>
__global__ void vector_in_padded_row(const int* in, int* out) {
  __shared__ __align__(16) int tile[4][kFixed ? 36 : 33];
  const int row = threadIdx.x / 8, col = threadIdx.x % 8 * 4;
  const int4 four = reinterpret_cast<const int4*>(in)[threadIdx.x];
  *reinterpret_cast<int4*>(&tile[row][col]) = four;  // fault
  __syncthreads();
  out[threadIdx.x] = tile[3][threadIdx.x];
}

template <bool kFixed>
__global__ void vector_at_odd_offset(const int* in, int* out) {
  const int2 pair = reinterpret_cast<const int2*>(in + (kFixed ? 2 : 1))[threadIdx.x];  // fault
  out[threadIdx.x] = pair.x + pair.y;
}

template <bool kFixed>
__global__ void ints_after_bytes(const int* in, int* out) {
  extern __shared__ char buffer[];
  const int flag_count = in[5];
  int* values = reinterpret_cast<int*>(buffer + (kFixed ? (flag_count + 3) / 4 * 4 : flag_count));
  values[threadIdx.x] = in[threadIdx.x];  // fault
  __syncthreads();
  out[threadIdx.x] = values[31 - threadIdx.x];
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(vector_in_padded_row), {1, 32}},
                   {KERNELS(vector_at_odd_offset), {1, 32}},
                   {KERNELS(ints_after_bytes), {1, 32, 256}}});
}
