#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "smemkit/smemkit.hpp"

namespace smemkit::streaming {

struct AddOptions {};

/// One of the library's ops with its options. Its inputs are those of its function, in order.
using Op = std::variant<AddOptions, MatmulOptions, MovingAverageOptions, ReduceOptions, ScanOptions,
                        StencilOptions, TransposeOptions>;

std::string_view function_name(const Op& op);

/// What the op's `..._result` function gives. An op of one input ignores `second`.
ArraySpec result_of(const Op& op, const ArraySpec& first, const ArraySpec& second);

/// Calls the op's function.
void apply(const Op& op, std::span<const View> inputs, const View& out, Stream stream = {});

/// For each axis, how far to either side one step of a valid moving average or stencil reads.
Dims reach_of(const Op& op, const ArraySpec& in, const ArraySpec& weights);

}  // namespace smemkit::streaming
