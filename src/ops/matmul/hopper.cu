#include <algorithm>

#include "ops/matmul/hopper_consumers.cuh"
#include "ops/matmul/kernels.hpp"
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
                               int64_t cols, bool along_cols, int lines_per_box) {
  const device::MatrixBatch batch{batch_span(product, matrices), batch_unit(matrices)};
  for (int64_t& stride : matrices.batch_strides) stride /= std::max<int64_t>(batch.stride, 1);
  T* data = static_cast<T*>(matrices.data);
  return {along_cols ? device::MatrixView<T>{data, rows, cols, matrices.row_stride}
                     : device::MatrixView<T>{data, cols, rows, matrices.col_stride},
          lines_per_box, batch, device::LoadRounding::kToTf32};
}

template <class T>
device::TensorMap map_operand(const Product& product, Matrices& operand, int64_t rows) {
  const bool k_major = is_k_major(operand);
  return map_matrices<T>(product, operand, rows, product.k, k_major,
                         box_rows<T>(k_major ? Major::kK : Major::kRows));
}

template <class Consumer>
void launch_kernel(Product product, const Slices& slices, const SplitScales& scales,
                   const Target& target, Stream stream) {
  using T = typename Consumer::Element;
  const bool has_out_map = sizeof(T) == 2 && !std::is_same_v<Consumer, SplitConsumer> &&
                           slices.count == 1 && product.n % 8 == 0 &&
                           fits_tensor_map(product, product.out, product.m, product.n, true);
  const device::TensorMap a = map_operand<T>(product, product.a, product.m);
  const device::TensorMap b = map_operand<T>(product, product.b, product.n);
  const device::TensorMap out = has_out_map ? map_matrices<T>(product, product.out, product.m,
                                                              product.n, true, OutputBox::kRows)
                                            : device::TensorMap{};
  const TensorJob work(product, slices, {kHopperTileM, Consumer::kTileN}, scales);
  const int cluster_blocks =
      sizeof(T) < 8 && Consumer::kTileN >= 128 && work.job.tiles_m % 2 == 0 ? 2 : 1;
  const HopperJob hopper{a, b, out, work, has_out_map, cluster_blocks};

  const device::Arena<HopperStorage<Consumer>> arena{1};
  device::allow_shared_bytes(reinterpret_cast<const void*>(hopper_kernel<Consumer>), arena.bytes());
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {static_cast<unsigned>(cluster_blocks), 1, 1};
  const int64_t blocks =
      std::min<int64_t>(work.job.item_count(), target.sm_count / cluster_blocks * cluster_blocks);
  const cudaLaunchConfig_t config{.gridDim = static_cast<unsigned>(blocks),
                                  .blockDim = kHopperThreads,
                                  .dynamicSmemBytes = arena.bytes(),
                                  .stream = stream.handle,
                                  .attrs = &cluster,
                                  .numAttrs = 1};
  device::throw_if_failed(cudaLaunchKernelEx(&config, hopper_kernel<Consumer>, hopper, arena),
                          "launching a kernel");
}

}  // namespace

void launch_hopper(const Product& product, const Slices& slices, const Plan& plan,
                   const SplitScales& scales, const Target& target, Stream stream) {
  auto* launch = launch_kernel<DoubleConsumer>;
  visit_element(product.dtype, [&]<class T>(T) {
    if constexpr (sizeof(T) < 8) {
      if (plan.tile.n == 256) launch = launch_kernel<WarpgroupConsumer<T, 256>>;
      if (plan.tile.n == 128) launch = launch_kernel<WarpgroupConsumer<T, 128>>;
      if (plan.tile.n == 64) launch = launch_kernel<WarpgroupConsumer<T, 64>>;
    }
  });
  if (plan.precision == Precision::kSplit) launch = launch_kernel<SplitConsumer>;
  launch(product, slices, scales, target, stream);
}

bool has_hopper_kernels() {
  cudaFuncAttributes attributes{};
  device::throw_if_failed(cudaFuncGetAttributes(&attributes, hopper_marker_kernel),
                          "inspecting a kernel");
  return attributes.sharedSizeBytes > 0;
}

}  // namespace smemkit::gemm
