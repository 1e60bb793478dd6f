#pragma once

#include "engines/common/cpu_tiling.hpp"
#include "smemkit/mode.hpp"

namespace smemkit::cpu {

/// The lines of an input (array 0) and an output (array 1) along one axis, in groups that are
/// processed side by side: a row holds one element of each line, and a column is a line.
class Lines {
 public:
  /// Lines of `long_line` elements or more are grouped only if they interleave in memory.
  Lines(const View& in, const View& out, int axis, int64_t long_line, int64_t most_per_group);
  /// The same, with the strides of further arrays.
  Lines(const Axes& axes, int axis, int64_t long_line, int64_t most_per_group);

  [[nodiscard]] const Axis& along() const { return along_; }
  [[nodiscard]] const Tiling& groups() const { return groups_; }
  /// The number of lines in a whole group.
  [[nodiscard]] int64_t width() const { return groups_.cols().extent; }

  /// The rows of `group` from `first_row` on, in array number `array`.
  template <class Void>
  [[nodiscard]] Plane<Void> rows(const Elements<Void>& elements, int array, const Tile& group,
                                 int64_t first_row) const {
    return {elements.at(group.offsets[array] + first_row * along_.strides[array]),
            along_.strides[array], groups_.cols().strides[array]};
  }

 private:
  Axis along_;
  Tiling groups_;
};

/// Reads lines as float64, continued past their ends by a boundary mode.
class ExtendedReader {
 public:
  /// Lines have `size` elements, `stride` apart; neighbouring lines are `line_stride` apart.
  ExtendedReader(const View& in, int64_t size, int64_t stride, int64_t line_stride, Mode mode,
                 double cval);

  /// Fills `rows` rows of `values`, `lines` wide, from position `first` of the lines that start at
  /// `offset`.
  void read(int64_t offset, int64_t first, int64_t rows, int64_t lines, double* values) const;

 private:
  Elements<const void> in_;
  Convert load_;
  int64_t size_;
  int64_t stride_;
  int64_t line_stride_;
  Mode mode_;
  double cval_;
};

}  // namespace smemkit::cpu
