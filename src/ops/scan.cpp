#include "backend/dtype_traits.hpp"
#include "backend/shape.hpp"
#include "engines/scan/problem.hpp"
#include "ops/arguments/validate.hpp"

namespace smemkit {

ArraySpec scan_result(const ArraySpec& in, const ScanOptions& options) {
  require_real("scan", "in", in);
  require_enumerator("scan", "op", options.op, ScanOp::kMax);
  resolve_axis("scan", options.axis, in.shape);
  const bool keeps_type = options.op == ScanOp::kMin || options.op == ScanOp::kMax;
  return {keeps_type ? in.dtype : sum_dtype(in.dtype), in.shape};
}

void scan(const View& in, const View& out, const ScanOptions& options, Stream stream) {
  const CheckedCall call("scan", {{"in", in}}, out, scan_result(in.spec(), options),
                         InPlace::kAllowed);
  if (out.size() == 0) return;
  const ScanProblem problem{in, out, resolve_axis("scan", options.axis, in.shape()), options.op,
                            options.exclusive};
  (call.on_gpu() ? scan_cuda : scan_cpu)(problem, stream);
}

}  // namespace smemkit
