// Launches that are long enough to be shared among threads, and that make the checker start again:
// one works in place, and the others have a fault in a late block. Prints a digest of each result.
#include "expect.cuh"

constexpr int kBlocks = 2000, kThreads = 128, kCount = kBlocks * kThreads;

__global__ void mix(const unsigned* in, unsigned* out, int racy_block, int stray_block) {
  __shared__ unsigned tile[2 * kThreads];
  const int t = threadIdx.x, i = blockIdx.x * kThreads + t;
  tile[2 * t] = in[blockIdx.x == racy_block ? i - 1 : i];
  __syncthreads();
  out[i] = 3 * tile[2 * (kThreads - 1 - t)] + 1;
  if (blockIdx.x >= stray_block) out[kCount + t] = 0;
}

int main() {
  unsigned* values = upload(tabulate(kCount, [](int i) { return static_cast<unsigned>(i); }));
  const auto run = [&](unsigned* out, int racy_block, int stray_block) {
    mix<<<kBlocks, kThreads>>>(values, out, racy_block, stray_block);
    unsigned digest = 0;
    for (const unsigned value : download(out, kCount)) digest = digest * 31 + value;
    std::printf("%u\n", digest);
  };
  run(values, -1, kBlocks);
  EXPECT(download(values, kCount) ==
         tabulate(kCount, [](int i) { return 3U * (i ^ (kThreads - 1)) + 1; }));
  run(values, 1500, kBlocks);
  run(uninitialized<unsigned>(kCount), -1, 1700);
}
