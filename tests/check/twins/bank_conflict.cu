#include "twins.cuh"

template <bool kFixed>
__global__ void column_of_a_tile(const int* in, int* out) {
  __shared__ int tile[32][kFixed ? 33 : 32];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[x][y] = in[y * 32 + x];  // fault
  __syncthreads();
  out[y * 32 + x] = tile[y][x];
}

template <bool kFixed>
__global__ void interleaved_pairs(const int* in, int* out) {
  __shared__ int tile[64];
  const int t = threadIdx.x;
  tile[t] = in[t];
  __syncthreads();
  if (t < 32) out[t] = tile[kFixed ? t + 32 : 2 * t + 1];  // fault
}

template <bool kFixed>
__global__ void private_counters(const int* in, int* out) {
  __shared__ int counters[32 * 8];
  const int t = threadIdx.x, bin = in[3];
  counters[kFixed ? bin * 32 + t : t * 8 + bin] = in[t];  // fault
  __syncthreads();
  out[t] = counters[kFixed ? bin * 32 : bin];
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(column_of_a_tile), {1, {32, 32}}},
                   {KERNELS(interleaved_pairs), {1, 64}},
                   {KERNELS(private_counters), {1, 32}}});
}
