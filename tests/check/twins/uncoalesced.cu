#include "twins.cuh"

template <bool kFixed>
__global__ void chunk_per_thread(const int* in, int* out) {
  const int t = threadIdx.x;
  int sum = 0;
  for (int i = 0; i < 64; ++i) sum += in[kFixed ? i * 64 + t : t * 64 + i];  // fault
  out[t] = sum;
}

template <bool kFixed>
__global__ void x_picks_the_row(const int* in, int* out) {
  const int row = kFixed ? threadIdx.y : threadIdx.x, col = kFixed ? threadIdx.x : threadIdx.y;
  out[row * 32 + col] = row + col;  // fault
}

int main(int argc, char** argv) {
  return run_twin(
      argc, argv,
      {{KERNELS(chunk_per_thread), {1, 64}}, {KERNELS(x_picks_the_row), {1, {32, 32}}}});
}
