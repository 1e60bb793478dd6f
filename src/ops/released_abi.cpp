#include "ops/released_abi.hpp"

namespace smemkit::released {
namespace {

smemkit::MovingAverageOptions grown(const MovingAverageOptions& options) {
  return {options.window, options.axes, options.origin, options.mode, options.cval};
}

smemkit::StencilOptions grown(const StencilOptions& options) {
  return {options.steps, options.axes, options.origin, options.mode, options.cval};
}

}  // namespace

ArraySpec scan_result(const ArraySpec& in, const ScanOptions& options) {
  return smemkit::scan_result(in, {options.axis, options.op, options.exclusive});
}

void scan(const View& in, const View& out, const ScanOptions& options, Stream stream) {
  smemkit::scan(in, out, {options.axis, options.op, options.exclusive}, stream);
}

ArraySpec reduce_result(const ArraySpec& in, const ReduceOptions& options) {
  return smemkit::reduce_result(in, {options.axes, options.op, options.keepdims});
}

void reduce(const View& in, const View& out, const ReduceOptions& options, Stream stream) {
  smemkit::reduce(in, out, {options.axes, options.op, options.keepdims}, stream);
}

ArraySpec moving_average_result(const ArraySpec& in, const MovingAverageOptions& options) {
  return smemkit::moving_average_result(in, grown(options));
}

void moving_average(const View& in, const View& out, const MovingAverageOptions& options,
                    Stream stream) {
  smemkit::moving_average(in, out, grown(options), stream);
}

ArraySpec stencil_result(const ArraySpec& in, const ArraySpec& weights,
                         const StencilOptions& options) {
  return smemkit::stencil_result(in, weights, grown(options));
}

void stencil(const View& in, const View& weights, const View& out, const StencilOptions& options,
             Stream stream) {
  smemkit::stencil(in, weights, out, grown(options), stream);
}

}  // namespace smemkit::released
