// Two streams run side by side, so one that needs the other's result must wait for it. The argument
// `cured` adds the wait.
#include "example.cuh"

constexpr int kSize = 64;

__global__ void number(int* values) { values[threadIdx.x] = threadIdx.x; }

__global__ void twice(const int* values, int* out) { out[threadIdx.x] = 2 * values[threadIdx.x]; }

int main(int argc, char** argv) {
  const bool is_cured = wants_cure(argc, argv);
  Array<int> values(kSize), out(kSize);
  cudaStream_t producer, consumer;
  require(cudaStreamCreate(&producer));
  require(cudaStreamCreate(&consumer));
  cudaEvent_t numbered;
  require(cudaEventCreate(&numbered));

  number<<<1, kSize, 0, producer>>>(values);
  if (is_cured) {
    require(cudaEventRecord(numbered, producer));
    require(cudaStreamWaitEvent(consumer, numbered));
  }
  twice<<<1, kSize, 0, consumer>>>(values, out);
  return verify("doubled", out, [](int i) { return 2 * i; }) ? 0 : 1;
}
