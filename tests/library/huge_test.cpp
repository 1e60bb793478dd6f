#include <algorithm>

#include "smemkit/smemkit.hpp"
#include "support/backend_test.hpp"
#include "support/guarded_array.hpp"
#include "support/settings.hpp"

// Arrays past the reach of 32-bit offsets. They are made on the GPU as a column plus a row, so any
// element is known, and are checked where an offset would wrap and at both ends.
namespace smemkit::test {
namespace {

using enum DType;

constexpr Device kDevice = Device::cuda();
constexpr int64_t kSampleElements = 4096;
constexpr std::size_t kNeededBytes = std::size_t{20} << 30;

// The periods divide no power of two, so a wrapped offset finds another value.
Real column_term(int64_t row) { return row % 11; }
Real row_term(int64_t col) { return col % 13 * 3; }

template <class Function>
Values tabulated(int64_t count, const Function& value_at) {
  Values values(count);
  for (int64_t index = 0; index < count; ++index) values[index] = value_at(index);
  return values;
}

/// A contiguous array with a guard zone after it.
class HugeArray {
 public:
  HugeArray(DType dtype, int64_t size)
      : size_(size),
        memory_({dtype, {size + kSampleElements}}, kDevice),
        poison_({dtype, {kSampleElements}}, kDevice) {
    copy(poison_, piece(size, {kSampleElements}));
  }

  [[nodiscard]] View piece(int64_t first, const Dims& shape) const {
    const View& all = memory_;
    return {static_cast<std::byte*>(all.mutable_data()) + first * size_of(all.dtype()), all.dtype(),
            shape, kDevice};
  }
  [[nodiscard]] View as(const Dims& shape) const { return piece(0, shape); }

  /// `value_at` takes an element's row-major number.
  template <class Function>
  void expect_values(const Function& value_at) const {
    const GuardedArray sample(poison_.view().spec(), kDevice);
    copy(piece(size_, {kSampleElements}), sample);
    EXPECT_TRUE(sample.is_unchanged()) << "written past the end";
    for (int64_t middle = 0; middle < size_ + kMarkSpacing; middle += kMarkSpacing) {
      const int64_t first =
          std::clamp<int64_t>(middle - kSampleElements / 2, 0, size_ - kSampleElements);
      SCOPED_TRACE("counting from element " + std::to_string(first));
      copy(piece(first, {kSampleElements}), sample);
      const Expected expected{
          tabulated(kSampleElements, [&](int64_t index) { return value_at(first + index); }),
          std::vector<double>(kSampleElements, 1e-5)};
      expect_none(differences(sample.values(), expected, sample.view().spec()));
    }
  }

 private:
  static constexpr int64_t kMarkSpacing = int64_t{1} << 28;

  int64_t size_;
  Array memory_;
  GuardedArray poison_;
};

class Huge : public testing::TestWithParam<std::pair<int64_t, int64_t>> {
 protected:
  void SetUp() override {
    skip_unless_usable(kDevice);
    if (IsSkipped()) return;
    if (scale() == Scale::kSmall) GTEST_SKIP() << "too large for this scale";
    if (gpu_info().memory_bytes < kNeededBytes) GTEST_SKIP() << "needs 20 GB of GPU memory";
  }

  static int64_t rows() { return GetParam().first; }
  static int64_t cols() { return GetParam().second; }
  static int64_t size() { return rows() * cols(); }
  static Dims shape() { return {rows(), cols()}; }
  static Real element(int64_t number) {
    return column_term(number / cols()) + row_term(number % cols());
  }

  template <class ColumnTerm, class RowTerm>
  static HugeArray outer_sum(DType dtype, const ColumnTerm& in_column, const RowTerm& in_row) {
    HugeArray sums(dtype, size());
    const GuardedArray column({dtype, {rows(), 1}}, kDevice, tabulated(rows(), in_column));
    const GuardedArray row({dtype, {cols()}}, kDevice, tabulated(cols(), in_row));
    add(column, row, sums.as(shape()));
    synchronize(kDevice);
    return sums;
  }
  static HugeArray input(DType dtype) { return outer_sum(dtype, column_term, row_term); }
};

INSTANTIATE_TEST_SUITE_P(Cuda, Huge,
                         testing::Values(std::pair{32'513, 33'025}, std::pair{65'539, 65'543}),
                         [](const auto& shape) {
                           return shape.index == 0 ? "one_past_2_to_30" : "past_2_to_32";
                         });

TEST_P(Huge, Add) {
  const HugeArray array = input(kUInt8);
  array.expect_values(element);
  const View line = array.as({size()});
  add(line, line, line);
  array.expect_values([](int64_t number) { return 2 * element(number); });
}

TEST_P(Huge, Transpose) {
  const HugeArray in = input(kUInt8);
  const HugeArray out(kUInt8, size());
  transpose(in.as(shape()), out.as({cols(), rows()}));
  out.expect_values(
      [](int64_t number) { return element(number % rows() * cols() + number / rows()); });
}

TEST_P(Huge, Reduce) {
  const HugeArray in = input(kUInt8);
  Real column_total = 0;
  Real row_total = 0;
  for (int64_t row = 0; row < rows(); ++row) column_total += column_term(row);
  for (int64_t col = 0; col < cols(); ++col) row_total += row_term(col);
  const auto expect_sums = [&](const Dims& axes, const Dims& result_shape, const Values& sums) {
    const GuardedArray out({kUInt64, result_shape}, kDevice);
    reduce(in.as(shape()), out, {axes});
    expect_none(differences(out.values(), {sums}, out.view().spec()));
  };
  expect_sums({}, {}, {cols() * column_total + rows() * row_total});
  expect_sums({0}, {cols()}, tabulated(cols(), [&](int64_t col) {
                return column_total + rows() * row_term(col);
              }));
  expect_sums({1}, {rows()}, tabulated(rows(), [&](int64_t row) {
                return row_total + cols() * column_term(row);
              }));
}

TEST_P(Huge, IndexOfTheMaximum) {
  const HugeArray in = input(kUInt8);
  const GuardedArray peaks({kUInt8, {2}}, kDevice, Values{200, 200});
  copy(peaks, in.piece(size() - 2, {2}));
  const GuardedArray index({kInt64, {}}, kDevice);
  reduce(in.as(shape()), index, {.op = ReduceOp::kArgMax});
  EXPECT_EQ(index.values(), Values{Real(size() - 2)});
}

TEST_P(Huge, ReversedRecurrence) {
  const HugeArray array = input(kFloat16);
  const View line = array.as({size()});
  recurrence(0.25, line, line, {.reverse = true});
  array.expect_values([](int64_t number) {
    constexpr int64_t kStepsToForget = 20;
    Real h = 0;
    for (int64_t later = std::min(number + kStepsToForget, size() - 1); later >= number; --later)
      h = h / 4 + element(later);
    return h;
  });
}

// Each row's terms cancel, so the sums stay small; a first element of 100 must reach the last.
TEST_P(Huge, Scan) {
  const auto sum_to = [](int64_t col) { return col < 0 || col == cols() - 1 ? 0 : row_term(col); };
  const HugeArray array = outer_sum(
      kFloat16, [](int64_t) { return 0; },
      [&](int64_t col) { return sum_to(col) - sum_to(col - 1); });
  const GuardedArray first({kFloat16, {1}}, kDevice, Values{100});
  copy(first, array.piece(0, {1}));
  scan(array.as({size()}), array.as({size()}));
  array.expect_values([&](int64_t number) { return 100 + sum_to(number % cols()); });
  scan(array.as(shape()), array.as(shape()), {.axis = 0, .op = ScanOp::kMax, .exclusive = true});
  array.expect_values(
      [&](int64_t number) { return number < cols() ? -kInfinity : 100 + sum_to(number % cols()); });
}

TEST_P(Huge, MovingAverageAndStencil) {
  const HugeArray in = input(kFloat16);
  const HugeArray out(kFloat16, size());
  moving_average(in.as({size()}), out.as({size()}), {.window = {3}, .mode = Mode::kWrap});
  out.expect_values([](int64_t number) {
    return (element((number + size() - 1) % size()) + element(number) +
            element((number + 1) % size())) /
           3;
  });

  const float above_minus_twice_right[] = {0, 1, 0, 0, 0, -2, 0, 0, 0};
  stencil(in.as(shape()), View(above_minus_twice_right, {3, 3}), out.as(shape()));
  out.expect_values([](int64_t number) {
    return element(number < cols() ? number : number - cols()) -
           2 * element((number + 1) % cols() == 0 ? number : number + 1);
  });
}

TEST_P(Huge, Matmul) {
  const GuardedArray a({kFloat16, {rows(), 2}}, kDevice, tabulated(2 * rows(), [](int64_t number) {
                         return number % 2 == 0 ? column_term(number / 2) : 1;
                       }));
  const GuardedArray b({kFloat16, {2, cols()}}, kDevice, tabulated(2 * cols(), [](int64_t number) {
                         return number < cols() ? 1 : row_term(number - cols());
                       }));
  const HugeArray array(kFloat16, size());
  matmul(a, b, array.as(shape()));
  array.expect_values(element);

  const auto last_only = [](int64_t col) { return col == cols() - 1 ? 1 : 0; };
  const GuardedArray selector({kFloat16, {cols()}}, kDevice, tabulated(cols(), last_only));
  const GuardedArray last_column({kFloat16, {rows()}}, kDevice);
  matmul(array.as(shape()), selector, last_column);
  const Values expected =
      tabulated(rows(), [](int64_t row) { return element((row + 1) * cols() - 1); });
  expect_none(differences(last_column.values(), {expected}, last_column.view().spec()));
}

}  // namespace
}  // namespace smemkit::test
