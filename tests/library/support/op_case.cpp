#include "support/op_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/filter_cases.hpp"

namespace smemkit::test {
namespace {

using Views = std::vector<View>;
using Inputs = std::vector<Dense>;

constexpr std::array kPrecisionNames{"full", "split", "tf32"};

/// Of an array that holds partial results, in float32 at least.
int64_t spare_array_bytes(const ArraySpec& spec) {
  return count_of(spec.shape) * std::max<int64_t>(size_of(spec.dtype), sizeof(float));
}

std::string array_text(const ArraySpec& spec, const Layout& layout) {
  return fmt::format(
      "{} {}, {}, {} elements past alignment", name_of(spec.dtype), to_string(spec.shape),
      layout.strides.empty() ? "row-major" : "strides " + to_string(layout.strides), layout.shift);
}

}  // namespace

Dims broadcast(const Dims& a, const Dims& b) {
  Dims shape;
  for (int axis = -std::max(a.size(), b.size()); axis < 0; ++axis) {
    const int64_t in_a = -axis <= a.size() ? a.end()[axis] : 1;
    shape.push_back(in_a == 1 && -axis <= b.size() ? b.end()[axis] : in_a);
  }
  return shape;
}

int64_t bytes_of(const ArraySpec& spec) {
  return count_of(spec.shape) * static_cast<int64_t>(size_of(spec.dtype));
}

std::string boundary_text(const Dims& axes, const AxisList<Mode>& modes,
                          const AxisList<double>& cvals) {
  constexpr std::array kModeNames{"reflect", "mirror", "nearest", "wrap", "constant"};
  std::string text = fmt::format("axes={} mode=", to_string(axes));
  for (const Mode mode : modes) text += fmt::format("{} ", kModeNames[static_cast<int>(mode)]);
  text += "cval=";
  for (const double cval : cvals) text += fmt::format("{} ", cval);
  return text;
}

Case add_case(Operand a, Operand b) {
  const ArraySpec result{a.spec.dtype, broadcast(a.spec.shape, b.spec.shape)};
  return {"add", list_of(a, b), result,
          [](const Views& views, const View& out, Stream stream) {
            add(views[0], views[1], out, stream);
          },
          [=](const Inputs& inputs) { return expected_add(inputs[0], inputs[1], result.shape); }};
}

Case transpose_case(Operand in, const TransposeOptions& options) {
  ArraySpec result = in.spec;
  const int rank = in.spec.shape.size();
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t source = options.axes.empty() ? -1 - axis : options.axes[axis];
    result.shape[axis] = in.spec.shape[static_cast<int>((source + rank) % rank)];
  }
  return {"transpose axes=" + to_string(options.axes), list_of(in), result,
          [=](const Views& views, const View& out, Stream stream) {
            transpose(views[0], out, options, stream);
          },
          [=](const Inputs& inputs) { return expected_transpose(inputs[0], options); }};
}

Case matmul_case(Operand a, Operand b, const MatmulOptions& options) {
  const auto leading = [](const Dims& shape) {
    return Dims(std::span(shape.begin(), std::max(shape.size() - 2, 0)));
  };
  const Dims batch = broadcast(leading(a.spec.shape), leading(b.spec.shape));
  ArraySpec result{a.spec.dtype, batch};
  if (a.spec.shape.size() > 1) result.shape.push_back(a.spec.shape.end()[-2]);
  if (b.spec.shape.size() > 1) result.shape.push_back(b.spec.shape.end()[-1]);
  // Blocks below a certain size would waste the processor, however small the matrices.
  constexpr int64_t kBlockBytes = 2 << 20;
  const int64_t spare_bytes =
      std::max({2 * (bytes_of(a.spec) + bytes_of(b.spec)), spare_array_bytes(result), kBlockBytes});
  return {.call_text = fmt::format("matmul precision={}",
                                   kPrecisionNames[static_cast<int>(options.precision)]),
          .inputs = list_of(a, b),
          .result = result,
          .call = [=](const Views& views, const View& out,
                      Stream stream) { matmul(views[0], views[1], out, options, stream); },
          .expect =
              [=](const Inputs& inputs) {
                return expected_matmul(inputs[0], inputs[1], batch, options);
              },
          .extra_scratch_bytes = spare_bytes};
}

Case moving_average_case(Operand in, const MovingAverageOptions& options) {
  const ArraySpec result{options.dtype.value_or(filter_result(in.spec.dtype)), in.spec.shape};
  const DType in_dtype = in.spec.dtype;
  const bool has_passes = options.window.size() > 1 || options.axes.size() > 1;
  // The GPU sums a window that is too long for shared memory from an array of partial totals.
  const bool is_long = std::ranges::any_of(options.window, [](int64_t size) { return size > 64; });
  return {
      .call_text = fmt::format("moving_average window={} origin={} {}", to_string(options.window),
                               to_string(options.origin), boundary_text(options)),
      .inputs = list_of(in),
      .result = result,
      .call = [=](const Views& views, const View& out,
                  Stream stream) { moving_average(views[0], out, options, stream); },
      .expect = [=](const Inputs& inputs) { return expected_moving_average(inputs[0], options); },
      .extra_scratch_bytes =
          (4 * int{has_passes} + 5 * int{is_long}) * spare_array_bytes(result) / 4 +
          (result.dtype == filter_result(in_dtype) ? 0 : tile_scratch_bytes(options.window))};
}

Case stencil_case(Operand in, Operand weights, const StencilOptions& options,
                  std::optional<Operand> source) {
  const ArraySpec result{options.dtype.value_or(filter_result(in.spec.dtype)), in.spec.shape};
  constexpr int64_t kBytesPerTap = 32;
  const int64_t tap_bytes = count_of(weights.spec.shape) * kBytesPerTap;
  const auto call = [=](const Views& views, const View& out, Stream stream) {
    StencilOptions with_source = options;
    if (views.size() > 2) with_source.source = views[2];
    stencil(views[0], views[1], out, with_source, stream);
  };
  return {.call_text = fmt::format("stencil steps={} origin={} {}", options.steps,
                                   to_string(options.origin), boundary_text(options)),
          .inputs = source ? list_of(in, weights, *source) : list_of(in, weights),
          .result = result,
          .call = call,
          .expect =
              [=](const Inputs& inputs) {
                return expected_stencil(inputs[0], inputs[1], options,
                                        inputs.size() > 2 ? &inputs[2] : nullptr);
              },
          .extra_scratch_bytes = tap_bytes + (options.steps > 1 ? spare_array_bytes(result) : 0)};
}

std::string describe(const Case& test_case) {
  constexpr std::size_t kMostShown = 32;
  std::string text = test_case.call_text + "\n";
  for (const Operand& input : test_case.inputs) {
    text += "  input: " + array_text(input.spec, input.layout);
    if (input.on_host) text += ", on the host";
    for (std::size_t at = 0; input.values.size() <= kMostShown && at < input.values.size(); ++at) {
      text += fmt::format("{} {:.4g}", at == 0 ? ":" : "", input.values[at]);
    }
    text += "\n";
  }
  if (test_case.in_place) return text + fmt::format("  out: input {}\n", *test_case.in_place);
  return text + "  out: " + array_text(test_case.result, test_case.out_layout) + "\n";
}

Trial::Trial(const Case& test_case, Device device)
    : case_(test_case), out_number_(test_case.in_place.value_or(test_case.inputs.size())) {
  for (const Operand& input : case_.inputs) {
    arrays_.emplace_back(input.spec, input.on_host ? Device::cpu() : device, input.values,
                         input.layout);
  }
  if (!case_.in_place) arrays_.emplace_back(case_.result, device, case_.out_layout);
}

void Trial::call(Stream stream) const {
  Views views;
  for (std::size_t number = 0; number < case_.inputs.size(); ++number) {
    const View& view = arrays_[number];
    views.emplace_back(view.data(), view.dtype(), view.shape(), view.device(), view.strides());
  }
  case_.call(views, out(), stream);
}

void Trial::restore() const {
  for (const GuardedArray& array : arrays_) array.restore();
}

Expected Trial::expected() const {
  Inputs inputs;
  for (std::size_t number = 0; number < case_.inputs.size(); ++number) {
    inputs.push_back({case_.inputs[number].spec, arrays_[number].stored()});
  }
  Expected expected = case_.expect(inputs);
  if (case_.exact) expected.errors.clear();
  return expected;
}

std::string Trial::faults(const Expected& expected) const {
  std::string text = looseness(expected, case_.result.dtype) +
                     differences(out().values(), expected, case_.result) + out().stray_write();
  for (std::size_t number = 0; number < arrays_.size(); ++number) {
    if (number != out_number_ && !arrays_[number].is_unchanged()) {
      text += fmt::format("input {} was written to\n", number);
    }
  }
  return text;
}

std::string faults_of(const Case& test_case, Device device) {
  std::string faults;
  try {
    const Trial trial(test_case, device);
    trial.call();
    faults = trial.faults(trial.expected());
  } catch (const std::exception& error) {
    faults = fmt::format("it threw: {}\n", error.what());
  }
  return faults.empty() ? faults : describe(test_case) + faults;
}

}  // namespace smemkit::test
