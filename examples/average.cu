// A 3-point average of 8 elements, in blocks of 4. Past each end, the end element repeats.
#include "example.cuh"

constexpr int kTile = 4;

__host__ __device__ int clamp_index(int i, int n) { return i < 0 ? 0 : i < n ? i : n - 1; }

__global__ void average_naive(const float* in, float* out, int n) {
  const int i = blockIdx.x * kTile + threadIdx.x;
  out[i] = (in[clamp_index(i - 1, n)] + in[i] + in[clamp_index(i + 1, n)]) / 3;
}

__global__ void average_tiled(const float* in, float* out, int n) {
  __shared__ float tile[1 + kTile + 1];  // with a halo of one element on each side
  const int t = threadIdx.x, i = blockIdx.x * kTile + t;
  tile[t + 1] = in[i];
  if (t == 0) tile[0] = in[clamp_index(i - 1, n)];
  if (t == kTile - 1) tile[kTile + 1] = in[clamp_index(i + 1, n)];
  __syncthreads();
  out[i] = (tile[t] + tile[t + 1] + tile[t + 2]) / 3;
}

int main() {
  constexpr int kSize = 2 * kTile;
  Array<float> in(kSize, [](int i) { return 3.0f * i * i; }), naive(kSize), tiled(kSize);
  average_naive<<<kSize / kTile, kTile>>>(in, naive, kSize);
  average_tiled<<<kSize / kTile, kTile>>>(in, tiled, kSize);
  const auto expected = [&](int i) {
    return (in[clamp_index(i - 1, kSize)] + in[i] + in[clamp_index(i + 1, kSize)]) / 3;
  };
  return verify("naive", naive, expected) && verify("tiled", tiled, expected) ? 0 : 1;
}
