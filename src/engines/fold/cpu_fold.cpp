#include "engines/fold/cpu_fold.hpp"

#include <algorithm>
#include <cstdlib>

#include "engines/fold/cpu_extremes.hpp"
#include "engines/fold/cpu_loops.hpp"
#include "engines/fold/cpu_product.hpp"
#include "operators/table.hpp"

namespace smemkit::cpu {
namespace {

constexpr int64_t kConvertedElements = 2048;
// From here on, to search a line beats to track its indices.
constexpr int64_t kLeastSearchedRows = 32;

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

template <class...>
struct Types {};

// The narrow types that an operator reads where they lie. It is so cheap that converting them first
// would take most of the time.
template <class Op>
struct StoredTypes : Types<> {};
template <>
struct StoredTypes<operators::Sum<double>> : Types<float> {};
template <>
struct StoredTypes<operators::Sum<uint64_t>> : Types<bool, uint8_t, int16_t, int32_t> {};
template <>
struct StoredTypes<operators::Mean<double>> : Types<float, int32_t, uint8_t> {};
template <>
struct StoredTypes<operators::ScaledProduct> : Types<float> {};

template <class Op>
class FolderOf final : public Folder {
 public:
  FolderOf(const FoldProblem& problem, const Op& op) : problem_(problem), op_(op) {}

  [[nodiscard]] int64_t state_bytes() const override { return sizeof(State); }

  void reset(void* states, int64_t count) const override {
    std::fill_n(static_cast<State*>(states), count, op_.identity());
  }

  void fold(const FoldPlane& plane, void* untyped) const override {
    auto* states = static_cast<State*>(untyped);
    const DType dtype = problem_.op.in;
    if constexpr (operators::TakesIndex<Op>) {
      const bool is_half = is_floating(dtype) && size_of(dtype) == 2;
      if (plane.in.row_stride == 1 && plane.rows >= kLeastSearchedRows && plane.index_step > 0 &&
          !is_half)
        return fold_winners(plane, states);
    }
    if (size_of(dtype) == sizeof(Element) &&
        is_floating(dtype) == std::is_floating_point_v<Element>)
      return fold_plane<Element>(op_, plane, states);
    if (fold_if_stored_as(StoredTypes<Op>{}, plane, states)) return;
    for_each_converted(
        plane, dtype, converter(dtype, dtype_of<Element>()),
        [&](const FoldPlane& part, int64_t col) { fold_plane<Element>(op_, part, states + col); });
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
    std::array<Result, kMostFoldedBytes / sizeof(State)> results;
    for (int64_t col = 0; col < count; ++col) results[col] = op_.finish(states[col]);
    converter(dtype_of<Result>(), problem_.op.out)({results.data(), 0, 1}, out, 1, count);
  }

 private:
  using Element = typename Op::Element;
  using State = typename Op::State;

  template <class... T>
  bool fold_if_stored_as(Types<T...>, [[maybe_unused]] const FoldPlane& plane,
                         [[maybe_unused]] State* states) const {
    return ((problem_.op.in == dtype_of<T>() && (fold_plane<T>(op_, plane, states), true)) || ...);
  }

  /// Of each contiguous column, takes only the element that wins in it.
  void fold_winners(const FoldPlane& plane, State* states) const {
    const Elements<const void> in(plane.in.data, problem_.op.in);
    const Convert widen = converter(problem_.op.in, dtype_of<Element>());
    for (int64_t col = 0; col < plane.cols; ++col) {
      const int64_t first = col * plane.in.col_stride;
      const int64_t row = find_extreme(problem_.op, in.at(first), plane.rows);
      Element winner{};
      widen({in.at(first + row), 1, 1}, {&winner, 1, 1}, 1, 1);
      states[col] =
          operators::append(op_, states[col], winner, plane.first_index + row * plane.index_step);
    }
  }

  const FoldProblem& problem_;
  Op op_;
};

}  // namespace

std::unique_ptr<Folder> folder_for(const FoldProblem& problem) {
  std::unique_ptr<Folder> folder;
  const auto make = [&]<class Op>(const Op& op) {
    folder = std::make_unique<FolderOf<Op>>(problem, op);
  };
  const operators::Choice& choice = problem.op;
  const bool is_extreme =
      choice.kind == operators::Kind::kMin || choice.kind == operators::Kind::kMax;
  if (is_extreme && choice.in == choice.out && !problem.reads_states && !problem.writes_states) {
    visit_narrow_extreme(choice, make);
  } else {
    operators::visit_fold_operator<operators::Backend::kCpu>(
        choice, [&](const auto& op) { visit_settled(op, make); });
  }
  return folder;
}

}  // namespace smemkit::cpu
