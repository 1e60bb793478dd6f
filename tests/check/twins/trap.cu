#include <cassert>

#include "twins.cuh"

template <bool kFixed>
__global__ void failed_assertion(const int* in, int* out) {
  const int bin = kFixed ? in[threadIdx.x] % 16 : in[threadIdx.x];
  assert(bin < 16);  // fault
  out[threadIdx.x] = bin;
}

template <bool kFixed>
__global__ void traps_in_last_block(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (in[i] >= (kFixed ? 128 : 127)) __trap();  // fault
  out[i] = in[i];
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(failed_assertion), {1, 32}}, {KERNELS(traps_in_last_block), {4, 32}}});
}
