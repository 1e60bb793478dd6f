#include "ops/released_abi.hpp"

namespace smemkit::released {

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

}  // namespace smemkit::released
