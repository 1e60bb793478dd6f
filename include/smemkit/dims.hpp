#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>

#include "smemkit/api.hpp"
#include "smemkit/error.hpp"

namespace smemkit {

inline constexpr int kMaxRank = 8;

/// Up to `kMaxRank` integers, one per axis: a shape, strides, axes, windows or origins.
class Dims {
 public:
  Dims() = default;

  /// `{rows, cols}`, from integers of any type.
  template <std::integral... Integers>
    requires(sizeof...(Integers) >= 1 && sizeof...(Integers) <= kMaxRank)
  Dims(Integers... values) : values_{static_cast<int64_t>(values)...}, size_(sizeof...(values)) {}

  /// Throws if there are more than `kMaxRank` values.
  explicit Dims(std::span<const int64_t> values) {
    for (const int64_t value : values) push_back(value);
  }

  /// Throws if there are `kMaxRank` values already.
  void push_back(int64_t value) {
    if (size_ == kMaxRank) {
      throw Error(Error::Kind::kInvalidArgument,
                  "Dims: too many axes; expected at most " + std::to_string(kMaxRank));
    }
    values_[size_++] = value;
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  int64_t& operator[](int index) { return values_[index]; }
  int64_t operator[](int index) const { return values_[index]; }
  int64_t* begin() { return values_.data(); }
  int64_t* end() { return values_.data() + size_; }
  [[nodiscard]] const int64_t* begin() const { return values_.data(); }
  [[nodiscard]] const int64_t* end() const { return values_.data() + size_; }

  friend bool operator==(const Dims& a, const Dims& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  std::array<int64_t, kMaxRank> values_{};
  int size_ = 0;
};

/// As Python writes a tuple: "(2, 3)", "(5,)" or "()".
SMEMKIT_API std::string to_string(const Dims& dims);

}  // namespace smemkit
