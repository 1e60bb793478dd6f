#include "engines/common/grid.hpp"
#include "engines/matmul/kernels.hpp"
#include "engines/matmul/tile_loader.cuh"
#include "engines/matmul/warp_product.cuh"
#include "smemkit/device/arena.cuh"
#include "smemkit/device/launch.cuh"

// The portable tensor-core kernels.
namespace smemkit::gemm {
namespace {

constexpr int kThreads = 256;
constexpr int kSide = 128;

/// Three stages take 96 KB, and sm_75 has 64.
__host__ __device__ constexpr int stage_count(int architecture) {
  return architecture >= 800 ? 3 : 2;
}

#ifdef __CUDA_ARCH__
constexpr int kArchitecture = __CUDA_ARCH__;
#else
constexpr int kArchitecture = 800;
#endif

// The whole block copies stages ahead, and each warp multiplies its part.
template <class Warp, int kBlocksPerSm>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    mma_kernel(const __grid_constant__ TensorJob work,
               device::Arena<Stage<typename Warp::Element, kSide>> arena) {
  using T = typename Warp::Element;
  if constexpr (kArchitecture >= 800 || std::is_same_v<Warp, WarpProduct<__half>>) {
    constexpr int kStages = stage_count(kArchitecture);
    constexpr int kDepth = device::OperandTile<T, kSide>::kDepth;
    auto* stages = arena.template get<0>();
    const Product& product = work.job.product;
    const WorkItem item = work_item<kSide, kSide>(work.job, blockIdx.x);
    constexpr bool kIsAlwaysKMajor = sizeof(T) == 4 || std::is_same_v<Warp, SplitWarpProduct>;
    const Major a_major = kIsAlwaysKMajor ? Major::kK : work.a_major;
    const Major b_major = kIsAlwaysKMajor ? Major::kK : work.b_major;
    const auto depth = static_cast<int>(item.depth);
    const int steps = ceil_div(depth, kDepth);
    TileLoader<device::OperandTile<T, kSide>, kThreads> a(product.a, a_major, item.a_offset,
                                                          product.m, item.row, item.k_begin);
    TileLoader<device::OperandTile<T, kSide>, kThreads> b(product.b, b_major, item.b_offset,
                                                          product.n, item.col, item.k_begin);
    Warp warp(a_major, b_major, threadIdx.x / 32);

#pragma unroll 1
    for (int ahead = 0; ahead < steps + kStages - 1; ++ahead) {
      const int step = ahead - (kStages - 1);
      if (step >= 0) {
        device::wait_copy_groups<kStages - 2>();
        __syncthreads();  // this step's stage is full, and the last step's is free
      }
      if (ahead < steps) {
        a.start(stages[ahead % kStages].a, depth - ahead * kDepth);
        b.start(stages[ahead % kStages].b, depth - ahead * kDepth);
      }
      device::commit_copies();
      if (step < 0) continue;
      with_majors<T>(a_major, b_major, [&]<Major kA, Major kB> {
        warp.template add<kA, kB>(stages[step % kStages]);
      });
    }
    warp.store(work, item);
  }
}

// For small matrices of halves: each warp has an item of its own, and other warps hide its waits.
template <class T, int kWarpSide>
__global__ void __launch_bounds__(kThreads)
    warp_mma_kernel(const __grid_constant__ TensorJob work) {
  if constexpr (kArchitecture >= 800 || std::is_same_v<T, __half>) {
    using Tile = device::OperandTile<T, kWarpSide, kWarpSide * sizeof(T)>;
    constexpr int kBlocks = kWarpSide / 16;
    __shared__ Tile tiles[kThreads / 32][2];
    Tile& a_tile = tiles[threadIdx.x / 32][0];
    Tile& b_tile = tiles[threadIdx.x / 32][1];
    const uint32_t index = blockIdx.x * (kThreads / 32) + threadIdx.x / 32;
    if (index >= work.job.item_count) return;
    const Product& product = work.job.product;
    const WorkItem item = work_item<kWarpSide, kWarpSide>(work.job, index);
    TileLoader<Tile, 32> a(product.a, work.a_major, item.a_offset, product.m, item.row,
                           item.k_begin);
    TileLoader<Tile, 32> b(product.b, work.b_major, item.b_offset, product.n, item.col,
                           item.k_begin);
    const FragmentReader<Tile, Side::kA> a_reader(work.a_major, 0);
    const FragmentReader<Tile, Side::kB> b_reader(work.b_major, 0);
    WarpSums<float, kBlocks, 2 * kBlocks> sums{};

#pragma unroll 1
    for (auto depth = static_cast<int>(item.depth); depth > 0; depth -= kWarpSide) {
      a.start(a_tile, depth);
      b.start(b_tile, depth);
      device::wait_copies();
      __syncwarp();  // the tiles are full
      with_majors<T>(work.a_major, work.b_major, [&]<Major kA, Major kB> {
        add_tiles<kA, kB>(sums, a_reader, a_tile, b_reader, b_tile);
      });
      __syncwarp();  // the tiles are free
    }
    with_output_type<T>(work.job,
                        [&]<class Out>(Out) { store_sums<Out>(sums, product, item, {0, 0}); });
  }
}

template <class Warp, int kBlocksPerSm>
void launch_kernel(const TensorJob& work, const Target& target, Stream stream) {
  const device::Arena<Stage<typename Warp::Element, kSide>> arena{
      stage_count(10 * target.architecture)};
  device::launch(mma_kernel<Warp, kBlocksPerSm>,
                 {grid_of(work.job.item_count), kThreads, arena.bytes(), stream.handle}, work,
                 arena);
}

}  // namespace

void launch_mma(const Product& product, const Slices& slices, const Plan& plan,
                const SplitScales& scales, const Target& target, Stream stream) {
  const TensorJob work(product, slices, plan.tile, scales);
  if (plan.precision == Precision::kSplit) {
    return launch_kernel<SplitWarpProduct, 1>(work, target, stream);
  }
  visit_element(product.dtype, [&]<class T>(T) {
    if constexpr (sizeof(T) == 2) {
      if (plan.tile.m < kSide) {
        const unsigned blocks = grid_of(ceil_div(work.job.item_count, kThreads / 32));
        return device::launch(plan.tile.m == 16 ? warp_mma_kernel<T, 16> : warp_mma_kernel<T, 32>,
                              {blocks, kThreads, 0, stream.handle}, work);
      }
    }
    launch_kernel<WarpProduct<T>, sizeof(T) == 8 ? 1 : 2>(work, target, stream);
  });
}

}  // namespace smemkit::gemm
