#pragma once

#include <cstdint>

#include "backend/dtype_traits.hpp"
#include "operators/operator.hpp"

namespace smemkit::operators {

/// The key of a NaN that sorts last, and of a position that holds no value. As the bits of any
/// float, it is a NaN too.
template <class Key>
inline constexpr Key kMissing = ~Key{0};

/// Maps the bits of an element to an unsigned key that sorts as the element does, and back. One
/// kernel for each width of key thus serves every type, and both minima and maxima.
class OrderKeys {
 public:
  enum class Order {
    kLeastFirst,     ///< And before it, NaN.
    kGreatestFirst,  ///< Likewise.
    kMissingLast,    ///< Otherwise as `kLeastFirst`.
  };

  /// Keys are the bits themselves.
  OrderKeys() = default;

  /// With `spares_missing`, the greatest 64-bit integer has the key of the one before it.
  OrderKeys(DType dtype, Order order, bool spares_missing = false)
      : nan_key_(order == Order::kMissingLast ? kMissing<uint64_t> : 0),
        highest_(kMissing<uint64_t> - uint64_t{spares_missing}) {
    const int bits = 8 * static_cast<int>(size_of(dtype));
    const uint64_t all = ~uint64_t{0} >> (64 - bits);
    if (dtype != DType::kBool && !is_unsigned(dtype)) sign_ = uint64_t{1} << (bits - 1);
    flip_ = sign_ ^ (order == Order::kGreatestFirst ? all : 0);
    if (!is_floating(dtype)) return;
    const int fraction_bits = dtype == DType::kBFloat16 ? 7
                              : bits == 16              ? 10
                              : bits == 32              ? 23
                                                        : 52;
    magnitude_ = all >> 1;
    infinity_ = magnitude_ >> fraction_bits << fraction_bits;
  }

  [[nodiscard]] SMEMKIT_INLINE bool are_of_floats() const { return magnitude_ != 0; }

  template <class Key>
  [[nodiscard]] SMEMKIT_INLINE Key of_integer(Key bits) const {
    const Key key = bits ^ static_cast<Key>(flip_);
    if constexpr (sizeof(Key) == 8)
      return key < highest_ ? key : highest_;
    else
      return key;
  }

  template <class Key>
  [[nodiscard]] SMEMKIT_INLINE Key of_float(Key bits) const {
    const bool is_nan = (bits & static_cast<Key>(magnitude_)) > static_cast<Key>(infinity_);
    return is_nan ? static_cast<Key>(nan_key_) : mirrored(bits) ^ static_cast<Key>(flip_);
  }

  template <class Key>
  [[nodiscard]] SMEMKIT_INLINE Key of(Key bits) const {
    return are_of_floats() ? of_float(bits) : of_integer(bits);
  }

  /// Only as many low bits as the element has are meant.
  template <class Key>
  [[nodiscard]] SMEMKIT_INLINE Key integer_bits(Key key) const {
    return key ^ static_cast<Key>(flip_);
  }

  /// The same, for floats too.
  template <class Key>
  [[nodiscard]] SMEMKIT_INLINE Key bits(Key key) const {
    return mirrored(integer_bits(key));
  }

 private:
  /// Negative floats grow in size as they fall.
  template <class Key>
  [[nodiscard]] SMEMKIT_INLINE Key mirrored(Key word) const {
    return (word & static_cast<Key>(sign_)) != 0 ? word ^ static_cast<Key>(magnitude_) : word;
  }

  uint64_t flip_ = 0;
  uint64_t sign_ = 0;
  uint64_t magnitude_ = 0;
  uint64_t infinity_ = 0;
  uint64_t nan_key_ = 0;
  uint64_t highest_ = kMissing<uint64_t>;
};

}  // namespace smemkit::operators
