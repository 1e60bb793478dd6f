// Right but slow: each thread clears every second count.
extern "C" __global__ void clear(int* counts) {
  counts[2 * threadIdx.x] = 0;  // fault
}
