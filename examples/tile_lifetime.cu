// A tile does not outlive its block: a later launch finds nothing of what an earlier one left.
#include "example.cuh"

__shared__ int tile[32];

__global__ void remember(const int* in, int* out) {
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x];
}

__global__ void recall(int* out) {
  out[threadIdx.x] += tile[threadIdx.x];  // a new block, so a new tile
}

__global__ void recall_cured(const int* in, int* out) {
  out[threadIdx.x] += in[threadIdx.x];  // global memory lasts until it is freed
}

int main(int argc, char** argv) {
  Array<int> in(32, [](int i) { return i; }), out(32);
  remember<<<1, 32>>>(in, out);
  if (wants_cure(argc, argv)) {
    recall_cured<<<1, 32>>>(in, out);
  } else {
    recall<<<1, 32>>>(out);
  }
  return verify("in + reversed in", out, [](int) { return 31; }) ? 0 : 1;
}
