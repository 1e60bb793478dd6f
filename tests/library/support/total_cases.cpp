// The cases of the ops that scan and fold.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/in_parts.hpp"
#include "support/op_case.hpp"

namespace smemkit::test {
namespace {

using enum ReduceOp;
using Views = std::vector<View>;
using Inputs = std::vector<Dense>;

std::string total_text(ReduceOp op, bool skip_nan, std::optional<DType> dtype) {
  constexpr std::array kNames{"sum", "prod", "min",    "max",    "mean",
                              "var", "std",  "argmin", "argmax", "logsumexp"};
  return fmt::format("op={} skip_nan={} dtype={}", kNames[static_cast<int>(op)], skip_nan,
                     dtype ? name_of(*dtype) : "default");
}

DType total_result(ReduceOp op, DType in) {
  if (op == kMin || op == kMax) return in;
  if (op == kSum || op == kProd) return sum_result(in);
  if (op == kArgMin || op == kArgMax) return DType::kInt64;
  return facts_of(in).is_float() ? in : DType::kFloat64;
}

/// What carries that take `percent` of the result need, beyond the 2% of `in` that every op has.
int64_t carry_bytes(const ArraySpec& in, const ArraySpec& result, int percent) {
  return std::max<int64_t>(percent * bytes_of(result) - 2 * bytes_of(in), 0) / 100;
}

/// One of a recurrence's arguments: a number, or the input at a place in the case's list.
struct Argument {
  Argument(OperandOrNumber& given, std::vector<Operand>& inputs) {
    if (Operand* array = std::get_if<Operand>(&given)) {
      place = std::ssize(inputs);
      inputs.push_back(std::move(*array));
    } else {
      number = std::get<double>(given);
    }
  }

  [[nodiscard]] ArrayOrNumber among(const Views& views) const {
    return place < 0 ? ArrayOrNumber(number) : views[place];
  }
  [[nodiscard]] Dense among(const Inputs& inputs) const {
    return place < 0 ? Dense{{}, {number}} : inputs[place];
  }
  [[nodiscard]] std::string text() const {
    return place < 0 ? fmt::format("{}", number) : fmt::format("(input {})", place);
  }

  int64_t place = -1;
  double number = 0;
};

}  // namespace

Case scan_case(Operand in, const ScanOptions& options) {
  const ReduceOp op = total_of(options.op);
  const ArraySpec result{options.dtype.value_or(total_result(op, in.spec.dtype)), in.spec.shape};
  const int64_t extra_bytes = carry_bytes(in.spec, result, 2);
  return {.call_text = fmt::format("scan axis={} exclusive={} reverse={} {}", options.axis,
                                   options.exclusive, options.reverse,
                                   total_text(op, options.skip_nan, options.dtype)),
          .inputs = list_of(in),
          .result = result,
          .call = [=](const Views& views, const View& out,
                      Stream stream) { scan(views[0], out, options, stream); },
          .expect =
              [=](const Inputs& inputs) { return expected_scan(inputs[0], options, result.dtype); },
          .extra_scratch_bytes = extra_bytes,
          .call_in_parts = [=](const Views& views,
                               const View& out) { scan_in_parts(views[0], out, options); }};
}

Case reduce_case(Operand in, const ReduceOptions& options) {
  ArraySpec result{options.dtype.value_or(total_result(options.op, in.spec.dtype)), {}};
  const int rank = in.spec.shape.size();
  for (int axis = 0; axis < rank; ++axis) {
    const bool reduced = options.axes.empty() || std::ranges::count(options.axes, axis) > 0 ||
                         std::ranges::count(options.axes, axis - rank) > 0;
    if (!reduced || options.keepdims) result.shape.push_back(reduced ? 1 : in.spec.shape[axis]);
  }
  const bool may_take_passes = options.axes.size() > 1 && options.axes.size() < rank;
  const int64_t passes_bytes = may_take_passes ? bytes_of(in.spec) / 3 : 0;
  return {
      .call_text = fmt::format("reduce axes={} keepdims={} ddof={} {}", to_string(options.axes),
                               options.keepdims, options.ddof,
                               total_text(options.op, options.skip_nan, options.dtype)),
      .inputs = list_of(in),
      .result = result,
      .call = [=](const Views& views, const View& out,
                  Stream stream) { reduce(views[0], out, options, stream); },
      .expect =
          [=](const Inputs& inputs) { return expected_reduce(inputs[0], options, result.dtype); },
      .extra_scratch_bytes = passes_bytes,
      .call_in_parts = [=](const Views& views,
                           const View& out) { reduce_in_parts(views[0], out, options); }};
}

Case recurrence_case(OperandOrNumber a, Operand b, const RecurrenceOptions& options,
                     OperandOrNumber initial) {
  ArraySpec result{filter_result(b.spec.dtype), b.spec.shape};
  if (const Operand* array = std::get_if<Operand>(&a)) {
    const DType other = filter_result(array->spec.dtype);
    const bool is_wide = other == DType::kFloat64 || result.dtype == DType::kFloat64;
    if (other != result.dtype) result.dtype = is_wide ? DType::kFloat64 : DType::kFloat32;
    result.shape = broadcast(array->spec.shape, b.spec.shape);
  }
  const int64_t extra_bytes = carry_bytes(b.spec, result, 6);
  std::vector<Operand> operands;
  const Argument factors(a, operands);
  const std::size_t terms = operands.size();
  operands.push_back(std::move(b));
  const Argument start(initial, operands);
  const auto options_for = [=](const Views& views) {
    return RecurrenceOptions{options.axis, start.among(views), options.reverse};
  };
  return {.call_text = fmt::format("recurrence a={} axis={} initial={} reverse={}", factors.text(),
                                   options.axis, start.text(), options.reverse),
          .inputs = std::move(operands),
          .result = result,
          .call =
              [=](const Views& views, const View& out, Stream stream) {
                recurrence(factors.among(views), views[terms], out, options_for(views), stream);
              },
          .expect =
              [=](const Inputs& inputs) {
                return expected_recurrence(factors.among(inputs), inputs[terms],
                                           start.among(inputs), options, result);
              },
          .extra_scratch_bytes = extra_bytes,
          .call_in_parts =
              [=](const Views& views, const View& out) {
                recurrence_in_parts(factors.among(views), views[terms], out, options_for(views));
              }};
}

Case ewma_case(Operand in, const EwmaOptions& options) {
  const ArraySpec result{filter_result(in.spec.dtype), in.spec.shape};
  const int64_t extra_bytes = carry_bytes(in.spec, result, 6);
  const char* rate = options.alpha ? "alpha" : options.span ? "span" : "halflife";
  return {.call_text = fmt::format(
              "ewma axis={} {}={} adjust={} min_count={}", options.axis, rate,
              options.alpha.value_or(options.span.value_or(options.halflife.value_or(0))),
              options.adjust, options.min_count),
          .inputs = list_of(in),
          .result = result,
          .call = [=](const Views& views, const View& out,
                      Stream stream) { ewma(views[0], out, options, stream); },
          .expect = [=](const Inputs& inputs) { return expected_ewma(inputs[0], options); },
          .extra_scratch_bytes = extra_bytes,
          .call_in_parts = [=](const Views& views,
                               const View& out) { ewma_in_parts(views[0], out, options); }};
}

Case in_parts(Case whole) {
  whole.call_text += ", in parts";
  whole.call = [call = whole.call_in_parts](const Views& views, const View& out, Stream) {
    call(views, out);
  };
  return whole;
}

}  // namespace smemkit::test
