#pragma once

#include <functional>

#include "smemkit/view.hpp"
#include "support/file.hpp"

namespace smemkit::io {

/// The type that an array is written as: its own, except that .npy has no bfloat16.
constexpr DType stored_dtype(DType dtype) {
  return dtype == DType::kBFloat16 ? DType::kFloat32 : dtype;
}

/// Writes a contiguous array in host memory as .npy, and calls `after_chunk` every few MiB.
void write_npy(support::File& file, const View& array,
               const std::function<void()>& after_chunk = {});

}  // namespace smemkit::io
