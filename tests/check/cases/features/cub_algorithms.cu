// CUB reads past the end of partial tiles and discards what it finds, and its scan looks back at
// other blocks.
#include <algorithm>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>

#include "expect.cuh"

constexpr int kThreads = 64, kItems = 3, kCount = 30'011;

__global__ void sort_some(const int* in, int* out, int count) {
  using Load = cub::BlockLoad<int, kThreads, kItems, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, kThreads, kItems>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
  } storage;
  int items[kItems];
  Load(storage.load).Load(in, items, count, 255);
  __syncthreads();
  Sort(storage.sort).SortBlockedToStriped(items, 0, 8);
  cub::StoreDirectStriped<kThreads>(threadIdx.x, out, items, count);
}

// The compiler branches to a shorter division where the operands fit in 32 bits.
struct AddWrapping {
  __host__ __device__ int operator()(int a, int b) const {
    return static_cast<int>((int64_t{a} + b) % limit);
  }
  int64_t limit;
};

// The items past `count` are never set. They pass through the operator, and one is subtracted
// again.
__global__ void scan_some(const int* in, int* sums, int* wrapped, int count, AddWrapping add) {
  using Scan = cub::BlockScan<int, kThreads>;
  __shared__ Scan::TempStorage storage[2];
  int items[kItems], results[kItems];
  cub::LoadDirectBlocked(threadIdx.x, in, items, count);
  Scan(storage[0]).ExclusiveSum(items, results);
  cub::StoreDirectBlocked(threadIdx.x, sums, results, count);
  Scan(storage[1]).InclusiveScan(items, results, add);
  cub::StoreDirectBlocked(threadIdx.x, wrapped, results, count);
}

int main() {  // NOLINT(bugprone-exception-escape): an exception should fail the test
  std::vector<int> values = tabulate(kCount, [](int i) { return i * 37 % 251; });
  int *in = upload(values), *out = uninitialized<int>(kCount);
  size_t bytes = 1 << 16;
  EXPECT(cub::DeviceReduce::Sum(uninitialized<char>(bytes), bytes, in, out, kCount) == cudaSuccess);
  EXPECT(download(out, 1)[0] == std::accumulate(values.begin(), values.end(), 0));

  std::vector<int> sums(kCount);
  std::partial_sum(values.begin(), values.end(), sums.begin());
  EXPECT(cub::DeviceScan::InclusiveSum(uninitialized<char>(bytes), bytes, in, out, kCount) ==
         cudaSuccess);
  EXPECT(download(out, kCount) == sums);

  values.resize(149);
  sums.resize(values.size());
  const AddWrapping add{1000};
  scan_some<<<1, kThreads>>>(in, out, out + values.size(), values.size(), add);
  std::exclusive_scan(values.begin(), values.end(), sums.begin(), 0);
  EXPECT(download(out, values.size()) == sums);
  std::partial_sum(values.begin(), values.end(), sums.begin(), add);
  EXPECT(download(out + values.size(), values.size()) == sums);

  std::sort(values.begin(), values.end());
  sort_some<<<1, kThreads>>>(in, out, values.size());
  EXPECT(download(out, values.size()) == values);
}
