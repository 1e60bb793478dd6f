// CUB reads past the end of partial tiles and discards what it finds, and its scan looks back at
// other blocks.
#include <algorithm>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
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

int main() {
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

  values.resize(150);
  std::sort(values.begin(), values.end());
  sort_some<<<1, kThreads>>>(in, out, values.size());
  EXPECT(download(out, values.size()) == values);
}
