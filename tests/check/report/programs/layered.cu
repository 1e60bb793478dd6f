// Faults in and around a library. The argument chooses one; the tests find lines by their [marks].
#include <cstring>
#include <utility>

#include "third_party/tiles/tiles.cuh"

__global__ void between_calls(int* values) {
  __shared__ int tile[64];
  tiles::store_twice(tile, values[threadIdx.x]);     // [writes]
  values[threadIdx.x] = tiles::load_mirrored(tile);  // [reads]
}

__global__ void conflicts(int* values) {
  __shared__ int mine[1024];
  mine[threadIdx.x * 32] = tiles::mirror(values[threadIdx.x]);  // [conflicts]
  __syncthreads();
  values[threadIdx.x] = mine[0];
}

__global__ void only_library_conflicts(int* values) {
  values[threadIdx.x] = tiles::mirror(values[threadIdx.x]);  // [mirrors]
}

template <class T>
__global__ void warp_scan(int* values) {
  __shared__ volatile T sums[64];
  const int at = threadIdx.x + 32;
  sums[at - 32] = 0;
  sums[at] = values[threadIdx.x];  // [scan starts]
  sums[at] += sums[at - 1];
  sums[at] += sums[at - 2];
  sums[at] += sums[at - 4];
  sums[at] += sums[at - 8];
  sums[at] += sums[at - 16];
  values[threadIdx.x] = sums[at - 1];  // [scan ends]
}

__global__ void two_causes(int* values) {
  __shared__ int tile[64];
  tiles::store(tile, values[threadIdx.x]);
  const int first = tiles::load_mirrored(tile);
  __syncthreads();
  tiles::store(tile, first + 1);
  values[threadIdx.x] = tiles::load_mirrored(tile);
}

int main(int, char** argv) {
  const auto is = [&](const char* name) { return std::strcmp(argv[1], name) == 0; };
  int* values = nullptr;
  cudaMalloc(&values, 64 * sizeof(int));
  cudaMemset(values, 1, 64 * sizeof(int));
  if (is("between_calls")) between_calls<<<1, 64>>>(values);
  if (is("conflicts")) conflicts<<<1, 32>>>(values);
  if (is("only_library_conflicts")) only_library_conflicts<<<1, 32>>>(values);
  if (is("warp_scan")) warp_scan<int><<<1, 32>>>(values);
  if (is("warp_scan")) warp_scan<unsigned><<<1, 32>>>(values);
  if (is("two_causes")) two_causes<<<1, 64>>>(values);
  using Long = std::make_integer_sequence<int, 800>;
  if (is("library_kernel")) tiles::run_fill<Long>(values, 65);  // [launches]
  return cudaDeviceSynchronize();
}
