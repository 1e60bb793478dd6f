#include "engines/common/cpu_lines.hpp"

#include <algorithm>
#include <cstdlib>

#include "engines/common/stretch.hpp"

namespace smemkit::cpu {
namespace {

Tiling groups_of(Axes others, int axis, int64_t long_line, int64_t most_per_group) {
  const Axis along = others[axis];
  others.erase(others.begin() + axis);
  others = simplified(others, 1);
  const auto first = std::ranges::find_if(others, [&](const Axis& other) {
    return along.extent < long_line || std::abs(other.strides[1]) < std::abs(along.strides[1]);
  });
  if (first == others.end()) return {others, {}, {}};
  const int cols = static_cast<int>(first - others.begin()) + inner_axis({first, others.end()}, 1);
  return {others, {}, {cols, most_per_group}};
}

/// Gathering holds a cache line for each line, and at a pitch of a power of two they share few
/// sets.
int64_t most_gathered(const View& out, int axis, int64_t most_per_group) {
  constexpr int64_t kMostLinesApart = 32;
  const bool lie_apart = std::abs(out.strides()[axis]) == 1 && out.shape()[axis] >= kMostLinesApart;
  return lie_apart ? std::min(most_per_group, kMostLinesApart) : most_per_group;
}

}  // namespace

Lines::Lines(const View& in, const View& out, int axis, int64_t long_line, int64_t most_per_group)
    : Lines(axes_of({&in, &out}), axis, long_line, most_gathered(out, axis, most_per_group)) {}

Lines::Lines(const Axes& axes, int axis, int64_t long_line, int64_t most_per_group)
    : along_(axes[axis]), groups_(groups_of(axes, axis, long_line, most_per_group)) {
  if (along_.extent == 1) along_.strides = {};  // A view may hold anything there.
}

ExtendedReader::ExtendedReader(const View& in, int64_t size, int64_t stride, int64_t line_stride,
                               Mode mode, double cval)
    : in_(readable(in)),
      load_(converter(in.dtype(), DType::kFloat64)),
      size_(size),
      stride_(stride),
      line_stride_(line_stride),
      mode_(mode),
      cval_(cval) {}

void ExtendedReader::read(int64_t offset, int64_t first, int64_t rows, int64_t lines,
                          double* values) const {
  for (int64_t done = 0; done < rows;) {
    const Stretch stretch = stretch_at(first + done, size_, mode_);
    const int64_t count = std::min(stretch.length, rows - done);
    if (stretch.source < 0) {
      std::fill_n(values + done * lines, count * lines, cval_);
    } else {
      load_({in_.at(offset + stretch.source * stride_), stretch.step * stride_, line_stride_},
            {values + done * lines, lines, 1}, count, lines);
    }
    done += count;
  }
}

}  // namespace smemkit::cpu
