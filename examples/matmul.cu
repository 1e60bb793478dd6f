// Square matrix products, straight from global memory and through 16x16 tiles.
#include "example.cuh"

constexpr int kTile = 16;  // n is a multiple of it

__global__ void matmul_naive(const float* a, const float* b, float* c, int n) {
  const int row = blockIdx.y * kTile + threadIdx.y, col = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + col];
  c[row * n + col] = sum;
}

__global__ void matmul_tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[kTile][kTile], b_tile[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y, col = blockIdx.x * kTile + x;
  float sum = 0;
  for (int start = 0; start < n; start += kTile) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + col];
    __syncthreads();  // the tiles are full before anyone reads them
    for (int k = 0; k < kTile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();  // everyone has read them before they are filled again
  }
  c[row * n + col] = sum;
}

int main() {
  constexpr int kSide = 64, kSize = kSide * kSide;
  // Small whole numbers, so that the sums are exact.
  Array<float> a(kSize, [](int i) { return i % 7; }), b(kSize, [](int i) { return i % 5; });
  Array<float> naive(kSize), tiled(kSize);
  const dim3 grid(kSide / kTile, kSide / kTile), block(kTile, kTile);
  matmul_naive<<<grid, block>>>(a, b, naive, kSide);
  matmul_tiled<<<grid, block>>>(a, b, tiled, kSide);
  const auto expected = [&](int i) {
    float sum = 0;
    for (int k = 0; k < kSide; ++k) sum += a[i / kSide * kSide + k] * b[k * kSide + i % kSide];
    return sum;
  };
  return verify("naive", naive, expected) && verify("tiled", tiled, expected) ? 0 : 1;
}
