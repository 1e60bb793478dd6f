#pragma once

#include <string_view>

#include "ops/bound_op.hpp"

// The separable filter, for ops that only supply its weights. Errors are in the name of `op`.
namespace smemkit {

ArraySpec separable_result(std::string_view op, const ArraySpec& in,
                           const SeparableFilterOptions& options);
void filter_separably(std::string_view op, const View& in, const View& out,
                      const SeparableFilterOptions& options, Stream stream);
ops::Split separable_split(const ArraySpec& in, const SeparableFilterOptions& options,
                           Device device);

}  // namespace smemkit
