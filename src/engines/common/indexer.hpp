#pragma once

#include <bit>
#include <cstdint>

#include "engines/common/axes.hpp"
#include "smemkit/api.hpp"

// A GPU has no instruction for integer division, so the host prepares a multiplier for each
// divisor.
namespace smemkit {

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

/// Turns a row-major position among some axes into an offset in each of `kArrays` arrays.
template <int kArrays>
class Indexer {
 public:
  struct Offsets {
    int64_t of[kArrays];
  };

  Indexer() = default;

  /// Takes the strides of the arrays from `first_array` on, times `scale`. No extent is 0.
  explicit Indexer(const Axes& axes, int first_array = 0, int64_t scale = 1) {
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis, ++rank_) {
      extents_[rank_] = Divisor(axis->extent);
      for (int k = 0; k < kArrays; ++k) strides_[rank_][k] = axis->strides[first_array + k] * scale;
    }
  }

#ifdef __CUDACC__
  /// Cheap only where the indexer is in a `__grid_constant__` parameter.
  __device__ __forceinline__ Offsets operator()(int64_t position) const {
    Offsets offsets{};
    int axis = 0;
#pragma unroll 1
    for (; axis < rank_ - 1; ++axis) {
      const int64_t rest = extents_[axis].divide(position);
      const int64_t index = position - rest * extents_[axis].value();
      for (int k = 0; k < kArrays; ++k) offsets.of[k] += index * strides_[axis][k];
      position = rest;
    }
    for (int k = 0; k < kArrays; ++k) offsets.of[k] += position * strides_[axis][k];
    return offsets;
  }
#endif

 private:
  // One more than the rank allows, for an axis that a planner splits or adds.
  Divisor extents_[kMaxRank + 1];
  int64_t strides_[kMaxRank + 1][kArrays] = {};
  int rank_ = 0;
};

}  // namespace smemkit
