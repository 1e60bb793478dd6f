#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "smemkit/view.hpp"

namespace smemkit::test {

/// Holds any element exactly, 64-bit integers included.
using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64);

/// An array's elements in row-major order.
using Values = std::vector<Real>;

inline constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();
inline constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

struct TypeFacts {
  Real lowest;
  Real highest;
  /// The largest relative error of one rounding; 0 for integers.
  Real roundoff;
  /// The smallest positive value.
  Real tiniest;

  [[nodiscard]] bool is_float() const { return roundoff > 0; }
};

TypeFacts facts_of(DType dtype);

/// Of the least precise type that an op may accumulate a `result` in.
Real accumulator_roundoff(DType result);

/// A complex element stands for its real part, and is valid only if its imaginary part is minus
/// that.
void encode(Real value, DType dtype, void* element);
Real decode(const void* element, DType dtype);

/// An integer modulo 2^64, and the value of `dtype` that such bits wrap to.
uint64_t bits_of(Real integer);
Real wrapped(uint64_t bits, DType dtype);

/// A value as an element of an integer type, and of a float type.
Real truncated(Real value, DType dtype);
Real rounded(Real value, DType dtype);

int64_t count_of(const Dims& shape);

/// The offset of each element, in row-major order.
std::vector<int64_t> offsets_of(const Dims& shape, const Dims& strides);

Dims dense_strides(const Dims& shape);

/// What an op should give.
struct Expected {
  Values values;
  /// How far each result may be off before its rounding to the output's type. Empty means 0.
  std::vector<double> errors{};
};

/// Empty unless the errors are so wide that zero would pass for most results that are not zero.
std::string looseness(const Expected& expected, DType dtype);

/// Empty if `got` is as expected; otherwise the count, the range and the first few differences.
std::string differences(const Values& got, const Expected& expected, const ArraySpec& spec);

}  // namespace smemkit::test
