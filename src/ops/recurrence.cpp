#include "backend/dtype_traits.hpp"
#include "backend/invalid_argument.hpp"
#include "backend/shape.hpp"
#include "engines/scan/problem.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/bound_op.hpp"
#include "ops/partial.hpp"
#include "ops/split_carry.hpp"

namespace smemkit {
namespace {

operators::Choice operator_of(const std::optional<ArraySpec>& a, const ArraySpec& b) {
  if (a) require_real("recurrence", "a", *a);
  require_real("recurrence", "b", b);
  DType dtype = filter_dtype(b.dtype);
  if (const DType other = a ? filter_dtype(a->dtype) : dtype; other != dtype) {
    const bool needs_float64 = dtype == DType::kFloat64 || other == DType::kFloat64;
    dtype = needs_float64 ? DType::kFloat64 : DType::kFloat32;
  }
  return {.kind = operators::Kind::kAffine, .in = dtype, .out = dtype};
}

Dims without_axis(const Dims& dims, int axis) {
  Dims others;
  for (int each = 0; each < dims.size(); ++each) {
    if (each != axis) others.push_back(dims[each]);
  }
  return others;
}

/// `initial` with the result's shape, constant along its axis.
View spread_along(const View& initial, const Dims& shape, int axis) {
  const View across = broadcast_to(initial, without_axis(shape, axis));
  Dims strides;
  for (int each = 0; each < shape.size(); ++each)
    strides.push_back(each == axis ? 0 : across.strides()[each - int{each > axis}]);
  return {initial.data(), initial.dtype(), shape, initial.device(), strides};
}

/// Finds `a`, `b` and `initial` among a bound op's inputs and its numbers.
struct BoundRecurrence : ops::RecurrenceArguments {
  [[nodiscard]] std::optional<ArraySpec> a_spec(ops::Specs in) const {
    return a ? std::nullopt : std::optional(in[0]);
  }
  [[nodiscard]] int b_index() const { return a ? 0 : 1; }

  [[nodiscard]] ArraySpec result(ops::Specs in) const {
    RecurrenceOptions options{.axis = axis};
    alignas(16) static constexpr char kNeverRead = 0;
    if (!initial) options.initial = View(&kNeverRead, in.back().dtype, in.back().shape);
    return recurrence_result(a_spec(in), in[b_index()], options);
  }

  void run(ops::Views in, const View& out, Carry carry, bool starts_lines, Stream stream) const {
    RecurrenceOptions options{.axis = axis, .reverse = reverse};
    if (starts_lines) options.initial = initial ? ArrayOrNumber(*initial) : in.back();
    partial::recurrence(a ? ArrayOrNumber(*a) : in[0], in[b_index()], out, options, carry, stream);
  }

  [[nodiscard]] ops::Split split(ops::Specs in, Device device) const {
    const Dims shape = result(in).shape;
    const int along = resolve_axis("recurrence", axis, shape);
    ops::Split made =
        ops::split_over(shape, in,
                        ops::carry_of(operator_of(a_spec(in), in[b_index()]), along, reverse,
                                      device, std::bind_front(&BoundRecurrence::run, *this)));
    if (!initial) {
      for (int& followed : made.inputs.back()) followed -= int{followed <= along};
    }
    return made;
  }
};

}  // namespace

ArraySpec recurrence_result(const std::optional<ArraySpec>& a, const ArraySpec& b,
                            const RecurrenceOptions& options) {
  const DType dtype = operator_of(a, b).out;
  const Dims a_shape = a ? a->shape : Dims{};
  const std::optional<Dims> shape = broadcast_shape(a_shape, b.shape);
  if (!shape) {
    throw_invalid("recurrence", "a has shape {} and b has shape {}; expected shapes that broadcast",
                  to_string(a_shape), to_string(b.shape));
  }
  const Dims lines = without_axis(*shape, resolve_axis("recurrence", options.axis, *shape));
  if (const View* initial = options.initial.array()) {
    require_real("recurrence", "initial", initial->spec());
    if (broadcast_shape(initial->shape(), lines) != lines) {
      throw_invalid("recurrence", "initial has shape {}; expected one that broadcasts to {}",
                    to_string(initial->shape()), to_string(lines));
    }
  }
  return {dtype, *shape};
}

void recurrence(const ArrayOrNumber& a, const View& b, const View& out,
                const RecurrenceOptions& options, Stream stream) {
  partial::recurrence(a, b, out, options, {}, stream);
}

void partial::recurrence(const ArrayOrNumber& a, const View& b, const View& out,
                         const RecurrenceOptions& options, Carry carry, Stream stream) {
  const auto a_spec = a.array() != nullptr ? std::optional(a.array()->spec()) : std::nullopt;
  const ArraySpec result = recurrence_result(a_spec, b.spec(), options);
  ScanProblem problem{.in = broadcast_to(b, result.shape),
                      .out = out,
                      .axis = resolve_axis("recurrence", options.axis, result.shape),
                      .op = operator_of(a_spec, b.spec()),
                      .reverse = options.reverse,
                      .carry = carry,
                      .factor = a,
                      .initial = options.initial};
  if (a.array() != nullptr) problem.factor = broadcast_to(*a.array(), result.shape);
  if (const View* initial = options.initial.array())
    problem.initial = spread_along(*initial, result.shape, problem.axis);
  // A number has nothing to check, so `b` stands in for it.
  const auto checked = [&](const ArrayOrNumber& input) -> const View& {
    return input.array() != nullptr ? *input.array() : b;
  };
  const CheckedCall call("recurrence",
                         {{"b", b}, {"a", checked(a)}, {"initial", checked(problem.initial)}}, out,
                         result, InPlace::kAllowed);
  if (out.size() != 0) (call.on_gpu() ? scan_cuda : scan_cpu)(problem, stream);
}

std::size_t partial::state_bytes(const std::optional<ArraySpec>& a, const ArraySpec& b,
                                 const RecurrenceOptions& /*options*/, Device device) {
  return scan_state_bytes(operator_of(a, b), device);
}

ops::BoundOp ops::bind_op(const RecurrenceArguments& arguments) {
  const BoundRecurrence bound{arguments};
  return {.name = "recurrence",
          .works_in_place = true,
          .result = [=](Specs in) { return bound.result(in); },
          .apply = [=](Views in, const View& out,
                       Stream stream) { bound.run(in, out, {}, true, stream); },
          .split = [=](Specs in, Device device) { return bound.split(in, device); }};
}

}  // namespace smemkit
