// Gaussian, rank and wide stencil filters. Each is checked against the CPU backend, which the tests
// hold against plain loops.

#include <fmt/core.h>

#include <cmath>

#include "backend/dtype_traits.hpp"
#include "backend/visit_dtype.hpp"
#include "jobs.hpp"

namespace smemkit::bench {
namespace {

constexpr DType kF32 = DType::kFloat32;
constexpr DType kU16 = DType::kUInt16;

Array copied_to(Device device, const View& view) {
  Array array(view.spec(), device);
  copy(view, array);
  synchronize(Device::cuda());
  return array;
}

/// Integers must be equal, and floats within some roundings of the largest.
std::string find_mismatch(const View& got, const View& expected, int steps) {
  return visit_real<Float16, BFloat16>(got.dtype(), [&]<class T>(std::type_identity<T>) {
    const auto at = [](const View& view, int64_t index) {
      using Wide = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
      return static_cast<double>(static_cast<Wide>(static_cast<const T*>(view.data())[index]));
    };
    double largest = 0;
    for (int64_t index = 0; index < got.size(); ++index)
      largest = std::fmax(largest, std::fabs(at(expected, index)));
    const double share = std::is_integral_v<T> ? 0
                         : sizeof(T) == 2      ? 0x1p-7
                         : sizeof(T) == 4      ? 0x1p-19
                                               : 0x1p-48;
    for (int64_t index = 0; index < got.size(); ++index) {
      const double ours = at(got, index);
      const double right = at(expected, index);
      if (std::fabs(ours - right) <= share * steps * largest ||
          (std::isnan(ours) && std::isnan(right)))
        continue;
      return fmt::format("element {} is {}; the CPU gives {}", index, ours, right);
    }
    return std::string();
  });
}

enum class Pattern { kDense, kDisk, kStar };

/// Weights that sum to 1, in a cube of `rank` axes.
std::vector<float> weights_of(Pattern pattern, int side, int rank) {
  std::vector<float> weights(static_cast<std::size_t>(std::pow(side, rank)));
  float total = 0;
  for (std::size_t tap = 0; tap < weights.size(); ++tap) {
    int squares = 0;
    int off_centre = 0;
    for (int axis = 0, rest = static_cast<int>(tap); axis < rank; ++axis, rest /= side) {
      const int distance = rest % side - side / 2;
      squares += distance * distance;
      off_centre += int{distance != 0};
    }
    const bool is_hole = pattern == Pattern::kStar
                             ? off_centre > 1
                             : pattern == Pattern::kDisk && squares > side / 2 * (side / 2);
    total += weights[tap] = is_hole ? 0 : 1 + static_cast<float>(tap % 7) / 8;
  }
  for (float& weight : weights) weight /= total;
  return weights;
}

void gaussian(Jobs& jobs, const ArraySpec& spec, const AxisList<double>& sigma) {
  jobs.filter(fmt::format("gaussian {} sigma {}", text_of(spec), sigma[0]), spec,
              [=](const View& in, const View& out) {
                gaussian_filter(in, out, {.sigma = sigma, .dtype = spec.dtype});
              });
}

void uniform(Jobs& jobs, const ArraySpec& spec, int size) {
  jobs.filter(fmt::format("uniform {} size {}", text_of(spec), size), spec,
              [=](const View& in, const View& out) {
                moving_average(in, out, {.window = {size, size}, .dtype = spec.dtype});
              });
}

void ranked(Jobs& jobs, const ArraySpec& spec, RankOp op, int size) {
  constexpr const char* kNames[] = {"median", "min", "max"};
  jobs.filter(fmt::format("{} {} size {}", kNames[static_cast<int>(op)], text_of(spec), size), spec,
              [=](const View& in, const View& out) { rank_filter(in, out, {{size}, op}); });
}

void patterned(Jobs& jobs, const ArraySpec& spec, Pattern pattern, int side) {
  constexpr const char* kNames[] = {"dense", "disk", "star"};
  const std::vector<float> weights = weights_of(pattern, side, spec.shape.size());
  const View window(weights.data(),
                    spec.shape.size() == 2 ? Dims{side, side} : Dims{side, side, side});
  jobs.filter(
      fmt::format("stencil {} {} {}", text_of(spec), kNames[static_cast<int>(pattern)], side), spec,
      [&](const View& in, const View& out) { stencil(in, window, out); });
}

void with_source(Jobs& jobs, const ArraySpec& spec, int steps) {
  const std::vector<float> weights = weights_of(Pattern::kStar, 3, 2);
  std::optional<Array> source;
  jobs.filter(
      fmt::format("stencil {} 5-point with a source, {} steps, per step", text_of(spec), steps),
      spec,
      [&](const View& in, const View& out) {
        if (!source || source->view().device() != in.device())
          source = copied_to(in.device(), random_array(spec, 5));
        stencil(in, View(weights.data(), {3, 3}), out, {.steps = steps, .source = source->view()});
      },
      steps);
}

void run_main_filters(Jobs jobs) {
  const ArraySpec square{kF32, {8192, 8192}};
  const ArraySpec volume{kF32, {256, 512, 512}};
  const ArraySpec camera{kU16, {16384, 8192}};
  for (const double sigma : {1, 2, 4, 16}) gaussian(jobs, square, {sigma});
  gaussian(jobs, volume, {1});
  gaussian(jobs, {kF32, {4096, 6144, 3}}, {2, 2, 0});
  gaussian(jobs, camera, {1});
  uniform(jobs, camera, 3);
  uniform(jobs, {DType::kUInt8, {16384, 16384}}, 3);
  for (const int size : {3, 15, 51}) ranked(jobs, square, RankOp::kMax, size);
  for (const int size : {3, 51}) ranked(jobs, camera, RankOp::kMin, size);
  for (const int size : {3, 5, 7}) ranked(jobs, square, RankOp::kMedian, size);
  ranked(jobs, camera, RankOp::kMedian, 3);
  ranked(jobs, volume, RankOp::kMedian, 3);
  patterned(jobs, {kF32, {400, 400, 400}}, Pattern::kStar, 9);
  patterned(jobs, square, Pattern::kDisk, 9);
  patterned(jobs, square, Pattern::kDense, 15);
  patterned(jobs, {DType::kBFloat16, camera.shape}, Pattern::kDense, 5);
  with_source(jobs, square, 96);
}

void run_other_filters(Jobs jobs) {
  for (const ArraySpec& spec :
       {ArraySpec{kF32, {8191, 8193}}, ArraySpec{DType::kFloat64, {4096, 8192}},
        ArraySpec{DType::kFloat16, {16384, 8192}}, ArraySpec{kU16, {16381, 8191}},
        ArraySpec{DType::kUInt8, {16384, 16384}}, ArraySpec{kF32, {4096, 128, 128}}}) {
    const auto in_planes = [&](const std::string& name, const auto& run) {
      jobs.filter(fmt::format("{} {}", name, text_of(spec)), spec, run);
    };
    in_planes("gaussian 1.5", [&](const View& in, const View& out) {
      gaussian_filter(in, out, {.sigma = {1.5, 1.5}, .dtype = spec.dtype});
    });
    for (const int size : {3, 21})
      in_planes(fmt::format("min {}", size), [&](const View& in, const View& out) {
        rank_filter(in, out, {{size, size}, RankOp::kMin});
      });
    for (const int size : {3, 5})
      in_planes(fmt::format("median {}", size),
                [&](const View& in, const View& out) { rank_filter(in, out, {{size, size}}); });
    if (is_floating(spec.dtype) && spec.shape.size() == 2) patterned(jobs, spec, Pattern::kDisk, 7);
  }
  const ArraySpec volume{kF32, {256, 512, 512}};
  gaussian(jobs, volume, {2});
  ranked(jobs, volume, RankOp::kMax, 3);
  const ArraySpec square{kF32, {8192, 8192}};
  for (const int size : {2, 4, 6, 8, 9}) ranked(jobs, square, RankOp::kMedian, size);
  for (const Dims& size : {Dims{1, 5}, Dims{3, 5}, Dims{5, 7}})
    jobs.filter(fmt::format("median {} size {}", text_of(square), joined(size, "x")), square,
                [&](const View& in, const View& out) { rank_filter(in, out, {size}); });
  patterned(jobs, {kF32, {401, 401, 401}}, Pattern::kStar, 5);
  patterned(jobs, {DType::kFloat64, {320, 320, 320}}, Pattern::kStar, 9);
  patterned(jobs, {DType::kBFloat16, {512, 512, 512}}, Pattern::kStar, 9);
  patterned(jobs, volume, Pattern::kDisk, 5);
}

}  // namespace

void Jobs::filter(const std::string& name, const ArraySpec& spec,
                  const std::function<void(const View&, const View&)>& run, int steps) {
  const auto check = [&](const View& in, const View& out) {
    const Array expected(spec);
    run(copied_to(Device::cpu(), in), expected);
    return find_mismatch(copied_to(Device::cpu(), out), expected, steps);
  };
  measure({"filter", name, spec, spec, run, check, 0, steps}, {});
}

void run_filter_cases(Report& report) {
  run_main_filters(Jobs(report));
  run_other_filters(Jobs(report, "other-"));
}

}  // namespace smemkit::bench
