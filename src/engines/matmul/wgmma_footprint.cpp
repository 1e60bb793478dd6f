#include "engines/matmul/wgmma_footprint.hpp"

#include <algorithm>
#include <utility>

namespace smemkit::gemm::wgmma {
namespace {

constexpr int kBoxBytes = kGroupRows * kLineBytes;
constexpr int kParcelBytes = 1024;
constexpr int kMostStages = 16;
constexpr int kBandTiles = 16;
constexpr int kSquareTiles = 4;
// For the ring and the boxes, with one block on an SM and with two.
constexpr int kRoomAlone = 225 << 10;
constexpr int kRoomInTwos = 111 << 10;

/// A cluster lies within one group of SMs, and an H100's groups differ in size, so the larger
/// clusters leave more SMs idle.
int64_t block_places(int cluster_blocks, int sm_count) {
  constexpr int kClustersOnH100[] = {0, 132, 66, 39, 30, 22, 17, 15, 15};
  return std::max(kClustersOnH100[cluster_blocks] * sm_count / 132, 1) * int64_t{cluster_blocks};
}

}  // namespace

Extents extents_of(const Product& product, const Target& target) {
  const int bytes = static_cast<int>(size_of(product.dtype));
  const auto has_split_lines = [&](const Matrices& operand) {
    const int64_t pitch = (is_k_major(operand) ? operand.row_stride : operand.col_stride) * bytes;
    return pitch % kLineBytes != 0 && pitch % 16 == 0;  // Or it is repacked.
  };
  return {.batch = product.batch,
          .m = product.m,
          .n = product.n,
          .steps = ceil_div(product.k * bytes, kLineBytes),
          .element_bytes = bytes,
          .a_is_k_major = bytes == 4 || is_k_major(product.a),
          .b_is_k_major = bytes == 4 || is_k_major(product.b),
          .a_has_split_lines = has_split_lines(product.a),
          .b_has_split_lines = has_split_lines(product.b),
          .sm_count = target.sm_count};
}

Extents transposed(Extents extents) {
  std::swap(extents.m, extents.n);
  std::swap(extents.a_is_k_major, extents.b_is_k_major);
  std::swap(extents.a_has_split_lines, extents.b_has_split_lines);
  return extents;
}

Footprint footprint_of(const Extents& extents, const Plan& plan) {
  const auto [height, width] = plan.tile;
  const ClusterShape cluster = plan.cluster;
  const int parts = plan.slices * cluster.deep;
  const int64_t item_steps = ceil_div(extents.steps, parts);
  const int groups = height / kGroupRows;
  Footprint use{.cluster_rows = ceil_div(extents.m, height * cluster.down),
                .cluster_cols = ceil_div(extents.n, width * cluster.across)};
  use.items = extents.batch * use.cluster_rows * use.cluster_cols * cluster.blocks() * plan.slices;
  use.places = block_places(cluster.blocks(), extents.sm_count);
  use.exchanges = parts > 1 || extents.element_bytes == 4;
  // Blocks that are not in clusters fill one GPC after another, and a GPC whose tiles are a square
  // reads the least. That saved up to 12% on an H100, but a last band of one row lost 30%.
  const bool has_squares =
      cluster.blocks() == 1 && use.items <= use.places && use.cluster_rows % kSquareTiles == 0;
  use.band_tiles = has_squares ? kSquareTiles : kBandTiles;
  use.stage_bytes =
      (height + (extents.b_is_k_major ? width : round_up(width, kGroupRows))) * kLineBytes;

  // Small products are mostly their stores, which a second block on the SM hides.
  const bool doubles_up = extents.m <= kGroupRows && extents.n <= 128 && groups == 1 &&
                          width <= 128 && item_steps <= 8 && use.items > use.places;
  const int room = doubles_up ? kRoomInTwos : kRoomAlone;
  use.blocks = use.exchanges ? use.items : std::min(use.items, use.places * (doubles_up ? 2 : 1));

  const int64_t block_steps = item_steps * ceil_div(use.items, use.blocks);
  const int most_stages = static_cast<int>(std::clamp<int64_t>(block_steps, 2, kMostStages));
  const auto stages_beside = [&](int boxes) {
    return std::min((room - groups * boxes * kBoxBytes) / use.stage_bytes, most_stages);
  };
  // A second box hides the wait for the copy engine, but a long item gains more from a fifth stage.
  const bool needs_stage = item_steps >= 24 && stages_beside(2) < std::min(stages_beside(1), 5);
  use.boxes = use.exchanges ? 0 : needs_stage ? 1 : 2;
  use.stages = stages_beside(use.boxes);
  const int parcels = use.exchanges ? round_up(height / 16 * (width / 16), cluster.deep) : 0;
  use.shared_bytes = std::max(use.stages * use.stage_bytes + groups * use.boxes * kBoxBytes,
                              parcels * kParcelBytes);
  use.runs_in_twos = groups == 1 && use.blocks > use.places && use.shared_bytes <= kRoomInTwos;
  return use;
}

}  // namespace smemkit::gemm::wgmma
