#pragma once

#include <array>
#include <initializer_list>
#include <string>

#include "smemkit/dims.hpp"

namespace smemkit {

/// Up to `kMaxRank` values, one for each axis that a filter runs along.
template <class T>
class AxisList {
 public:
  constexpr AxisList() = default;

  /// Throws if there are more than `kMaxRank` values.
  constexpr AxisList(std::initializer_list<T> values) {
    for (const T value : values) push_back(value);
  }

  /// Throws if there are `kMaxRank` values already.
  constexpr void push_back(T value) {
    if (size_ == kMaxRank) {
      throw Error(Error::Kind::kInvalidArgument,
                  "AxisList: too many axes; expected at most " + std::to_string(kMaxRank));
    }
    values_[size_++] = value;
  }

  [[nodiscard]] constexpr int size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  constexpr T operator[](int index) const { return values_[index]; }
  [[nodiscard]] constexpr const T* begin() const { return values_.data(); }
  [[nodiscard]] constexpr const T* end() const { return values_.data() + size_; }

 private:
  std::array<T, kMaxRank> values_{};
  int size_ = 0;
};

}  // namespace smemkit
