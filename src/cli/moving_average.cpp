#include "smemkit/moving_average.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/window_options.hpp"

namespace smemkit::cli {
namespace {

void run_moving_average(const Arguments& arguments) {
  const auto options =
      with_window_options(MovingAverageOptions{.window = integers_of(arguments, "--window"),
                                               .dtype = type_of(arguments, "--result-dtype")},
                          arguments);
  run_job(arguments, {ops::bind_op(options), {"IN"}});
}

}  // namespace

Command moving_average_command() {
  return {
      .name = "moving-average",
      .summary = "Average a sliding window, as scipy.ndimage.uniform_filter",
      .parameters = with_job_parameters(with_window_parameters(
          {
              {"IN", "A .npy file"},
              {.name = "--window",
               .help = "The window's length: one per axis, or one for them all",
               .value_name = "N[,M]",
               .required = true},
              kOriginParameter,
              kResultTypeParameter,
          },
          "the last ones")),
      .examples = {"signal.npy --window 31 -o smooth.npy",
                   "image.npy --window 5 --axis 0,1 --mode nearest -o blurred.npy",
                   "ring.npy --window 4 --origin=-1 --mode wrap"},
      .run = run_moving_average,
  };
}

}  // namespace smemkit::cli
