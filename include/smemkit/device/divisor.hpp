#pragma once

#include <bit>
#include <cstdint>

#include "smemkit/api.hpp"

// A GPU has no instruction for integer division, so the host prepares a multiplier for each
// divisor, which is 1 or more. Dividends are not negative.
namespace smemkit::device {

/// Divides numbers below 2^63.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int64_t value)
      : value_(value), shift_(std::bit_width(static_cast<uint64_t>(value - 1))) {
    __extension__ using Wide = unsigned __int128;
    multiplier_ = static_cast<uint64_t>((((Wide{1} << shift_) - value) << 64) / value + 1);
  }

  [[nodiscard]] SMEMKIT_HOST_DEVICE int64_t value() const { return value_; }
#ifdef __CUDACC__
  [[nodiscard]] __device__ int64_t divide(int64_t n) const {
    return static_cast<int64_t>((__umul64hi(n, multiplier_) + n) >> shift_);
  }
  [[nodiscard]] __device__ int64_t remainder(int64_t n) const { return n - divide(n) * value_; }
#endif

 private:
  int64_t value_ = 1;
  uint64_t multiplier_ = 1;
  int shift_ = 0;
};

/// Divides in one multiplication, where dividend x divisor is below 2^31: enough within a tile.
class SmallDivisor {
 public:
  SmallDivisor() = default;
  SMEMKIT_HOST_DEVICE explicit SmallDivisor(int value)
      : value_(value), multiplier_(0x7fffffffU / value + 1) {}

  [[nodiscard]] SMEMKIT_HOST_DEVICE int value() const { return value_; }
  [[nodiscard]] SMEMKIT_HOST_DEVICE int divide(int n) const {
#ifdef __CUDA_ARCH__
    return static_cast<int>(__umulhi(2 * n, multiplier_));
#else
    return n / value_;
#endif
  }
  /// Returns the remainder, and leaves the quotient in `n`.
  SMEMKIT_HOST_DEVICE int split(int& n) const {
    const int whole = n;
    n = divide(whole);
    return whole - n * value_;
  }

 private:
  int value_ = 1;
  uint32_t multiplier_ = 0x80000000U;
};

}  // namespace smemkit::device
