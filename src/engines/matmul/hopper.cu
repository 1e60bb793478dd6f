#include <algorithm>

#include "engines/matmul/hopper_consumers.cuh"
#include "engines/matmul/kernels.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit::gemm {
namespace {

// Only its sm_90a code has shared memory, which the host can ask about without running it.
__global__ void hopper_marker_kernel([[maybe_unused]] int* out) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ volatile int marker[32];
  *out = marker[threadIdx.x];
#endif
}

/// Describes the matrices, and turns their batch strides into steps among the map's matrices.
template <class T>
device::TensorMap map_matrices(const Product& product, Matrices& matrices, int64_t rows,
                               int64_t cols, bool along_cols, int lines_per_box,
                               device::LoadRounding rounding = {}) {
  const device::MatrixBatch batch{batch_span(product, matrices), batch_unit(matrices)};
  for (int64_t& stride : matrices.batch_strides) stride /= std::max<int64_t>(batch.stride, 1);
  T* data = static_cast<T*>(matrices.data);
  return {along_cols ? device::MatrixView<T>{data, rows, cols, matrices.row_stride}
                     : device::MatrixView<T>{data, cols, rows, matrices.col_stride},
          lines_per_box, batch, rounding};
}

template <class T>
device::TensorMap map_operand(const Product& product, Matrices& operand, int64_t rows,
                              int share_rows, device::LoadRounding rounding) {
  const bool k_major = is_k_major(operand);
  return map_matrices<T>(product, operand, rows, product.k, k_major,
                         k_major ? share_rows : 128 / sizeof(T), rounding);
}

template <class Consumer>
void launch_kernel(Product product, const Slices& slices, const SplitScales& scales,
                   const Target& target, Stream stream) {
  using T = typename Consumer::Element;
  const bool has_out_map = sizeof(T) == 2 && !std::is_same_v<Consumer, SplitConsumer> &&
                           slices.count == 1 && product.n % 8 == 0 &&
                           fits_tensor_map(product, product.out, product.m, product.n, true);
  // A pair of blocks shares `b`, which is worth it only if that is half or more of a stage.
  const bool pairs_up = Consumer::kTileN >= 128 && ceil_div(product.m, kHopperTileM) % 2 == 0;
  const int cluster_blocks = pairs_up ? 2 : 1;
  const auto rounding = std::is_same_v<Consumer, FmaConsumer> ? device::LoadRounding::kNone
                                                              : device::LoadRounding::kToTf32;
  const device::TensorMap a = map_operand<T>(product, product.a, product.m, kHopperTileM, rounding);
  const device::TensorMap b =
      map_operand<T>(product, product.b, product.n, Consumer::kTileN / cluster_blocks, rounding);
  const device::TensorMap out = has_out_map ? map_matrices<T>(product, product.out, product.m,
                                                              product.n, true, OutputBox::kRows)
                                            : device::TensorMap{};
  const TensorJob work(product, slices, {kHopperTileM, Consumer::kTileN}, scales);
  const HopperJob hopper{a, b, out, has_out_map, cluster_blocks, work};

  const device::Arena<HopperStorage<Consumer>> arena{1};
  device::allow_shared_bytes(reinterpret_cast<const void*>(hopper_kernel<Consumer>), arena.bytes());
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {static_cast<unsigned>(cluster_blocks), 1, 1};
  const int64_t blocks =
      std::min<int64_t>(work.job.item_count, target.sm_count / cluster_blocks * cluster_blocks);
  const cudaLaunchConfig_t config{.gridDim = static_cast<unsigned>(blocks),
                                  .blockDim = kHopperThreads,
                                  .dynamicSmemBytes = arena.bytes(),
                                  .stream = stream.handle,
                                  .attrs = &cluster,
                                  .numAttrs = cluster_blocks > 1 ? 1U : 0U};
  device::throw_if_failed(cudaLaunchKernelEx(&config, hopper_kernel<Consumer>, hopper, arena),
                          "launching a kernel");
}

}  // namespace

void launch_hopper(const Product& product, const Slices& slices, const Plan& plan,
                   const SplitScales& scales, const Target& target, Stream stream) {
  auto* launch =
      plan.tile.n == 64 ? launch_kernel<DoubleConsumer<64>> : launch_kernel<DoubleConsumer<128>>;
  visit_element(product.dtype, [&]<class T>(T) {
    if constexpr (sizeof(T) < 8) {
      if (plan.tile.n == 128) launch = launch_kernel<WarpgroupConsumer<T, 128>>;
      if (plan.tile.n == 64) launch = launch_kernel<WarpgroupConsumer<T, 64>>;
      if (plan.tile.m == 256 || plan.tile.n == 256)
        launch = launch_kernel<WarpgroupConsumer<T, 256>>;
    }
  });
  if (is_hopper_fma(plan, product)) launch = launch_kernel<FmaConsumer>;
  if (plan.precision == Precision::kSplit) launch = launch_kernel<SplitConsumer>;
  // Only the operand on the tile's 128-row side can come through registers.
  const Product oriented = plan.tile.m == kHopperTileM ? product : transposed(product);
  if (plan.precision == Precision::kTf32 && !is_k_major(oriented.a))
    launch = launch_kernel<TransposingTf32Consumer>;
  launch(oriented, slices, scales, target, stream);
}

bool has_hopper_kernels() {
  cudaFuncAttributes attributes{};
  device::throw_if_failed(cudaFuncGetAttributes(&attributes, hopper_marker_kernel),
                          "inspecting a kernel");
  return attributes.sharedSizeBytes > 0;
}

}  // namespace smemkit::gemm
