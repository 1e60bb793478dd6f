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

int from_front(int64_t axis, const Dims& shape);

// For one entry of a filter's axes, from options that have one value for each or for all.
int64_t entry_for(const Dims& values, int entry);
int axis_for(const Dims& axes, int entry, int entries, const Dims& shape);

template <class Options>
Mode mode_for(const Options& options, int entry) {
  return options.modes.empty() ? options.mode : options.modes[entry % options.modes.size()];
}

template <class Options>
double cval_for(const Options& options, int entry) {
  return options.cvals.empty() ? options.cval : options.cvals[entry % options.cvals.size()];
}

/// For each element of `result_shape`, the number of the element of `shape` that it repeats.
std::vector<int64_t> broadcast_numbers(const Dims& shape, const Dims& result_shape);

/// The numbers of each line's elements, in the order of a scan. The lines are in row-major order.
std::vector<std::vector<int64_t>> lines_of(const Dims& shape, int64_t axis, bool reverse = false);

/// A bound, in roundings of the sum of magnitudes, on the error of a sum of `terms` terms. It holds
/// for a tree of additions, and for any order if the terms' signs are random.
double sum_roundings(double terms);

/// What to add to that where terms may be equal: those that one thread takes in turn then round the
/// same way time after time.
double run_roundings(double terms, DType result);

DType sum_result(DType in);
DType filter_result(DType in);

/// The reduction whose running results a scan gives.
ReduceOp total_of(ScanOp op);

Expected expected_add(const Dense& a, const Dense& b, const Dims& result_shape);
Expected expected_transpose(const Dense& in, const TransposeOptions& options);
Expected expected_scan(const Dense& in, const ScanOptions& options, DType result);
Expected expected_reduce(const Dense& in, const ReduceOptions& options, DType result);
/// A number is an array of no axes.
Expected expected_recurrence(const Dense& a, const Dense& b, const Dense& initial,
                             const RecurrenceOptions& options, const ArraySpec& result);
Expected expected_ewma(const Dense& in, const EwmaOptions& options);
/// `batch` is the shape that the operands' leading axes broadcast to.
Expected expected_matmul(const Dense& a, const Dense& b, const Dims& batch,
                         const MatmulOptions& options);
Expected expected_moving_average(const Dense& in, const MovingAverageOptions& options);
/// `source` stands in for that of `options`.
Expected expected_stencil(const Dense& in, const Dense& weights, const StencilOptions& options,
                          const Dense* source = nullptr);
Expected expected_separable(const Dense& in, const SeparableFilterOptions& options, DType result);
Expected expected_rank(const Dense& in, const RankFilterOptions& options);
Expected expected_rolling_median(const Dense& in, const RollingOptions& options);

}  // namespace smemkit::test
