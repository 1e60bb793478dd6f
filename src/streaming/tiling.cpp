#include "streaming/tiling.hpp"

#include <algorithm>

namespace smemkit::streaming {
namespace {

// A larger piece takes longer to fill the pipeline and to pin, so it must save traffic.
constexpr std::size_t kAmpleBytes = std::size_t{33} << 20;
constexpr double kWorthwhileCost = 0.9;
// What starting a run of memory costs, in bytes: in a mapped file, a fault and the pages around it.
constexpr double kRunBytes = 16384;

double traffic(const View& array, const Box& box) {
  double run = 1;
  for (int axis = array.rank() - 1; axis >= 0; --axis) {
    run *= static_cast<double>(box[axis].size);
    if (box[axis].size < array.shape()[axis]) break;
  }
  const auto elements = static_cast<double>(volume_of(box));
  return elements * static_cast<double>(size_of(array.dtype())) + elements / run * kRunBytes;
}

}  // namespace

// A tile grows by doubling, each time along the axis that leaves the least traffic in all.
Tiling::Tiling(const Plan& plan, std::size_t limit_bytes, int in_flight)
    : plan_(plan), in_flight_(in_flight), sizes_(plan.smallest), order_(plan.chained_axes) {
  sizes_.resize(plan.extents.size(), 1);
  for (int axis = static_cast<int>(sizes_.size()) - 1; axis >= 0; --axis) {
    if (std::ranges::count(plan.chained_axes, axis) == 0) order_.push_back(axis);
  }
  for (;;) {
    Sizes best;
    double least_cost = 0;
    for (const int axis : order_) {
      Sizes grown = sizes_;
      grown[axis] = std::min(2 * sizes_[axis], plan.extents[axis]);
      if (grown == sizes_ || needed_bytes(grown) > limit_bytes) continue;
      const double grown_cost = cost(grown);
      if (best.empty() || grown_cost < least_cost) {
        best = grown;
        least_cost = grown_cost;
      }
    }
    if (best.empty()) break;
    const bool is_ample = room_for(plan.piece(corner_tile(best))) > kAmpleBytes;
    if (is_ample && least_cost > kWorthwhileCost * cost(sizes_)) return;
    sizes_ = best;
  }
  // One piece needs one buffer and no halo, so it may fit where smaller ones do not.
  if (needed_bytes(plan.extents) <= std::max(limit_bytes, needed_bytes())) sizes_ = plan.extents;
}

Tile Tiling::tile(int64_t index) const {
  const int64_t links = count_along(plan_.chained_axes, sizes_);
  Tile tile{Box(sizes_.size()), index % links, links};
  if (plan_.is_reversed) index += links - 1 - 2 * tile.link;
  for (const int axis : order_) {
    const int64_t extent = plan_.extents[axis];
    const int64_t tiles = (extent + sizes_[axis] - 1) / sizes_[axis];
    const int64_t start = index % tiles * sizes_[axis];
    tile.box[axis] = {start, std::min(sizes_[axis], extent - start)};
    index /= tiles;
  }
  return tile;
}

int64_t Tiling::count_along(const std::vector<int>& axes, const Sizes& sizes) const {
  int64_t tiles = 1;
  for (const int axis : axes) {
    const int64_t along_axis = (plan_.extents[axis] + sizes[axis] - 1) / sizes[axis];
    if (__builtin_mul_overflow(tiles, along_axis, &tiles)) return INT64_MAX;
  }
  return tiles;
}

Tile Tiling::corner_tile(const Sizes& sizes) const {
  Tile tile{.box = {}, .links = count_along(plan_.chained_axes, sizes)};
  for (const int64_t size : sizes) tile.box.push_back({0, size});
  return tile;
}

std::size_t Tiling::needed_bytes(const Sizes& sizes) const {
  const Piece piece = plan_.piece(corner_tile(sizes));
  return std::min<int64_t>(in_flight_, count_along(order_, sizes)) * room_for(piece) +
         piece.state_bytes + piece.scratch_bytes;
}

double Tiling::cost(const Sizes& sizes) const {
  const Piece piece = plan_.piece(corner_tile(sizes));
  double bytes = traffic(piece.out, piece.out_box);
  for (const Part& part : piece.inputs) bytes += traffic(part.array, part.box);
  for (const int64_t size : sizes) bytes /= static_cast<double>(size);
  return bytes;
}

}  // namespace smemkit::streaming
