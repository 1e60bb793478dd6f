// Measures how long one load takes from each level of a GPU's memory. One thread follows a chain
// in which each link holds the place of the next, so no load can start before the last has ended.
// The figures mean something only on a real GPU: the checker does not model time.
#include <algorithm>
#include <vector>

#include "example.cuh"

enum class Level { kShared, kL1, kL2, kDram };

constexpr int kLinks = 256;
constexpr int kLinkInts = 32;  // one link to each 128-byte cache line
constexpr int kChainInts = kLinks * kLinkInts;

struct Walk {
  long long cycles;
  int end;
};

template <Level kLevel>
__global__ void walk_chain(const int* chain, Walk* walk) {
  __shared__ int tile[kLevel == Level::kShared ? kChainInts : 1];
  if (kLevel == Level::kShared)
    for (int i = 0; i < kChainInts; i += kLinkInts) tile[i] = chain[i];

  // The first pass fills the cache, and the last is timed.
  const int passes = kLevel == Level::kDram ? 1 : 2;
  int at = 0;
#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass) {
    const long long start = clock64();
#pragma unroll 16
    for (int link = 0; link < kLinks; ++link) {
      if (kLevel == Level::kShared) {
        at = tile[at];
      } else {
        at = kLevel == Level::kL1 ? __ldca(chain + at) : __ldcg(chain + at);  // cg skips L1
      }
    }
    walk->end = at;
    walk->cycles = clock64() - start;
  }
}

// Prints the median of several walks, each after `flush` has pushed the chain out of the caches.
template <Level kLevel>
bool measure(const char* name, const int* chain, char* flush, size_t flush_bytes, int repeats) {
  Array<Walk> walks(repeats);
  for (int i = 0; i < repeats; ++i) {
    require(cudaMemset(flush, 0, flush_bytes));
    walk_chain<kLevel><<<1, 1>>>(chain, walks + i);
  }
  wait_for_gpu();
  Walk* first = walks;
  std::sort(first, first + repeats, [](Walk a, Walk b) { return a.cycles < b.cycles; });
  std::printf("%-14s %4lld cycles per load\n", name, walks[repeats / 2].cycles / kLinks);
  return walks[0].end == 0;  // the chain is a ring
}

int main(int argc, char** argv) {
  const bool quick = argc > 1 && std::strcmp(argv[1], "quick") == 0;
  int l2_bytes = 0;
  require(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
  const size_t flush_bytes = quick ? 1024 : size_t{4} * l2_bytes;
  const int repeats = quick ? 1 : 9;

  std::vector<int> links(kChainInts);
  for (int i = 0; i < kLinks; ++i) links[i * kLinkInts] = (i * 97 + 1) % kLinks * kLinkInts;
  int* chain = nullptr;
  char* flush = nullptr;
  require(cudaMalloc(&chain, kChainInts * sizeof(int)));
  require(cudaMalloc(&flush, flush_bytes));
  require(cudaMemcpy(chain, links.data(), kChainInts * sizeof(int), cudaMemcpyHostToDevice));

  const bool right = measure<Level::kShared>("shared memory", chain, flush, flush_bytes, repeats) &&
                     measure<Level::kL1>("L1 cache", chain, flush, flush_bytes, repeats) &&
                     measure<Level::kL2>("L2 cache", chain, flush, flush_bytes, repeats) &&
                     measure<Level::kDram>("global memory", chain, flush, flush_bytes, repeats);
  require(cudaFree(chain));
  require(cudaFree(flush));
  return right ? 0 : 1;
}
