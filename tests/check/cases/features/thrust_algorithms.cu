// Thrust's algorithms, which run CUB's device level, and CUB's warp level.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <numeric>

#include "expect.cuh"

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2 != 0; }
};

struct ByLastDigit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

// A warp of 7 lanes, not being a power of two, goes through shared memory.
__global__ void in_warps(int* out) {
  using Scan = cub::WarpScan<int, 7>;
  using Reduce = cub::WarpReduce<int>;
  __shared__ Scan::TempStorage scan;
  __shared__ Reduce::TempStorage reduce;
  int value = threadIdx.x;
  if (threadIdx.x < 7) Scan(scan).InclusiveSum(value, value);
  const int total = Reduce(reduce).Sum(value, 20);
  if (threadIdx.x == 0) *out = total;
}

std::vector<int> values_of(const thrust::device_vector<int>& vector) {
  return download(vector.data().get(), vector.size());
}

int main() {  // NOLINT(bugprone-exception-escape): an exception should fail the test
  std::vector<int> values = tabulate(20'011, [](int i) { return i * 7919 % 100'003; }), odd;
  thrust::device_vector<int> all(values), some(values.size());
  EXPECT(thrust::reduce(all.begin(), all.end()) ==
         std::accumulate(values.begin(), values.end(), 0));

  some.erase(thrust::copy_if(all.begin(), all.end(), some.begin(), IsOdd()), some.end());
  std::copy_if(values.begin(), values.end(), std::back_inserter(odd), IsOdd());
  EXPECT(values_of(some) == odd);

  thrust::stable_sort(some.begin(), some.end(), ByLastDigit());
  std::stable_sort(odd.begin(), odd.end(), ByLastDigit());
  EXPECT(values_of(some) == odd);

  thrust::sort(all.begin(), all.end());
  std::sort(values.begin(), values.end());
  EXPECT(values_of(all) == values);

  in_warps<<<1, 32>>>(all.data().get());
  EXPECT(values_of(all)[0] == 56 + 169);
}
