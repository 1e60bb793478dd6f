#pragma once

#include <cstddef>

#include "engines/scan/carry.hpp"
#include "smemkit/smemkit.hpp"

// Ops on part of an array, for streaming and Dask. What passes between the parts is the operator's
// states: bytes on the device that computes, aligned to 8, whose meaning depends on the op's
// options, the input types and whether that device is a GPU. The library exports these functions,
// but they are not public. No view is empty.
namespace smemkit::partial {

/// The size of one state, a multiple of 4.
SMEMKIT_API std::size_t state_bytes(const ArraySpec& in, const ScanOptions& options, Device device);
SMEMKIT_API std::size_t state_bytes(const ArraySpec& in, const EwmaOptions& options, Device device);
SMEMKIT_API std::size_t state_bytes(const std::optional<ArraySpec>& a, const ArraySpec& b,
                                    const RecurrenceOptions& options, Device device);
SMEMKIT_API std::size_t state_bytes(const ArraySpec& in, const ReduceOptions& options,
                                    Device device);

/// The public ops, on a stretch of each line. With `reverse`, the stretches come last to first.
SMEMKIT_API void scan(const View& in, const View& out, const ScanOptions& options, Carry carry,
                      Stream stream);
SMEMKIT_API void ewma(const View& in, const View& out, const EwmaOptions& options, Carry carry,
                      Stream stream);
/// `options.initial` counts only where there is no `carry.before`.
SMEMKIT_API void recurrence(const ArrayOrNumber& a, const View& b, const View& out,
                            const RecurrenceOptions& options, Carry carry, Stream stream);

/// Reduces `part`, which lies at `start` in an array of shape `whole`, to one state for each of its
/// results, in row-major order.
SMEMKIT_API void reduce(const View& part, const Dims& start, const Dims& whole, void* states,
                        const ReduceOptions& options, Stream stream);

/// `rows` rows of `results` states each, which `reduce` or `merge` made from parts of `whole`.
struct States {
  const void* data;
  int64_t rows;
  int64_t results;
  Device device;
};

/// Combines the rows into one at `merged`, which lies apart from them.
SMEMKIT_API void merge(const States& states, void* merged, const ArraySpec& whole,
                       const ReduceOptions& options, Stream stream);

/// Combines the rows into results, in the row-major order of `out`, which has any shape of their
/// number.
SMEMKIT_API void finish(const States& states, const View& out, const ArraySpec& whole,
                        const ReduceOptions& options, Stream stream);

}  // namespace smemkit::partial
