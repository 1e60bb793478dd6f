// Programs that were compiled against release 0.1.0 pass shorter options, with anything after them.

#include "ops/released_abi.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstring>

namespace smemkit {
namespace {

template <class Options>
Options& amid_set_bits(std::array<int64_t, 64>& memory) {
  std::memset(memory.data(), 0xff, sizeof memory);
  return *reinterpret_cast<Options*>(memory.data());
}

TEST(ReleasedAbi, ScanReadsOnlyItsOwnFields) {
  std::array<int64_t, 64> memory;
  auto& options = amid_set_bits<released::ScanOptions>(memory);
  options.axis = 0;
  options.op = ScanOp::kSum;
  options.exclusive = true;
  std::array<float, 3> values{1, 2, 3};
  const View view(values.data(), {3});
  EXPECT_EQ(released::scan_result(view.spec(), options), view.spec());
  released::scan(view, view, options, {});
  EXPECT_EQ(values, (std::array<float, 3>{0, 1, 3}));
}

TEST(ReleasedAbi, ReduceReadsOnlyItsOwnFields) {
  std::array<int64_t, 64> memory;
  auto& options = amid_set_bits<released::ReduceOptions>(memory);
  options.axes = {};
  options.op = ReduceOp::kMean;
  options.keepdims = true;
  const std::array<float, 3> values{1, 2, 6};
  const View in(values.data(), {3});
  float mean = 0;
  const View out(&mean, {1});
  EXPECT_EQ(released::reduce_result(in.spec(), options), out.spec());
  released::reduce(in, out, options, {});
  EXPECT_EQ(mean, 3);
}

TEST(ReleasedAbi, FiltersReadOnlyTheirOwnFields) {
  const std::array<float, 3> values{3, 6, 9};
  const View in(values.data(), {3});
  std::array<float, 3> results{};
  const View out(results.data(), {3});
  std::array<int64_t, 64> memory;

  auto& average = amid_set_bits<released::MovingAverageOptions>(memory);
  average = {{3}, {}, {}, Mode::kConstant, 3};
  EXPECT_EQ(released::moving_average_result(in.spec(), average), out.spec());
  released::moving_average(in, out, average, {});
  EXPECT_EQ(results, (std::array<float, 3>{4, 6, 6}));

  auto& stencil = amid_set_bits<released::StencilOptions>(memory);
  stencil = {1, {}, {}, Mode::kWrap, 0};
  EXPECT_EQ(released::stencil_result(in.spec(), in.spec(), stencil), out.spec());
  released::stencil(in, in, out, stencil, {});
  EXPECT_EQ(results, (std::array<float, 3>{99, 126, 99}));
}

}  // namespace
}  // namespace smemkit
