#include "smemkit/separable_filter.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/small_array.hpp"
#include "cli/window_options.hpp"

namespace smemkit::cli {
namespace {

void run_separable_filter(const Arguments& arguments) {
  auto options = with_window_options(
      SeparableFilterOptions{.dtype = type_of(arguments, "--result-dtype")}, arguments);
  const auto [shape, values] = read_small_array(arguments.at("WEIGHTS"), 2);
  const int64_t length = shape[shape.size() - 1];
  for (auto first = values.begin(); first != values.end(); first += length)
    options.weights.emplace_back(first, first + length);
  run_job(arguments, {ops::bind_op(options), {"IN"}});
}

}  // namespace

Command separable_filter_command() {
  return {
      .name = "separable-filter",
      .summary = "Weigh neighbours along each axis in turn, as scipy.ndimage.correlate1d",
      .parameters = with_job_parameters(with_window_parameters(
          {
              {"IN", "A .npy file"},
              {"WEIGHTS", "A .npy file with a row of weights per axis, or one for them all"},
              kOriginParameter,
              kResultTypeParameter,
          },
          "all for one row, and else the last ones")),
      .examples = {"image.npy binomial.npy -o blurred.npy",
                   "photo.npy sobel_rows.npy --axis 0,1 --result-dtype int16 -o edges.npy"},
      .run = run_separable_filter,
  };
}

}  // namespace smemkit::cli
