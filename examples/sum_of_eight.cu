// The four steps of every shared-memory kernel: declare, load, sync, compute.
#include "example.cuh"

__global__ void sum_of_eight(const int* in, int* out) {
  __shared__ int tile[8];  // declare: one array for the whole block
  const int t = threadIdx.x;
  tile[t] = in[t];  // load: each thread brings one element
  __syncthreads();  // sync: wait until all have done so
  if (t == 0) {     // compute: any thread may now read any element
    int sum = 0;
    for (int i = 0; i < 8; ++i) sum += tile[i];
    *out = sum;
  }
}

int main() {
  Array<int> in(8, [](int i) { return 10 * (i + 1); }), out(1);
  sum_of_eight<<<1, 8>>>(in, out);
  return verify("sum", out, [](int) { return 360; }) ? 0 : 1;
}
