#include "engines/cascade/cpu_tiles.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engines/common/arithmetic.hpp"
#include "engines/common/stretch.hpp"

namespace smemkit::cascade {
namespace {

constexpr double kMostCells = 1 << 22;
// Starting a row costs as much as this many elements of it.
constexpr int64_t kRowCost = 64;

double cells_of(const Filter& filter, const PerAxis& results) {
  double cells = 1;
  for (int axis = 0; axis < filter.out.rank(); ++axis)
    cells *= static_cast<double>(results[axis] + filter.window[axis] - 1);
  return cells;
}

/// Doubles the side along which the most is wasted, again and again.
PerAxis grown_tile(const Filter& filter, int64_t wanted_cells) {
  PerAxis results(filter.out.rank(), 1);
  while (true) {
    PerAxis best = results;
    double most_waste = -1;
    int64_t row_length = 1;
    bool has_whole_rows = true;
    for (int axis = 0; axis < filter.out.rank(); ++axis) {
      row_length *= results[axis];
      if (results[axis] == filter.out.extents[axis]) continue;
      PerAxis longer = results;
      longer[axis] = std::min(2 * results[axis], filter.out.extents[axis]);
      const double halo_share = static_cast<double>(filter.window[axis] - 1) / results[axis];
      const double waste = halo_share + (has_whole_rows ? double{kRowCost} / row_length : 0);
      has_whole_rows = false;
      const double room = halo_share > 1 ? kMostCells : static_cast<double>(wanted_cells);
      if (waste <= most_waste || cells_of(filter, longer) > room) continue;
      best = longer;
      most_waste = waste;
    }
    if (best == results) return results;
    results = best;
  }
}

/// A pass also runs over the halos between its results, so axes that are mostly halo come last.
PerAxis pitches_of(const PerAxis& extents, const PerAxis& results) {
  std::vector<int> axes(extents.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {}, [&](int axis) {
    return std::pair(std::max<int64_t>(extents[axis] / results[axis], 2), axis);
  });
  PerAxis pitches = extents;
  int64_t pitch = 1;
  for (const int axis : axes) pitches[axis] = std::exchange(pitch, pitch * extents[axis]);
  return pitches;
}

}  // namespace

CpuTiles::CpuTiles(const Filter& filter, int64_t wanted_cells)
    : results_(grown_tile(filter, wanted_cells)) {
  PerAxis extents;
  for (int axis = 0; axis < filter.out.rank(); ++axis) {
    counts_.push_back(ceil_div(filter.out.extents[axis], results_[axis]));
    results_[axis] = ceil_div(filter.out.extents[axis], counts_[axis]);
    extents.push_back(results_[axis] + filter.window[axis] - 1);
  }
  cells_ = {nullptr, DType::kUInt8, extents, pitches_of(extents, results_)};
  if (pitches()[1] < pitches()[0]) std::swap(along_, across_);
}

int64_t CpuTiles::count() const {
  return std::accumulate(counts_.begin(), counts_.end(), int64_t{1}, std::multiplies{});
}

double CpuTiles::overhead() const {
  return std::accumulate(results_.begin(), results_.end(), static_cast<double>(cell_count()),
                         std::divides{});
}

PerAxis CpuTiles::corner(int64_t tile) const {
  PerAxis position(counts_.size());
  for (std::size_t axis = 0; axis < position.size(); tile /= counts_[axis++])
    position[axis] = tile % counts_[axis] * results_[axis];
  return position;
}

void CpuTiles::load(const Filter& filter, const PerAxis& first, void* cells, DType dtype) const {
  const FilterArray& in = filter.in;
  const cpu::Elements<const void> from(in.data, in.dtype);
  const cpu::Elements<void> to(cells, dtype);
  const cpu::Convert convert = cpu::converter(in.dtype, dtype);
  const int64_t row_stride = in.strides[across_];
  const int64_t col_stride = in.strides[along_];
  const int64_t row_pitch = pitches()[across_];
  const int64_t col_pitch = pitches()[along_];
  const auto stretch_from = [&](int axis, int64_t done) {
    Stretch stretch = stretch_at(first[axis] + done, in.extents[axis],
                                 loading_mode(filter.boundaries[axis].mode));
    stretch.length = std::min(stretch.length, extents()[axis] - done);
    return stretch;
  };
  for_each_index(extents(), {0, 1}, [&](const PerAxis& index) {
    int64_t plane = 0;
    for (int axis = 2; axis < in.rank(); ++axis)
      plane += stretch_from(axis, index[axis]).source * in.strides[axis];
    for (int64_t row = 0; row < extents()[across_];) {
      const Stretch rows = stretch_from(across_, row);
      for (int64_t col = 0; col < extents()[along_];) {
        const Stretch cols = stretch_from(along_, col);
        convert({from.at(plane + rows.source * row_stride + cols.source * col_stride),
                 rows.step * row_stride, cols.step * col_stride},
                {to.at(offset_at(index, pitches()) + row * row_pitch + col * col_pitch), row_pitch,
                 col_pitch},
                rows.length, cols.length);
        col += cols.length;
      }
      row += rows.length;
    }
  });
}

void CpuTiles::store(const Filter& filter, const PerAxis& corner, const void* cells,
                     DType dtype) const {
  const FilterArray& out = filter.out;
  const cpu::Elements<const void> from(cells, dtype);
  const cpu::Elements<void> to(out.data, out.dtype);
  const cpu::Convert convert = cpu::converter(dtype, out.dtype);
  PerAxis inside = results_;
  for (int axis = 0; axis < out.rank(); ++axis)
    inside[axis] = std::min(inside[axis], out.extents[axis] - corner[axis]);
  for_each_index(inside, {0, 1}, [&](const PerAxis& index) {
    convert({from.at(offset_at(index, pitches())), pitches()[across_], pitches()[along_]},
            {to.at(offset_at(corner, out.strides) + offset_at(index, out.strides)),
             out.strides[across_], out.strides[along_]},
            inside[across_], inside[along_]);
  });
}

}  // namespace smemkit::cascade
