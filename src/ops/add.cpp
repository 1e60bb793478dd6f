#include "backend/invalid_argument.hpp"
#include "engines/map/problem.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/bound_op.hpp"

namespace smemkit {

ArraySpec add_result(const ArraySpec& a, const ArraySpec& b) {
  require_real("add", "a", a);
  require_real("add", "b", b);
  require_same_dtype("add", a, b);
  const std::optional<Dims> shape = broadcast_shape(a.shape, b.shape);
  if (!shape) {
    throw_invalid("add", "a has shape {} and b has shape {}; expected shapes that broadcast",
                  to_string(a.shape), to_string(b.shape));
  }
  return {a.dtype, *shape};
}

void add(const View& a, const View& b, const View& out, Stream stream) {
  const CheckedCall call("add", {{"a", a}, {"b", b}}, out, add_result(a.spec(), b.spec()),
                         InPlace::kAllowed);
  if (out.size() == 0) return;
  const AddProblem problem{broadcast_to(a, out.shape()), broadcast_to(b, out.shape()), out};
  (call.on_gpu() ? add_cuda : add_cpu)(problem, stream);
}

ops::BoundOp ops::bind_op(const AddOptions& /*options*/) {
  const auto result = [](Specs in) { return add_result(in[0], in[1]); };
  return {.name = "add",
          .works_in_place = true,
          .result = result,
          .apply = [](Views in, const View& out, Stream stream) { add(in[0], in[1], out, stream); },
          .split = [=](Specs in, Device) { return split_over(result(in).shape, in, MapSplit{}); }};
}

}  // namespace smemkit
