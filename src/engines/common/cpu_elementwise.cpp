#include "engines/common/cpu_elementwise.hpp"

#include <cstdlib>

namespace smemkit::cpu {
namespace {

constexpr int64_t kTileBytes = 16 * 1024;
// Contiguous runs need no cache blocking, and long ones suit the prefetcher and memcpy.
constexpr int64_t kRunBytes = 256 * 1024;
// Spare elements per staged column, which spread the columns over the cache's sets.
constexpr int64_t kPadding = 4;

Tiling plan(std::initializer_list<const View*> views, std::array<bool, 3>& staged) {
  Axes axes = axes_of(views);
  const Offsets origin = make_ascending(axes, 0);
  axes = simplified(axes, 0);
  const auto element_bytes = static_cast<int64_t>(size_of((*views.begin())->dtype()));
  const int cols = inner_axis(axes, 0);
  if (axes.size() < 2) return {axes, {}, {cols, kRunBytes / element_bytes}, origin};

  int rows = kNoAxis;
  for (int array = 1; array < static_cast<int>(views.size()); ++array) {
    const int inner = inner_axis(axes, array);
    if (inner == cols || axes[cols].strides[array] == 0) continue;
    if (rows == kNoAxis) rows = inner;
    staged[array] = inner == rows;
  }
  if (rows != kNoAxis) {
    // Square, so that both arrays are touched in long runs; what a short axis leaves, the other
    // takes.
    const int64_t side = element_bytes == 1 ? 256 : element_bytes <= 4 ? 128 : 64;
    const auto length = [&](int other) {
      return side * std::max<int64_t>(side / (axes[other].extent + kPadding), 1);
    };
    return {axes, {rows, length(cols)}, {cols, length(rows)}, origin};
  }

  const int last = static_cast<int>(axes.size()) - 1;
  const bool contiguous =
      std::ranges::all_of(axes[cols].strides, [](int64_t stride) { return std::abs(stride) <= 1; });
  const int64_t room = (contiguous ? kRunBytes : kTileBytes) / element_bytes;
  rows = cols == last ? last - 1 : last;
  // Interleaved rows share cache lines, so one tile takes them all.
  const int64_t least_rows = cols == last ? 1 : axes[rows].extent;
  const int64_t length = std::clamp<int64_t>(room / least_rows, 1, axes[cols].extent);
  return {axes, {rows, room / length}, {cols, length}, origin};
}

}  // namespace

Elementwise::Elementwise(std::initializer_list<const View*> views)
    : tiling_(plan(views, staged_)),
      copy_(converter((*views.begin())->dtype(), (*views.begin())->dtype())) {}

Source Elementwise::input(const Elements<const void>& elements, int array, const Tile& tile,
                          Stage& stage) const {
  const Source in_place = tiling_.plane(elements, array, tile);
  if (!staged_[array]) return in_place;
  const int64_t pitch = tile.rows + kPadding;
  copy_(in_place, {stage.bytes.data(), 1, pitch}, tile.rows, tile.cols);
  return {stage.bytes.data(), 1, pitch};
}

}  // namespace smemkit::cpu
