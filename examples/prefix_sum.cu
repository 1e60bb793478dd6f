// Running totals of a long array: one block sums a tile at a time and carries the total forward.
#include "example.cuh"

constexpr int kTile = 64;

__global__ void prefix_sum(const int* in, int* out, int n) {
  __shared__ int tile[kTile];
  const int t = threadIdx.x;
  int carry = 0;  // the sum of all earlier tiles
  for (int start = 0; start < n; start += kTile) {
    tile[t] = start + t < n ? in[start + t] : 0;
    __syncthreads();
    for (int distance = 1; distance < kTile; distance *= 2) {
      const int left = t >= distance ? tile[t - distance] : 0;
      __syncthreads();  // all have read before any writes
      tile[t] += left;
      __syncthreads();  // all have written before any reads
    }
    if (start + t < n) out[start + t] = carry + tile[t];
    carry += tile[kTile - 1];
    __syncthreads();  // all have the carry before the next tile replaces it
  }
}

int main() {
  constexpr int kSize = 200;
  Array<int> in(kSize, [](int i) { return i + 1; }), out(kSize);
  prefix_sum<<<1, kTile>>>(in, out, kSize);
  return verify("totals", out, [](int i) { return (i + 1) * (i + 2) / 2; }) ? 0 : 1;
}
