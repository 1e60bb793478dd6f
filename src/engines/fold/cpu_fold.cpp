#include "engines/fold/cpu_fold.hpp"

#include <algorithm>
#include <cstdlib>

#include "backend/cpu_simd.hpp"
#include "engines/fold/cpu_loops.hpp"
#include "operators/table.hpp"

namespace smemkit::cpu {
namespace {

constexpr int64_t kConvertedElements = 2048;
constexpr int64_t kLeastVectorRows = 16;
constexpr int64_t kLeastVectorCols = 8;

/// Calls `fold(part, first_col)` for parts of `plane`, converted to an 8-byte type.
template <class Fold>
void for_each_converted(const FoldPlane& plane, DType dtype, Convert convert, const Fold& fold) {
  alignas(64) std::array<double, kConvertedElements> values;
  const Elements<const void> in(plane.in.data, dtype);
  const bool down =
      plane.cols == 1 || std::abs(plane.in.row_stride) < std::abs(plane.in.col_stride);
  const int64_t most_cols = down ? std::max<int64_t>(kConvertedElements / plane.rows, 1)
                                 : std::min(plane.cols, kConvertedElements / 4);
  const int64_t most_rows = kConvertedElements / most_cols;
  for (int64_t col = 0; col < plane.cols; col += most_cols) {
    for (int64_t row = 0; row < plane.rows; row += most_rows) {
      const int64_t rows = std::min(most_rows, plane.rows - row);
      const int64_t cols = std::min(most_cols, plane.cols - col);
      const Target staged{values.data(), down ? 1 : cols, down ? rows : 1};
      convert({in.at(row * plane.in.row_stride + col * plane.in.col_stride), plane.in.row_stride,
               plane.in.col_stride},
              staged, rows, cols);
      fold({{staged.data, staged.row_stride, staged.col_stride},
            rows,
            cols,
            plane.first_index + row * plane.index_step,
            plane.index_step},
           col);
    }
  }
}

template <class Op>
class FolderOf final : public Folder {
 public:
  FolderOf(const FoldProblem& problem, const Op& op) : problem_(problem), op_(op) {}

  void reset(void* states, int64_t count) const override {
    std::fill_n(static_cast<State*>(states), count, op_.identity());
  }

  void fold(const FoldPlane& plane, void* untyped) const override {
    auto* states = static_cast<State*>(untyped);
    const DType dtype = problem_.op.in;
    if (size_of(dtype) == 8 && is_floating(dtype) == std::is_floating_point_v<Element>)
      return fold_stored<Element>(plane, states);
    if constexpr (std::is_same_v<State, double>) {
      if (dtype == DType::kFloat32) return fold_stored<float>(plane, states);
    }
    for_each_converted(
        plane, dtype, converter(dtype, dtype_of<Element>()),
        [&](const FoldPlane& part, int64_t col) { fold_stored<Element>(part, states + col); });
  }

  void merge(const FoldPlane& plane, void* untyped) const override {
    auto* states = static_cast<State*>(untyped);
    for (int64_t row = 0; row < plane.rows; ++row) {
      const State* more = static_cast<const State*>(plane.in.data) + row * plane.in.row_stride;
      for (int64_t col = 0; col < plane.cols; ++col)
        states[col] = op_.combine(states[col], more[col * plane.in.col_stride]);
    }
  }

  void put(const void* untyped, int64_t count, Target out) const override {
    const auto* states = static_cast<const State*>(untyped);
    if (problem_.writes_states) {
      for (int64_t col = 0; col < count; ++col)
        static_cast<State*>(out.data)[col * out.col_stride] = states[col];
      return;
    }
    using Result = operators::ResultOf<Op>;
    std::array<Result, kMostFoldedColumns> results;
    for (int64_t col = 0; col < count; ++col) results[col] = op_.finish(states[col]);
    converter(dtype_of<Result>(), problem_.op.out)({results.data(), 0, 1}, out, 1, count);
  }

 private:
  using Element = typename Op::Element;
  using State = typename Op::State;

  template <class T>
  void fold_stored(const FoldPlane& plane, State* states) const {
    if (plane.in.row_stride == 1 && plane.rows >= kLeastVectorRows) {
      vectorised<fold_down_columns<Op, T>>()(op_, plane, states);
    } else if (plane.in.col_stride == 1 && plane.cols >= kLeastVectorCols) {
      vectorised<fold_row_by_row<Op, T>>()(op_, plane, states);
    } else {
      fold_strided<Op, T>(op_, plane, states);
    }
  }

  const FoldProblem& problem_;
  Op op_;
};

}  // namespace

std::unique_ptr<Folder> folder_for(const FoldProblem& problem) {
  std::unique_ptr<Folder> folder;
  operators::visit_fold_operator<operators::Backend::kCpu>(problem.op, [&]<class Op>(const Op& op) {
    folder = std::make_unique<FolderOf<Op>>(problem, op);
  });
  return folder;
}

}  // namespace smemkit::cpu
