#include "ops/common/grid.hpp"
#include "ops/matmul/kernels.hpp"
#include "ops/matmul/warp_product.cuh"
#include "smemkit/device/arena.cuh"
#include "smemkit/device/launch.cuh"
#include "smemkit/device/tile_io.cuh"

// The portable tensor-core kernel: the whole block copies stages ahead, and each warp multiplies.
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

template <class Tile>
__device__ __forceinline__ void start_loading(Tile& tile, Major major, const Matrices& operand,
                                              int64_t offset, int64_t rows, int64_t depth,
                                              device::Corner corner) {
  using Source = device::MatrixView<const typename Tile::Element>;
  const auto* data = static_cast<const typename Tile::Element*>(operand.data) + offset;
  if (major == Major::kK) {
    device::load_tile_async<kThreads>(tile.lines, Source{data, rows, depth, operand.row_stride},
                                      corner);
  } else {
    auto across = tile.across();
    device::load_tile_async<kThreads>(across, Source{data, depth, rows, operand.col_stride},
                                      {corner.col, corner.row});
  }
}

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
    const Major a_major = Warp::kIsAlwaysKMajor ? Major::kK : work.a_major;
    const Major b_major = Warp::kIsAlwaysKMajor ? Major::kK : work.b_major;
    const int steps = static_cast<int>(ceil_div(item.depth, kDepth));
    Warp warp(a_major, b_major, threadIdx.x / 32);

#pragma unroll 1
    for (int ahead = 0; ahead < steps + kStages - 1; ++ahead) {
      const int step = ahead - (kStages - 1);
      if (step >= 0) {
        device::wait_copy_groups<kStages - 2>();
        __syncthreads();  // this step's stage is full, and the last step's is free
      }
      if (ahead < steps) {
        Stage<T, kSide>& stage = stages[ahead % kStages];
        const int64_t k = item.k_begin + int64_t{ahead} * kDepth;
        start_loading(stage.a, a_major, product.a, item.a_offset, product.m, product.k,
                      {item.row, k});
        start_loading(stage.b, b_major, product.b, item.b_offset, product.n, product.k,
                      {item.col, k});
      }
      device::commit_copies();
      if (step >= 0) warp.add(stages[step % kStages]);
    }
    warp.store(work, item);
  }
}

template <class Warp, int kBlocksPerSm>
void launch_kernel(const TensorJob& work, const Target& target, Stream stream) {
  const device::Arena<Stage<typename Warp::Element, kSide>> arena{
      stage_count(10 * target.architecture)};
  device::launch(mma_kernel<Warp, kBlocksPerSm>,
                 {grid_of(work.job.item_count()), kThreads, arena.bytes(), stream.handle}, work,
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
    launch_kernel<WarpProduct<T>, sizeof(T) == 8 ? 1 : 2>(work, target, stream);
  });
}

}  // namespace smemkit::gemm
