// Built with `--default-stream per-thread`.
#include <thread>

#include "cases.cuh"

CASE(own_stream_and_a_blocking_one) {
  int* values = on_device();
  fill<<<1, kCount, 0, new_stream(cudaStreamDefault)>>>(values);       // fault
  fill<<<1, kCount, 0, fixed ? cudaStreamLegacy : nullptr>>>(values);  // fault
}

CASE(plain_copy_waits_only_for_its_own_stream) {
  int *values = on_device(), result[kCount];
  fill<<<1, kCount, 0, fixed ? nullptr : new_stream(cudaStreamDefault)>>>(values);  // fault
  cudaMemcpy(result, values, kBytes, cudaMemcpyDeviceToHost);                       // fault
}

CASE(joining_a_thread_does_not_wait_for_its_work) {
  int* values = on_device();
  std::thread([&] {
    fill<<<1, kCount>>>(values);  // fault
    if (fixed) cudaStreamSynchronize(nullptr);
  }).join();
  cudaMemsetAsync(values, 0, kBytes);  // fault
}
