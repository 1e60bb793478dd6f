#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "smemkit/api.hpp"

namespace smemkit::device {

/// A row-major matrix in global memory. A line is a matrix of one row.
template <class T>
struct MatrixView {
  T* data;
  int64_t rows;
  int64_t cols;
  int64_t row_stride = cols;  ///< In elements.

  SMEMKIT_HOST_DEVICE T& operator()(int64_t row, int64_t col) const {
    return data[row * row_stride + col];
  }

  template <std::same_as<const T> Const>
    requires(!std::is_const_v<T>)
  SMEMKIT_HOST_DEVICE operator MatrixView<Const>() const {
    return {data, rows, cols, row_stride};
  }
};

/// Where a tile's first element lies in a matrix.
struct Corner {
  int64_t row;
  int64_t col;
};

}  // namespace smemkit::device
