#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>
#include <set>

#include "smemkit/smemkit.hpp"
#include "support/settings.hpp"
#include "support/values.hpp"

// A call must be refused exactly when listing every byte shows an overlap.
namespace smemkit::test {
namespace {

constexpr int kCases = 3000;

/// Views start near the middle and cannot reach its ends.
using Memory = std::array<int64_t, 512>;

int64_t draw(int64_t first, int64_t last) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(first, last + 1));
}

Dims draw_shape() {
  Dims shape;
  for (int64_t left = draw(1, 3); left > 0; --left)
    shape.push_back(draw(0, 15) == 0 ? 0 : draw(1, 4));
  return shape;
}

View draw_view(Memory& memory, DType dtype, const Dims& shape) {
  Dims strides = shape;
  for (int64_t& stride : strides) stride = draw(-12, 12);
  auto* middle = reinterpret_cast<std::byte*>(&memory[memory.size() / 2]);
  const int64_t first_byte = draw(-10, 10) * static_cast<int64_t>(size_of(dtype));
  RC_LOG() << name_of(dtype) << " at byte " << first_byte << ", shape " << to_string(shape)
           << ", strides " << to_string(strides) << "\n";
  return {middle + first_byte, dtype, shape, Device::cpu(), strides};
}

std::vector<const std::byte*> bytes_of(const View& view) {
  const auto element_bytes = static_cast<int64_t>(size_of(view.dtype()));
  std::vector<const std::byte*> bytes;
  for (const int64_t offset : offsets_of(view.shape(), view.strides())) {
    for (int64_t byte = 0; byte < element_bytes; ++byte) {
      bytes.push_back(static_cast<const std::byte*>(view.data()) + offset * element_bytes + byte);
    }
  }
  return bytes;
}

bool must_refuse(const View& in, const View& out, bool works_in_place) {
  const std::vector<const std::byte*> read = bytes_of(in);
  const std::vector<const std::byte*> written = bytes_of(out);
  const std::set<const std::byte*> distinct(written.begin(), written.end());
  if (distinct.size() < written.size()) return true;
  if (works_in_place && read == written) return false;
  return std::ranges::any_of(read, [&](const std::byte* byte) { return distinct.contains(byte); });
}

bool is_refused(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    RC_ASSERT(std::string(error.what()).find("out overlaps") != std::string::npos);
    return true;
  }
  return false;
}

void check_property(const std::function<void()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = seed();
  parameters.maxSuccess = kCases;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

TEST(CpuOverlap, CopyIsRefusedExactlyWhenBytesAreShared) {
  check_property([] {
    Memory memory{};
    const Dims shape = draw_shape();
    const View in = draw_view(memory, DType::kInt16, shape);
    const View out = draw_view(memory, DType::kInt16, shape);
    RC_ASSERT(is_refused([&] { transpose(in.transposed(), out); }) == must_refuse(in, out, false));
  });
}

TEST(CpuOverlap, ElementsOfDifferentSizesAreComparedByteByByte) {
  check_property([] {
    Memory memory{};
    const Dims shape = draw_shape();
    const View in = draw_view(memory, *rc::gen::element(DType::kInt8, DType::kInt32), shape);
    const View out = draw_view(memory, DType::kInt64, shape);
    RC_ASSERT(is_refused([&] { scan(in, out); }) == must_refuse(in, out, true));
  });
}

TEST(CpuOverlap, OnlyTheVerySameElementsCountAsInPlace) {
  check_property([] {
    Memory memory{};
    const Dims shape = draw_shape();
    const View out = draw_view(memory, DType::kInt32, shape);
    Dims strides = out.strides();
    strides[static_cast<int>(draw(0, shape.size() - 1))] += draw(-1, 1);
    const View in(out.data(), out.dtype(), shape, Device::cpu(), strides);
    RC_ASSERT(is_refused([&] { add(in, in, out); }) == must_refuse(in, out, true));
    RC_ASSERT(is_refused([&] { scan(in, out, {.op = ScanOp::kMax}); }) ==
              must_refuse(in, out, true));
  });
}

TEST(CpuOverlap, InterleavedHalvesOfALargeArrayAreSeparate) {
  constexpr int kSide = 1024;
  std::vector<int8_t> pairs(2 * kSide * kSide, 3);
  const View even(pairs.data(), {kSide, kSide}, Device::cpu(), {2 * kSide, 2});
  const View odd(pairs.data() + 1, {kSide, kSide}, Device::cpu(), {2, 2 * kSide});
  add(even, even, odd);
  EXPECT_EQ(std::ranges::count(pairs, 6), kSide * kSide);
}

}  // namespace
}  // namespace smemkit::test
