// With linked_part.cu, a program for `-rdc=true`. Both files have private names that are the same.
#include "expect.cuh"

extern __device__ int scale;
__device__ int from_neighbour(int* tile, int value, bool waits);
void add_own_offset(int* values);

static __device__ int offset = 1000;
static __device__ __noinline__ int with_offset(int value) { return value + offset; }
static __global__ void add_offset(int* values) {
  values[threadIdx.x] = with_offset(values[threadIdx.x]);
}

__global__ void exchange(int* values, bool waits) {
  __shared__ int tile[64];
  values[threadIdx.x] = scale * from_neighbour(tile, threadIdx.x, waits);
}

int main(int argc, char**) {
  int* const values = uninitialized<int>(64);
  const int three = 3;
  EXPECT(cudaMemcpyToSymbol(scale, &three, sizeof three) == cudaSuccess);
  exchange<<<1, 64>>>(values, argc == 1);
  add_offset<<<1, 64>>>(values);
  add_own_offset(values);
  EXPECT(download(values, 64) == tabulate(64, [](int t) { return 3 * (t ^ 32) + 1007; }));
}
