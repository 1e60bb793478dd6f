#include "line_check.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>

#include "backend/dtype_traits.hpp"
#include "backend/visit_dtype.hpp"
#include "reference.hpp"
#include "smemkit/device/cuda_error.hpp"

namespace smemkit::bench {
namespace {

constexpr int64_t kMostLines = 16;
constexpr int64_t kMostElements = 1 << 22;
constexpr int kIndicesPerLine = 256;

/// Line `number`, in row-major order over the other axes.
Line download_line(const View& array, int axis, int64_t number) {
  const int64_t length = array.shape()[axis];
  const int64_t step = array.strides()[axis];
  const int64_t first = number / step * step * length + number % step;
  return visit_real<Float16, BFloat16>(array.dtype(), [&]<class T>(std::type_identity<T>) {
    const auto elements = std::make_unique_for_overwrite<T[]>(length);
    const T* from = static_cast<const T*>(array.data()) + first;
    device::throw_if_failed(
        step == 1 ? cudaMemcpy(elements.get(), from, length * sizeof(T), cudaMemcpyDeviceToHost)
                  : cudaMemcpy2D(elements.get(), sizeof(T), from, step * sizeof(T), sizeof(T),
                                 length, cudaMemcpyDeviceToHost),
        "checking a result");
    using Arithmetic = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
    Line line(length);
    for (int64_t index = 0; index < length; ++index)
      line[index] = static_cast<double>(static_cast<Arithmetic>(elements[index]));
    return line;
  });
}

/// The inputs are about 1 in size, so a result near zero still has errors of that scale.
bool is_close(double got, double expected, DType dtype) {
  if (std::isnan(expected)) return std::isnan(got);
  if (!is_floating(dtype)) return got == expected;
  const double summing = dtype == DType::kFloat64 ? 1e-11 : 3e-5;
  const double rounding = dtype == DType::kFloat16    ? 0x1p-10
                          : dtype == DType::kBFloat16 ? 0x1p-7
                                                      : 0;
  return std::abs(got - expected) <= summing + (summing + rounding) * std::abs(expected);
}

}  // namespace

std::string find_fault_in_lines(const std::vector<View>& inputs, const View& out, int axis,
                                const PlainLoop& plain) {
  if (std::string fault = find_poison(out); !fault.empty()) return fault;
  std::mt19937_64 generator(1);
  const auto sampled = [&](int64_t sample, int64_t count) {
    return sample < 2 ? (1 - sample) * (count - 1) : static_cast<int64_t>(generator() % count);
  };
  const int64_t lines = out.size() / out.shape()[axis];
  const int64_t affordable =
      std::clamp<int64_t>(kMostElements / inputs[0].shape()[axis], 1, kMostLines);
  for (int64_t sample = 0; sample < std::min(lines, affordable); ++sample) {
    const int64_t number = sampled(sample, lines);
    std::vector<Line> given;
    given.reserve(inputs.size());
    for (const View& input : inputs) given.push_back(download_line(input, axis, number));
    const auto expected_at = plain(given);
    const Line got = download_line(out, axis, number);
    for (int tried = 0; tried < kIndicesPerLine; ++tried) {
      const int64_t index = sampled(tried, std::ssize(got));
      const double expected = expected_at(index);
      if (!is_close(got[index], expected, out.dtype()))
        return fmt::format("element {} of line {} is {} for {}", index, number, got[index],
                           expected);
    }
  }
  return {};
}

}  // namespace smemkit::bench
