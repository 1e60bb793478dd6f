// Adds each element to its left neighbour, which at a tile's edge belongs to another block.
#include "example.cuh"

constexpr int kTile = 4;

__global__ void add_left(const int* in, int* out, int n) {
  __shared__ int tile[1 + kTile];
  const int t = threadIdx.x, i = blockIdx.x * kTile + t;
  if (i < n) tile[t + 1] = in[i];
  if (t == 0) tile[0] = i > 0 ? in[i - 1] : 0;
  __syncthreads();  // outside the guards: threads past the end come here too
  if (i < n) out[i] = tile[t] + tile[t + 1];
}

int main() {
  constexpr int kSize = 7;  // so the second tile is not full
  Array<int> in(kSize, [](int i) { return i + 1; }), out(kSize);
  add_left<<<(kSize + kTile - 1) / kTile, kTile>>>(in, out, kSize);
  return verify("sums", out, [](int i) { return 2 * i + 1; }) ? 0 : 1;
}
