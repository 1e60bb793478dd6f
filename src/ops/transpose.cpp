#include "backend/shape.hpp"
#include "engines/permute/problem.hpp"
#include "ops/arguments/validate.hpp"

namespace smemkit {

ArraySpec transpose_result(const ArraySpec& in, const TransposeOptions& options) {
  checked_size("transpose", in);
  return {in.dtype, permuted(in.shape, resolve_permutation("transpose", options.axes, in.shape))};
}

void transpose(const View& in, const View& out, const TransposeOptions& options, Stream stream) {
  const CheckedCall call("transpose", {{"in", in}}, out, transpose_result(in.spec(), options));
  if (out.size() == 0) return;
  (call.on_gpu() ? transpose_cuda : transpose_cpu)({in.transposed(options.axes), out}, stream);
}

}  // namespace smemkit
