// The transpose of transpose_race.cu, with its barrier and without its bank conflict.
#include "example.cuh"

constexpr int kSide = 32;

__global__ void transpose_padded(const float* in, float* out) {
  __shared__ float tile[kSide][kSide + 1];  // each row starts one bank after the last
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * kSide + x];
  __syncthreads();
  out[y * kSide + x] = tile[x][y];
}

int main() {
  Array<float> in(kSide * kSide, [](int i) { return i; }), out(kSide * kSide);
  transpose_padded<<<1, dim3(kSide, kSide)>>>(in, out);
  return verify("transposed", out, [](int i) { return i % kSide * kSide + i / kSide; }) ? 0 : 1;
}
