#include "streaming/op.hpp"

#include <algorithm>
#include <array>

#include "ops/arguments/window.hpp"

namespace smemkit::streaming {
namespace {

template <class... Cases>
struct Overloads : Cases... {
  using Cases::operator()...;
};

template <class Options>
Dims reach(const Options& options, const Dims& lengths, const Dims& shape) {
  const Dims axes = resolve_window_axes("window", options.axes, lengths.size(), shape);
  const Window window = place_window("window", lengths, options.origin, axes, shape.size());
  Dims reaches;
  for (int axis = 0; axis < shape.size(); ++axis) {
    reaches.push_back(
        std::max(window.before[axis], window.extents[axis] - 1 - window.before[axis]));
  }
  return reaches;
}

}  // namespace

std::string_view function_name(const Op& op) {
  constexpr std::array<std::string_view, std::variant_size_v<Op>> kNames{
      "add", "matmul", "moving_average", "reduce", "scan", "stencil", "transpose"};
  return kNames.at(op.index());
}

ArraySpec result_of(const Op& op, const ArraySpec& first, const ArraySpec& second) {
  return std::visit(
      Overloads{
          [&](const AddOptions&) { return add_result(first, second); },
          [&](const MatmulOptions& options) { return matmul_result(first, second, options); },
          [&](const MovingAverageOptions& options) {
            return moving_average_result(first, options);
          },
          [&](const ReduceOptions& options) { return reduce_result(first, options); },
          [&](const ScanOptions& options) { return scan_result(first, options); },
          [&](const StencilOptions& options) { return stencil_result(first, second, options); },
          [&](const TransposeOptions& options) { return transpose_result(first, options); },
      },
      op);
}

void apply(const Op& op, std::span<const View> in, const View& out, Stream stream) {
  std::visit(
      Overloads{
          [&](const AddOptions&) { add(in[0], in[1], out, stream); },
          [&](const MatmulOptions& options) { matmul(in[0], in[1], out, options, stream); },
          [&](const MovingAverageOptions& options) { moving_average(in[0], out, options, stream); },
          [&](const ReduceOptions& options) { reduce(in[0], out, options, stream); },
          [&](const ScanOptions& options) { scan(in[0], out, options, stream); },
          [&](const StencilOptions& options) { stencil(in[0], in[1], out, options, stream); },
          [&](const TransposeOptions& options) { transpose(in[0], out, options, stream); },
      },
      op);
}

Dims reach_of(const Op& op, const ArraySpec& in, const ArraySpec& weights) {
  if (const auto* average = std::get_if<MovingAverageOptions>(&op)) {
    return reach(*average, average->window, in.shape);
  }
  return reach(std::get<StencilOptions>(op), weights.shape, in.shape);
}

}  // namespace smemkit::streaming
