#include "smemkit/stencil.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/window_options.hpp"

namespace smemkit::cli {
namespace {

void run_stencil(const Arguments& arguments) {
  const auto options =
      with_window_options(StencilOptions{.steps = integer_of(arguments, "--steps").value_or(1),
                                         .dtype = type_of(arguments, "--result-dtype")},
                          arguments);
  const bool has_source = arguments.contains("--source");
  Job job{.op = ops::bind_op(ops::StencilArguments{options, has_source}),
          .inputs = {"IN"},
          .weights = {"WEIGHTS"}};
  if (has_source) job.inputs.emplace_back("--source");
  run_job(arguments, job);
}

}  // namespace

Command stencil_command() {
  return {
      .name = "stencil",
      .summary = "Sum each element's weighted neighbours, as scipy.ndimage.correlate",
      .parameters = with_job_parameters(with_window_parameters(
          {
              {"IN", "A .npy file"},
              {"WEIGHTS", "A .npy file with 1 to 3 axes; --dtype leaves it as it is"},
              {"--steps", "How many times to apply the weights (default: 1)", "N"},
              {"--source", "A .npy file of the result's type, which is added after each step",
               "FILE"},
              kOriginParameter,
              kResultTypeParameter,
          },
          "the last ones")),
      .examples = {"plate.npy heat.npy --steps 100 --mode constant -o later.npy",
                   "channel.npy jacobi.npy --steps 500 --source load.npy --mode constant,wrap",
                   "image.npy sobel.npy --axis 0,1 --origin=-1,0 -o edges.npy"},
      .run = run_stencil,
  };
}

}  // namespace smemkit::cli
