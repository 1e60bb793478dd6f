// A transpose that forgets its barrier. The argument `cured` runs it with the barrier.
#include "example.cuh"

constexpr int kSide = 32;

__global__ void transpose(const float* in, float* out) {
  __shared__ float tile[kSide][kSide];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * kSide + x];
  out[y * kSide + x] = tile[x][y];
}

__global__ void transpose_synced(const float* in, float* out) {
  __shared__ float tile[kSide][kSide];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * kSide + x];
  __syncthreads();
  out[y * kSide + x] = tile[x][y];
}

int main(int argc, char** argv) {
  Array<float> in(kSide * kSide, [](int i) { return i; }), out(kSide * kSide);
  const auto kernel = wants_cure(argc, argv) ? transpose_synced : transpose;
  kernel<<<1, dim3(kSide, kSide)>>>(in, out);
  return verify("transposed", out, [](int i) { return i % kSide * kSide + i / kSide; }) ? 0 : 1;
}
