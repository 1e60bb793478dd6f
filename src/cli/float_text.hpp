#pragma once

#include <span>
#include <string>

#include "smemkit/dtype.hpp"

namespace smemkit::cli {

/// A value of `dtype` (float16, float32 or float64) as NumPy prints a scalar: the fewest digits
/// that identify it, with a whole number followed by `point`.
std::string scalar_text(double value, DType dtype, std::string_view point = ".0");

/// How NumPy prints the floats of one array: in one notation, aligned, to at most 8 places.
class FloatFormat {
 public:
  /// `values` are those to be shown, each exact in `dtype`.
  FloatFormat(std::span<const double> values, DType dtype, bool always_signed = false);

  std::string operator()(double value) const;

 private:
  /// The text before and after the decimal point, with nothing padded.
  struct Parts {
    std::string whole;
    std::string fraction;
    int exponent = 0;
  };

  [[nodiscard]] Parts parts_of(double value, int least_places) const;
  [[nodiscard]] std::string sign_of(double value) const;

  DType dtype_;
  bool always_signed_;
  bool scientific_ = false;
  int places_ = 0;
  int exponent_digits_ = 2;
  int width_ = 0;
};

}  // namespace smemkit::cli
