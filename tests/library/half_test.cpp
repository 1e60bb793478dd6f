#include "smemkit/half.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

// Narrowing is monotonic, so checking each value and both sides of each midpoint covers all floats.
namespace smemkit::test {
namespace {

template <class Half>
class CpuHalf : public testing::Test {
 protected:
  static constexpr int kMantissaBits = std::is_same_v<Half, Float16> ? 10 : 7;
  static constexpr int kBias = (1 << (14 - kMantissaBits)) - 1;
  static constexpr int kInfinityBits = 0x7fff >> kMantissaBits << kMantissaBits;
  static constexpr int kSignBit = 0x8000;

  /// By the format's definition. The bits of infinity give the next power of two.
  static double magnitude_of(int bits) {
    const int exponent = bits >> kMantissaBits;
    const int mantissa = bits - (exponent << kMantissaBits);
    return std::ldexp(mantissa + (exponent > 0 ? 1 << kMantissaBits : 0),
                      std::max(exponent, 1) - kBias - kMantissaBits);
  }

  static float widened(int bits) {
    return static_cast<float>(std::bit_cast<Half>(static_cast<uint16_t>(bits)));
  }

  static bool narrows_to(float magnitude, int bits) {
    return Half(magnitude).bits == bits && Half(-magnitude).bits == (bits | kSignBit);
  }
};

using HalfTypes = testing::Types<Float16, BFloat16>;
TYPED_TEST_SUITE(CpuHalf, HalfTypes);

constexpr float kInfinity = std::numeric_limits<float>::infinity();

TYPED_TEST(CpuHalf, EveryValueWidensExactly) {
  for (int bits = 0; bits < this->kSignBit; ++bits) {
    const float positive = this->widened(bits);
    const float negative = this->widened(bits | this->kSignBit);
    if (bits > this->kInfinityBits) {
      ASSERT_TRUE(std::isnan(positive) && std::isnan(negative)) << bits;
      continue;
    }
    ASSERT_EQ(positive, bits == this->kInfinityBits ? kInfinity : this->magnitude_of(bits)) << bits;
    ASSERT_TRUE(negative == -positive && std::signbit(negative) && !std::signbit(positive)) << bits;
  }
}

TYPED_TEST(CpuHalf, NarrowingRoundsToNearestEven) {
  for (int bits = 0; bits < this->kInfinityBits; ++bits) {
    const auto midpoint =
        static_cast<float>((this->magnitude_of(bits) + this->magnitude_of(bits + 1)) / 2);
    ASSERT_TRUE(this->narrows_to(static_cast<float>(this->magnitude_of(bits)), bits)) << bits;
    ASSERT_TRUE(this->narrows_to(std::nextafter(midpoint, 0.0F), bits)) << bits;
    ASSERT_TRUE(this->narrows_to(midpoint, bits + bits % 2)) << bits;
    ASSERT_TRUE(this->narrows_to(std::nextafter(midpoint, kInfinity), bits + 1)) << bits;
  }
  EXPECT_TRUE(this->narrows_to(std::numeric_limits<float>::denorm_min(), 0));
  EXPECT_TRUE(this->narrows_to(std::numeric_limits<float>::max(), this->kInfinityBits));
  EXPECT_TRUE(this->narrows_to(kInfinity, this->kInfinityBits));
}

TYPED_TEST(CpuHalf, EveryNanStaysANan) {
  for (const uint32_t sign : {0U, 0x80000000U}) {
    for (uint32_t word = 0x7f800001; word <= 0x7fffffff; ++word) {
      const int magnitude = TypeParam(std::bit_cast<float>(sign | word)).bits & ~this->kSignBit;
      if (magnitude <= this->kInfinityBits) FAIL() << std::hex << (sign | word);
    }
  }
}

}  // namespace
}  // namespace smemkit::test
