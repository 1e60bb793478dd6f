// __syncthreads() orders the threads of one block, never two blocks. The argument `cured` splits
// the work into two launches, which are ordered.
#include "example.cuh"

constexpr int kSize = 64, kBlock = 32;

__global__ void square_and_reverse(int* squares, int* out) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  squares[i] = i * i;
  __syncthreads();
  out[i] = squares[kSize - 1 - i];  // the other block's element
}

__global__ void square(int* squares) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  squares[i] = i * i;
}

__global__ void reverse(const int* squares, int* out) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  out[i] = squares[kSize - 1 - i];
}

int main(int argc, char** argv) {
  Array<int> squares(kSize, [](int) { return 0; }), out(kSize);
  if (wants_cure(argc, argv)) {
    square<<<kSize / kBlock, kBlock>>>(squares);
    reverse<<<kSize / kBlock, kBlock>>>(squares, out);
  } else {
    square_and_reverse<<<kSize / kBlock, kBlock>>>(squares, out);
  }
  const auto expected = [](int i) { return (kSize - 1 - i) * (kSize - 1 - i); };
  return verify("reversed squares", out, expected) ? 0 : 1;
}
