// Two things that the checker cannot settle, and must say so. The argument is `caller` or `host`.
#include <cstring>

__device__ __forceinline__ int element(const int* tile, int index) { return tile[index]; }

__device__ __forceinline__ int product(const int* tile, int index) {
  return element(tile, index) * element(tile, index + 2);
}

// The line table names the outer callers only in the first copy of the loop's body.
__global__ void two_calls(int* out, int shift, int rounds) {
  __shared__ int tile[64];
  const int t = threadIdx.x;
  tile[t] = t;
  __syncthreads();
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    sum += product(tile, t / 2 + round + shift);  // Out of bounds.
    sum ^= product(tile, t / 4 + round);
  }
  out[t] = sum;
}

__global__ void wait_for_host(const volatile int* flag) {
  while (*flag == 0) continue;
}

int main(int argc, char** argv) {
  int* data = nullptr;
  cudaMallocHost(&data, 64 * sizeof(int));
  *data = 0;
  if (argc > 1 && std::strcmp(argv[1], "host") == 0) {
    wait_for_host<<<1, 32>>>(data);
    *static_cast<volatile int*>(data) = 1;
  } else {
    two_calls<<<1, 64>>>(data, 40, 1);
  }
  return cudaDeviceSynchronize();
}
