#pragma once

#include "smemkit/smemkit.hpp"
#include "support/values.hpp"

// Each op as plain loops in extended precision, with a bound on the rounding errors that a sound
// implementation makes. They share no code with the library.
namespace smemkit::test {

struct Dense {
  ArraySpec spec;
  Values values;
};

/// A bound, in roundings of the sum of magnitudes, on the error of a sum of `terms` terms. It holds
/// for a tree of additions, and for any order if the terms' signs are random.
double sum_roundings(double terms);

DType sum_result(DType in);
DType filter_result(DType in);

Expected expected_add(const Dense& a, const Dense& b, const Dims& result_shape);
Expected expected_transpose(const Dense& in, const TransposeOptions& options);
Expected expected_scan(const Dense& in, const ScanOptions& options);
Expected expected_reduce(const Dense& in, const ReduceOptions& options);
/// `batch` is the shape that the operands' leading axes broadcast to.
Expected expected_matmul(const Dense& a, const Dense& b, const Dims& batch,
                         const MatmulOptions& options);
Expected expected_moving_average(const Dense& in, const MovingAverageOptions& options);
Expected expected_stencil(const Dense& in, const Dense& weights, const StencilOptions& options);

}  // namespace smemkit::test
