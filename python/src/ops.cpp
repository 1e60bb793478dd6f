#include "arguments.hpp"
#include "backend/invalid_type.hpp"
#include "bindings.hpp"
#include "ops/bound_op.hpp"

namespace smemkit::python {
namespace {

using Tuple = const nb::tuple&;
using Word = nb::handle;
using Number = std::optional<double>;
using TypeName = std::optional<std::string_view>;

std::optional<DType> result_type(std::string_view function, TypeName name) {
  if (!name) return {};
  if (const std::optional<DType> dtype = dtype_from_name(*name)) return dtype;
  throw_invalid_type(function, "dtype is {}; expected bool, an integer or a float of up to 64 bits",
                     *name);
}

/// Defines a function from positional arguments, of which any may be None, to an `Op`.
template <class Options, class... Arguments>
void define(nb::module_& module, const char* name, Options (*options_from)(Arguments...)) {
  module.def(
      name, [options_from](Arguments... given) { return ops::bind_op(options_from(given...)); },
      (static_cast<void>(sizeof(Arguments)), nb::arg().none())...);
}

ops::AddOptions add_options() { return {}; }

EwmaOptions ewma_options(int64_t axis, Number alpha, Number span, Number halflife, bool adjust,
                         int64_t min_count) {
  return {axis, alpha, span, halflife, adjust, min_count};
}

MatmulOptions matmul_options(Word precision) {
  return {chosen<Precision>("matmul", "precision", precision)};
}

MovingAverageOptions moving_average_options(Tuple window, Tuple axes, Tuple origin, Word mode,
                                            double cval) {
  return {dims_of(window), dims_of(axes), dims_of(origin),
          chosen<Mode>("moving_average", "mode", mode), cval};
}

ops::RecurrenceArguments recurrence_options(Number a, Number initial, int64_t axis, bool reverse) {
  return {a, initial, axis, reverse};
}

ReduceOptions reduce_options(Tuple axes, Word op, bool keepdims, bool skip_nan, int64_t ddof,
                             TypeName dtype) {
  return {dims_of(axes), chosen<ReduceOp>("reduce", "op", op), keepdims, skip_nan,
          ddof,          result_type("reduce", dtype)};
}

RollingOptions rolling_options(int64_t window, Word op, int64_t axis,
                               std::optional<int64_t> min_count, bool center, int64_t ddof) {
  return {window, chosen<RollingOp>("rolling", "op", op), axis, min_count, center, ddof};
}

ScanOptions scan_options(int64_t axis, Word op, bool exclusive, bool reverse, bool skip_nan,
                         TypeName dtype) {
  return {axis,     chosen<ScanOp>("scan", "op", op), exclusive, reverse,
          skip_nan, result_type("scan", dtype)};
}

StencilOptions stencil_options(int64_t steps, Tuple axes, Tuple origin, Word mode, double cval) {
  return {steps, dims_of(axes), dims_of(origin), chosen<Mode>("stencil", "mode", mode), cval};
}

TransposeOptions transpose_options(Tuple axes) { return {dims_of(axes)}; }

}  // namespace

void bind_ops(nb::module_& module) {
  define(module, "add", add_options);
  define(module, "ewma", ewma_options);
  define(module, "matmul", matmul_options);
  define(module, "moving_average", moving_average_options);
  define(module, "recurrence", recurrence_options);
  define(module, "reduce", reduce_options);
  define(module, "rolling", rolling_options);
  define(module, "scan", scan_options);
  define(module, "stencil", stencil_options);
  define(module, "transpose", transpose_options);
}

}  // namespace smemkit::python
