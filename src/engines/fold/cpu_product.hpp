#pragma once

#include <array>

#include "engines/fold/cpu_loops.hpp"
#include "operators/product.hpp"

namespace smemkit::cpu {

/// A product with no exponent apart, which can be vectorised.
struct PlainProduct {
  using Element = double;
  struct State {
    double value, least;  // least: the size of the smallest product on the way

    [[nodiscard]] bool kept_in_range() const {
      return least >= operators::kVanished<double> && operators::is_finite(value);
    }
  };

  static State identity() { return {1, 1}; }
  static State append(State state, double factor) {
    const double value = state.value * factor;
    return {value, std::min(state.least, std::fabs(value))};
  }
  static State combine(State a, State b) {
    return append({a.value, std::min(a.least, b.least)}, b.value);
  }
};

/// Multiplies each band of rows plainly, and again with care only where that left float64's range.
template <class T>
void fold_plane(const operators::ScaledProduct& op, const FoldPlane& plane,
                operators::ScaledProduct::State* states) {
  constexpr int64_t kBandRows = 512;
  std::array<PlainProduct::State, kMostFoldedBytes / sizeof(*states)> products;
  for (int64_t first = 0; first < plane.rows; first += kBandRows) {
    const T* band = static_cast<const T*>(plane.in.data) + first * plane.in.row_stride;
    const int64_t rows = std::min(kBandRows, plane.rows - first);
    const auto columns_from = [&](int64_t col, int64_t count) -> FoldPlane {
      return {{band + col * plane.in.col_stride, plane.in.row_stride, plane.in.col_stride},
              rows,
              count};
    };
    std::fill_n(products.data(), plane.cols, PlainProduct::identity());
    fold_plane<T>(PlainProduct{}, columns_from(0, plane.cols), products.data());
    for (int64_t col = 0; col < plane.cols; ++col) {
      if (products[col].kept_in_range()) {
        states[col] = operators::append(op, states[col], products[col].value);
      } else {
        fold_strided<operators::ScaledProduct, T>(op, columns_from(col, 1), states + col);
      }
    }
  }
}

}  // namespace smemkit::cpu
