#pragma once

#include <array>

#include "engines/fold/cpu_loops.hpp"
#include "operators/product.hpp"

namespace smemkit::cpu {

/// A product with no exponent apart, which can be vectorised. It is finite only if it is right.
struct PlainProduct {
  using Element = double;
  using State = double;

  static double identity() { return 1; }
  static double lift(double value) { return value; }
  static double combine(double a, double b) {
    const double product = a * b;
    const double size_a = std::fabs(a);
    const double size_b = std::fabs(b);
    const double least = size_a < size_b ? size_a : size_b;
    const double lost = least > 0 ? operators::kNan<double> : product;
    return std::fabs(product) < operators::kVanished<double> ? lost : product;
  }
};

/// Multiplies each band of rows plainly, and again with care only where that left float64's range.
template <class T>
void fold_plane(const operators::ScaledProduct& op, const FoldPlane& plane,
                operators::ScaledProduct::State* states) {
  constexpr int64_t kBandRows = 512;
  std::array<double, kMostFoldedColumns> products;
  for (int64_t first = 0; first < plane.rows; first += kBandRows) {
    const T* band = static_cast<const T*>(plane.in.data) + first * plane.in.row_stride;
    const int64_t rows = std::min(kBandRows, plane.rows - first);
    const auto columns_from = [&](int64_t col, int64_t count) -> FoldPlane {
      return {{band + col * plane.in.col_stride, plane.in.row_stride, plane.in.col_stride},
              rows,
              count};
    };
    std::fill_n(products.data(), plane.cols, 1.0);
    fold_plane<T>(PlainProduct{}, columns_from(0, plane.cols), products.data());
    for (int64_t col = 0; col < plane.cols; ++col) {
      if (operators::is_finite(products[col])) {
        states[col] = operators::append(op, states[col], products[col]);
      } else {
        fold_strided<operators::ScaledProduct, T>(op, columns_from(col, 1), states + col);
      }
    }
  }
}

}  // namespace smemkit::cpu
