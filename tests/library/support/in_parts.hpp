#pragma once

#include "smemkit/smemkit.hpp"

// The ops through src/ops/partial.hpp, cut at places that depend on the shape and the seed. Each
// has finished when it returns.
namespace smemkit::test {

void scan_in_parts(const View& in, const View& out, const ScanOptions& options);
void ewma_in_parts(const View& in, const View& out, const EwmaOptions& options);
void recurrence_in_parts(const ArrayOrNumber& a, const View& b, const View& out,
                         const RecurrenceOptions& options);
void reduce_in_parts(const View& in, const View& out, const ReduceOptions& options);

}  // namespace smemkit::test
