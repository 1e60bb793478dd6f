#include <algorithm>
#include <bit>

#include "engines/matmul/kernels.hpp"
#include "engines/matmul/matrix_maps.cuh"
#include "engines/matmul/wgmma_kernel.cuh"

namespace smemkit::gemm {
namespace wgmma {
namespace {

// An operand of this size, if few clusters read it, is likely to come straight from memory.
constexpr int64_t kLongFetchBytes = 8 << 20;

int log2_of(int power) { return std::countr_zero(static_cast<unsigned>(power)); }

/// One operand's part in a launch.
struct Operand {
  Matrices& matrices;
  int64_t rows;
  int tile_rows;
  int offset_bytes;
  int sharers;
  int sharer_distance;  ///< Between their ranks.
  int64_t readers;      ///< The clusters that load each element.
};

/// Fills in `loads` and returns their map.
template <class T>
device::TensorMap prepare_loads(const Product& product, const Operand& operand, Loads& loads) {
  const bool k_major = is_k_major(operand.matrices);
  const int boxes = k_major ? 1 : ceil_div(operand.tile_rows, kGroupRows);
  const int lines =
      k_major ? loaded_lines(operand.rows, operand.tile_rows, operand.sharers) : kGroupRows;
  const int64_t matrices = distinct_count(product, operand.matrices);
  const bool streams = operand.readers == 1 && matrices == product.batch;
  const int64_t bytes = matrices * operand.rows * product.k * static_cast<int64_t>(sizeof(T));
  const int span = operand.sharers * operand.sharer_distance;
  loads = {.major = k_major ? Major::kK : Major::kRows,
           .offset_bytes = operand.offset_bytes,
           .bytes = boxes * lines * kLineBytes,
           .boxes = boxes,
           .box_lines = lines / operand.sharers,
           .sharers = operand.sharers,
           .sharer_shift = log2_of(operand.sharer_distance),
           .sharer_mask = ((1 << span) - 1) / ((1 << operand.sharer_distance) - 1),
           .is_read_once = streams && bytes > kCachedBytes};
  const bool fetches_ahead = k_major && bytes >= kLongFetchBytes && operand.readers <= 2;
  return map_operand<T>(
      product, operand.matrices, operand.rows, loads.box_lines, loads.box_lines,
      device::LoadRounding::kToTf32,
      fetches_ahead ? device::LoadFetch::k256Bytes : device::LoadFetch::k128Bytes);
}

OutputLines output_lines(const Product& product, const Slices& slices, bool is_transposed) {
  const int bytes = slices.count > 1 ? 4 : static_cast<int>(size_of(product.dtype));
  const bool is_aligned = product.n * bytes % 16 == 0 &&
                          fits_tensor_map(product, product.out, product.m, product.n, true);
  return {.data = product.out.data,
          .line_stride = product.out.row_stride,
          .element_stride = product.out.col_stride,
          .matrix_unit = 1,
          .slice_stride = slices.stride,
          .count = static_cast<int>(product.m),
          .length = static_cast<int>(product.n),
          .is_transposed = is_transposed,
          .is_float = bytes == 4,
          .is_aligned = is_aligned};
}

/// The job without its operands and its output.
Job job_of(const Extents& extents, const Plan& plan, const Footprint& footprint) {
  const int parts = plan.slices * plan.cluster.deep;
  const int band_rows = footprint.band_tiles / plan.cluster.down;
  return {.tile = plan.tile,
          .cluster = plan.cluster,
          .layer_shift = log2_of(plan.cluster.down * plan.cluster.across),
          .stages = footprint.stages,
          .stage_bytes = footprint.stage_bytes,
          .boxes = footprint.boxes,
          .items = static_cast<uint32_t>(footprint.items),
          .least_steps = static_cast<int>(extents.steps / parts),
          .longer_parts = static_cast<int>(extents.steps % parts),
          .whole_bands = static_cast<int>(footprint.cluster_rows / band_rows),
          .band_rows = SmallDivisor(band_rows),
          .last_band_rows =
              SmallDivisor(std::max(static_cast<int>(footprint.cluster_rows % band_rows), 1)),
          .layers = SmallDivisor(plan.cluster.deep),
          .slices = SmallDivisor(plan.slices),
          .band_clusters = Divisor(band_rows * footprint.cluster_cols),
          .matrix_clusters = Divisor(footprint.cluster_rows * footprint.cluster_cols),
          .arena = {footprint.shared_bytes / sizeof(Kibibyte), footprint.stages + 1}};
}

template <class T>
void launch(Product product, const Slices& slices, const Plan& plan, const Target& target,
            Stream stream) {
  const Extents upright = extents_of(product, target);
  const Extents extents = plan.is_transposed ? transposed(upright) : upright;
  const Footprint footprint = footprint_of(extents, plan);
  Job job = job_of(extents, plan, footprint);
  job.out = output_lines(product, slices, plan.is_transposed);
  if (job.boxes > 0 && job.out.is_aligned && plan.tile.n >= kGroupRows) {
    job.out.matrix_unit = batch_unit(product.out);
    job.out_map = map_matrices<T>(product, product.out, product.m, product.n, true, kGroupRows);
  }
  if (plan.is_transposed) product = gemm::transposed(product);
  const auto [down, across, deep] = plan.cluster;
  job.a = prepare_loads<T>(
      product, {product.a, product.m, plan.tile.m, 0, across, down, footprint.cluster_cols},
      job.a_loads);
  job.b = prepare_loads<T>(product,
                           {product.b, product.n, plan.tile.n, plan.tile.m * kLineBytes, down, 1,
                            footprint.cluster_rows},
                           job.b_loads);
  job.batch = Indexer<3>(batch_axes(product));

  device::allow_shared_bytes(reinterpret_cast<const void*>(wgmma_kernel<T>), job.arena.bytes());
  cudaLaunchAttribute attributes[] = {{.id = cudaLaunchAttributeProgrammaticStreamSerialization},
                                      {.id = cudaLaunchAttributeClusterDimension}};
  attributes[0].val.programmaticStreamSerializationAllowed = 1;
  attributes[1].val.clusterDim = {static_cast<unsigned>(plan.cluster.blocks()), 1, 1};
  const cudaLaunchConfig_t config{
      .gridDim = static_cast<unsigned>(footprint.blocks),
      .blockDim = static_cast<unsigned>(2 * plan.tile.m + 32 * kProducerWarps),
      .dynamicSmemBytes = job.arena.bytes(),
      .stream = stream.handle,
      .attrs = attributes,
      .numAttrs = plan.cluster.blocks() > 1 ? 2U : 1U};
  device::throw_if_failed(cudaLaunchKernelEx(&config, wgmma_kernel<T>, job), "launching a kernel");
}

}  // namespace
}  // namespace wgmma

void launch_wgmma(const Product& product, const Slices& slices, const Plan& plan,
                  const Target& target, Stream stream) {
  visit_element(product.dtype, [&]<class T>(T) {
    if constexpr (sizeof(T) < 8) wgmma::launch<T>(product, slices, plan, target, stream);
  });
}

}  // namespace smemkit::gemm
