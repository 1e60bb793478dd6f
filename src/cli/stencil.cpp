#include "smemkit/stencil.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/window_options.hpp"

namespace smemkit::cli {
namespace {

void run_stencil(const Arguments& arguments) {
  const auto options = with_window_options(
      StencilOptions{.steps = integer_of(arguments, "--steps").value_or(1)}, arguments);
  run_job(arguments, {.op = ops::bind_op(options), .inputs = {"IN"}, .weights = {"WEIGHTS"}});
}

}  // namespace

Command stencil_command() {
  return {
      .name = "stencil",
      .summary = "Sum each element's weighted neighbours, as scipy.ndimage.correlate",
      .parameters = with_job_parameters(with_window_parameters({
          {"IN", "A .npy file"},
          {"WEIGHTS", "A .npy file with 1 to 3 axes; --dtype leaves it as it is"},
          {"--steps", "How many times to apply the weights (default: 1)", "N"},
      })),
      .examples = {"plate.npy heat.npy --steps 100 --mode constant -o later.npy",
                   "image.npy sobel.npy --axis 0,1 --origin=-1,0 -o edges.npy"},
      .run = run_stencil,
  };
}

}  // namespace smemkit::cli
