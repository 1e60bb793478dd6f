#include "backend/cpu_convert.hpp"

#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "backend/cpu_simd.hpp"
#include "backend/dtype_traits.hpp"
#include "backend/visit_dtype.hpp"

namespace smemkit::cpu {
namespace {

// An inner loop shorter than this costs more to start than to run.
constexpr int64_t kShortLoop = 8;

/// Vectors convert to int32, but not to wider integers.
bool fit_int32(const double* values, int64_t count) {
  int64_t misfits = 0;
#pragma omp simd reduction(+ : misfits)
  for (int64_t k = 0; k < count; ++k) misfits += std::fabs(values[k]) < 0x1p31 ? 0 : 1;
  return misfits == 0;
}

template <class From, class To>
void convert_rows(Source from, Target to, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row) {
    const From* in = static_cast<const From*>(from.data) + row * from.row_stride;
    To* out = static_cast<To*>(to.data) + row * to.row_stride;
    if constexpr (std::is_same_v<From, To>) {
      std::memcpy(out, in, cols * sizeof(To));
    } else {
      if constexpr (std::is_same_v<From, double> && std::is_integral_v<To> &&
                    !std::is_same_v<To, bool>) {
        if (fit_int32(in, cols)) {
#pragma omp simd
          for (int64_t col = 0; col < cols; ++col)
            out[col] = static_cast<To>(static_cast<int32_t>(in[col]));
          continue;
        }
      }
#pragma omp simd
      for (int64_t col = 0; col < cols; ++col) out[col] = cast<To>(in[col]);
    }
  }
}

template <class From, class To>
void convert_strided(Source from, Target to, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row) {
    const From* in = static_cast<const From*>(from.data) + row * from.row_stride;
    To* out = static_cast<To*>(to.data) + row * to.row_stride;
#pragma GCC unroll 4
    for (int64_t col = 0; col < cols; ++col) {
      out[col * to.col_stride] = cast<To>(in[col * from.col_stride]);
    }
  }
}

/// Makes the columns the better inner loop: a long one, and if there is a choice, with short steps.
void orient(Source& from, Target& to, int64_t& rows, int64_t& cols) {
  if (rows > 1 && from.row_stride == cols * from.col_stride &&
      to.row_stride == cols * to.col_stride) {
    cols *= std::exchange(rows, 1);
    return;
  }
  const bool rows_are_closer = std::abs(from.row_stride) + std::abs(to.row_stride) <
                               std::abs(from.col_stride) + std::abs(to.col_stride);
  if (rows < kShortLoop || cols < kShortLoop ? rows > cols : rows_are_closer) {
    from = from.transposed();
    to = to.transposed();
    std::swap(rows, cols);
  }
}

template <class From, class To>
void convert(Source from, Target to, int64_t rows, int64_t cols) {
  orient(from, to, rows, cols);
  if (from.col_stride == 1 && to.col_stride == 1) {
    vectorised<convert_rows<From, To>>()(from, to, rows, cols);
  } else {
    convert_strided<From, To>(from, to, rows, cols);
  }
}

template <std::size_t kBytes>
constexpr Convert kCopy = convert<std::array<std::byte, kBytes>, std::array<std::byte, kBytes>>;

Convert copier(std::size_t element_bytes) {
  constexpr std::array kCopiers{kCopy<1>, kCopy<2>, kCopy<4>, kCopy<8>, kCopy<16>};
  return kCopiers[std::countr_zero(element_bytes)];
}

template <class From, class To>
constexpr Convert find_converter() {
  constexpr bool kIntegers = std::is_integral_v<From> && std::is_integral_v<To>;
  if constexpr (std::is_same_v<From, To> || (kIntegers && sizeof(From) == sizeof(To))) {
    return kCopy<sizeof(To)>;
  } else if constexpr (kIntegers && sizeof(To) == 8) {
    return convert<From, uint64_t>;
  } else if constexpr (kIntegers && sizeof(From) == 8) {
    return convert<uint64_t, std::make_unsigned_t<To>>;
  } else if constexpr (std::is_same_v<From, double> && std::is_integral_v<To>) {
    return convert<double, std::make_unsigned_t<To>>;
  } else if constexpr (std::is_same_v<To, double> || std::is_same_v<From, double> ||
                       std::is_same_v<Arithmetic<From>, To> ||
                       std::is_same_v<From, Arithmetic<To>>) {
    return convert<From, To>;
  } else {
    return nullptr;
  }
}

}  // namespace

Convert converter(DType from, DType to) {
  if (from == to) return copier(size_of(to));
  const Convert found = visit_real<Float16, BFloat16>(from, [&]<class F>(std::type_identity<F>) {
    return visit_real<Float16, BFloat16>(
        to, []<class T>(std::type_identity<T>) { return find_converter<F, T>(); });
  });
  if (found == nullptr || is_complex(from) || is_complex(to)) {
    throw std::logic_error("the CPU backend asked for a conversion that it lacks");
  }
  return found;
}

}  // namespace smemkit::cpu
