#include <cstring>

#include "arguments.hpp"
#include "backend/invalid_type.hpp"
#include "bindings.hpp"
#include "ops/bound_op.hpp"
#include "ops/for_ndimage.hpp"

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

AxisList<double> reals_of(Tuple values) {
  AxisList<double> reals;
  for (const nb::handle value : values) reals.push_back(nb::cast<double>(value));
  return reals;
}

template <class T>
std::vector<T> elements_of(const nb::bytes& bytes) {
  std::vector<T> elements(bytes.size() / sizeof(T));
  if (!elements.empty()) std::memcpy(elements.data(), bytes.data(), elements.size() * sizeof(T));
  return elements;
}

template <class Options>
Options with_boundary(std::string_view function, Options options, Tuple modes, Tuple cvals) {
  for (const nb::handle mode : modes) options.modes.push_back(chosen<Mode>(function, "mode", mode));
  options.cvals = reals_of(cvals);
  return options;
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

GaussianFilterOptions gaussian_filter_options(Tuple sigma, Tuple order, double truncate,
                                              Tuple radius, TypeName dtype, Tuple axes, Tuple modes,
                                              Tuple cvals) {
  constexpr std::string_view kName = "gaussian_filter";
  return with_boundary(kName,
                       GaussianFilterOptions{.sigma = reals_of(sigma),
                                             .axes = dims_of(axes),
                                             .order = dims_of(order),
                                             .truncate = truncate,
                                             .radius = dims_of(radius),
                                             .dtype = result_type(kName, dtype)},
                       modes, cvals);
}

MatmulOptions matmul_options(Word precision) {
  return {chosen<Precision>("matmul", "precision", precision)};
}

MovingAverageOptions moving_average_options(Tuple window, TypeName dtype, Tuple origin, Tuple axes,
                                            Tuple modes, Tuple cvals) {
  constexpr std::string_view kName = "moving_average";
  return with_boundary(kName,
                       MovingAverageOptions{.window = dims_of(window),
                                            .axes = dims_of(axes),
                                            .origin = dims_of(origin),
                                            .dtype = result_type(kName, dtype)},
                       modes, cvals);
}

RankFilterOptions rank_filter_options(Tuple size, Word op, std::optional<int64_t> rank,
                                      const nb::bytes& footprint, const nb::bytes& heights,
                                      int64_t steps, Tuple origin, Tuple axes, Tuple modes,
                                      Tuple cvals) {
  constexpr std::string_view kName = "rank_filter";
  return with_boundary(
      kName,
      RankFilterOptions{dims_of(size), chosen<RankOp>(kName, "op", op), rank,
                        elements_of<uint8_t>(footprint), elements_of<double>(heights),
                        dims_of(axes), dims_of(origin), steps},
      modes, cvals);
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

SeparableFilterOptions separable_filter_options(Tuple weights, TypeName dtype, Tuple origin,
                                                Tuple axes, Tuple modes, Tuple cvals) {
  constexpr std::string_view kName = "separable_filter";
  SeparableFilterOptions options{
      .axes = dims_of(axes), .origin = dims_of(origin), .dtype = result_type(kName, dtype)};
  for (const nb::handle vector : weights)
    options.weights.push_back(elements_of<double>(nb::cast<nb::bytes>(vector)));
  return with_boundary(kName, std::move(options), modes, cvals);
}

ops::SpreadOptions spread_options(Tuple size, const nb::bytes& footprint, Tuple axes, Tuple origin,
                                  Tuple dilations, int64_t steps, bool border) {
  ops::SpreadOptions options{
      dims_of(size), elements_of<uint8_t>(footprint), dims_of(axes), dims_of(origin), {}, steps,
      border};
  for (const nb::handle dilates : dilations) options.dilations.push_back(nb::cast<bool>(dilates));
  return options;
}

ops::StencilArguments stencil_options(int64_t steps, bool has_source, TypeName dtype, Tuple origin,
                                      Tuple axes, Tuple modes, Tuple cvals) {
  constexpr std::string_view kName = "stencil";
  return {with_boundary(kName,
                        StencilOptions{.steps = steps,
                                       .axes = dims_of(axes),
                                       .origin = dims_of(origin),
                                       .dtype = result_type(kName, dtype)},
                        modes, cvals),
          has_source};
}

TransposeOptions transpose_options(Tuple axes) { return {dims_of(axes)}; }

}  // namespace

void bind_ops(nb::module_& module) {
  define(module, "add", add_options);
  define(module, "ewma", ewma_options);
  define(module, "gaussian_filter", gaussian_filter_options);
  define(module, "matmul", matmul_options);
  define(module, "moving_average", moving_average_options);
  define(module, "rank_filter", rank_filter_options);
  define(module, "recurrence", recurrence_options);
  define(module, "reduce", reduce_options);
  define(module, "rolling", rolling_options);
  define(module, "scan", scan_options);
  define(module, "separable_filter", separable_filter_options);
  define(module, "spread", spread_options);
  define(module, "stencil", stencil_options);
  define(module, "transpose", transpose_options);
}

}  // namespace smemkit::python
