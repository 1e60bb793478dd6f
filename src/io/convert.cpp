#include "io/convert.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <span>
#include <stdexcept>
#include <utility>

#include "backend/dtype_traits.hpp"
#include "backend/visit_dtype.hpp"

namespace smemkit::io {
namespace {

template <class T>
constexpr bool kIsHalf = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

/// The type that holds every value of a `T`. Going through it takes 3n loops for n types, not n^2.
template <class T>
using Widest = std::conditional_t<!std::integral<T>, double,
                                  std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;

/// Rounds an inexact value to its odd neighbour, so that rounding that to a half is as good as
/// rounding once.
template <class Wide>
float round_to_odd(Wide wide) {
  const std::conditional_t<std::integral<Wide>, long double, double> value = wide;
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(nearest)) return nearest;
  const uint32_t towards_zero =
      std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(value) ? 1 : 0);
  return std::bit_cast<float>(towards_zero | 1U);
}

template <std::integral To, class Wide>
bool fits(Wide value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::integral<Wide>) {
    return std::in_range<To>(value);
  } else {
    return std::trunc(value) >= static_cast<double>(Limits::min()) &&
           value < static_cast<double>(Limits::max()) + 1.0;
  }
}

[[noreturn]] void throw_misfit(const std::string& value, DType dtype) {
  throw std::range_error(fmt::format("{} does not fit {}", value, name_of(dtype)));
}

template <class To, class Wide>
To narrow(Wide value) {
  if constexpr (kIsHalf<To>) {
    return To(round_to_odd(value));
  } else {
    if constexpr (std::integral<To>) {
      if (!fits<To>(value)) throw_misfit(fmt::format("the value {}", value), dtype_of<To>());
    }
    return static_cast<To>(value);
  }
}

template <class Wide>
void store(std::span<const Wide> values, void* to, DType dtype) {
  const auto store_as = [&]<class To>(std::type_identity<To>, auto conversion) {
    std::transform(values.begin(), values.end(), static_cast<To*>(to), conversion);
  };
  if (dtype == DType::kBool) {
    store_as(std::type_identity<uint8_t>{}, [](Wide value) { return value != 0; });
  } else if (dtype == DType::kComplex64) {
    store_as(std::type_identity<std::complex<float>>{}, narrow<float, Wide>);
  } else if (dtype == DType::kComplex128) {
    store_as(std::type_identity<std::complex<double>>{}, narrow<double, Wide>);
  } else {
    visit_real<Float16, BFloat16>(dtype, [&]<class To>(std::type_identity<To> type) {
      store_as(type, [](Wide value) { return narrow<To>(value); });
    });
  }
}

template <class From>
void convert_from(const From* from, std::byte* to, DType dtype, std::size_t count) {
  std::array<Widest<From>, 1024> wide;
  for (std::size_t done = 0; done < count; done += wide.size()) {
    const std::size_t length = std::min(wide.size(), count - done);
    std::transform(from + done, from + done + length, wide.begin(), [](From value) {
      return static_cast<std::conditional_t<kIsHalf<From>, float, From>>(value);
    });
    store<Widest<From>>({wide.data(), length}, to + done * size_of(dtype), dtype);
  }
}

template <class Word>
void swap_words(void* data, std::size_t count) {
  for (Word& word : std::span(static_cast<Word*>(data), count)) {
    word = static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof(Word)));
  }
}

}  // namespace

void swap_bytes(void* data, DType dtype, std::size_t count) {
  const std::size_t word_bytes = size_of(component_of(dtype));
  const std::size_t words = count * size_of(dtype) / word_bytes;
  if (word_bytes == 2) swap_words<uint16_t>(data, words);
  if (word_bytes == 4) swap_words<uint32_t>(data, words);
  if (word_bytes == 8) swap_words<uint64_t>(data, words);
}

void normalize_bools(void* data, std::size_t count) {
  for (uint8_t& byte : std::span(static_cast<uint8_t*>(data), count)) byte = byte != 0 ? 1 : 0;
}

void convert(const void* from, DType from_dtype, void* to, DType to_dtype, std::size_t count) {
  if (is_complex(from_dtype)) {
    if (!is_complex(to_dtype)) throw_misfit("a complex number", to_dtype);
    return convert(from, component_of(from_dtype), to, component_of(to_dtype), 2 * count);
  }
  visit_real<Float16, BFloat16>(from_dtype, [&]<class From>(std::type_identity<From>) {
    convert_from(static_cast<const From*>(from), static_cast<std::byte*>(to), to_dtype, count);
  });
}

}  // namespace smemkit::io
