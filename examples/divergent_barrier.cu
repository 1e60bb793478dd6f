// A barrier that only half of the block reaches. The argument `cured` moves it out of the branch.
#include "example.cuh"

__global__ void repeat(const int* in, int* out) {
  __shared__ int tile[32];
  const int t = threadIdx.x;
  if (t < 32) {
    tile[t] = in[t];
    __syncthreads();
  }
  out[t] = tile[t % 32];
}

__global__ void repeat_cured(const int* in, int* out) {
  __shared__ int tile[32];
  const int t = threadIdx.x;
  if (t < 32) tile[t] = in[t];
  __syncthreads();
  out[t] = tile[t % 32];
}

int main(int argc, char** argv) {
  Array<int> in(32, [](int i) { return i + 1; }), out(64);
  const auto kernel = wants_cure(argc, argv) ? repeat_cured : repeat;
  kernel<<<1, 64>>>(in, out);
  return verify("twice over", out, [](int i) { return i % 32 + 1; }) ? 0 : 1;
}
