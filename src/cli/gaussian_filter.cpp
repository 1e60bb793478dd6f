#include "smemkit/gaussian_filter.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/window_options.hpp"

namespace smemkit::cli {
namespace {

void run_gaussian_filter(const Arguments& arguments) {
  GaussianFilterOptions options{.sigma = numbers_of(arguments, "--sigma"),
                                .order = integers_of(arguments, "--order"),
                                .radius = integers_of(arguments, "--radius"),
                                .dtype = type_of(arguments, "--result-dtype")};
  options.truncate = number_of(arguments, "--truncate").value_or(options.truncate);
  run_job(arguments, {ops::bind_op(with_window_options(options, arguments)), {"IN"}});
}

}  // namespace

Command gaussian_filter_command() {
  return {
      .name = "gaussian-filter",
      .summary = "Blur, or take a smoothed derivative, as scipy.ndimage.gaussian_filter",
      .parameters = with_job_parameters(with_window_parameters(
          {
              {"IN", "A .npy file"},
              {.name = "--sigma",
               .help = "The standard deviation: one per axis, or one for them all",
               .value_name = "X[,Y]",
               .required = true},
              {"--order", "The derivative to take along each axis (default: 0)", "N[,M]"},
              {"--truncate", "End the weights at this many standard deviations (default: 4)", "X"},
              {"--radius", "End the weights at this distance instead", "N[,M]"},
              kResultTypeParameter,
          },
          "all for one sigma, and else the last ones")),
      .examples = {"image.npy --sigma 2 -o blurred.npy",
                   "photo.npy --sigma 2,2,0 --result-dtype uint8 -o soft.npy",
                   "image.npy --sigma 1.5 --order 0,1 -o slope.npy"},
      .run = run_gaussian_filter,
  };
}

}  // namespace smemkit::cli
