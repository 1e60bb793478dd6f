#pragma once

#include <cstdint>

#include "backend/dtype_traits.hpp"
#include "operators/choice.hpp"

// The one rule for accumulators. It depends on the types and the backend alone, so a call gets the
// same operator whole, in pieces and in Dask's chunks.
namespace smemkit::operators {

/// A CPU works in 64 bits. A GPU works in 32 where they hold the elements and the result.
enum class Backend { kCpu, kGpu };

/// Calls `visitor(T{})` with the float type to work in.
template <Backend kBackend, class Visitor>
void with_float(DType in, DType out, Visitor visitor) {
  if constexpr (kBackend == Backend::kGpu) {
    if (filter_dtype(in) != DType::kFloat64 && out != DType::kFloat64) return visitor(float{});
  }
  visitor(double{});
}

/// Calls `visitor(T{})` with the type to compare elements in, which is signed.
template <Backend kBackend, class Visitor>
void with_ordered(DType in, DType out, Visitor visitor) {
  if (is_floating(out)) return with_float<kBackend>(in, out, visitor);
  if constexpr (kBackend == Backend::kGpu) {
    if (size_of(out) <= 4) return visitor(int32_t{});
  }
  visitor(int64_t{});
}

}  // namespace smemkit::operators
