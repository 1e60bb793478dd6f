#include "smemkit/ewma.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"

namespace smemkit::cli {
namespace {

void run_ewma(const Arguments& arguments) {
  const EwmaOptions options{.axis = integer_of(arguments, "--axis").value_or(-1),
                            .alpha = number_of(arguments, "--alpha"),
                            .span = number_of(arguments, "--span"),
                            .halflife = number_of(arguments, "--halflife"),
                            .adjust = !arguments.contains("--no-adjust"),
                            .min_count = integer_of(arguments, "--min-count").value_or(1)};
  run_job(arguments, {ops::bind_op(options), {"IN"}});
}

}  // namespace

Command ewma_command() {
  return {
      .name = "ewma",
      .summary = "Take the exponentially weighted mean along an axis, as pandas' ewm",
      .parameters = with_job_parameters({
          {"IN", "A .npy file"},
          {"--axis", "The axis to run along (default: -1, the last)", "A"},
          {"--alpha", "One of three ways to give the rate: weights fade by 1 - X per step", "X"},
          {"--span", "The second: alpha is 2 / (X + 1)", "X"},
          {"--halflife", "The third: weights halve in X steps", "X"},
          {"--no-adjust", "Use y[t] = (1 - alpha) y[t-1] + alpha x[t], not the weights' sum"},
          {"--min-count", "Give NaN until this many values have come (default: 1)", "N"},
      }),
      .examples = {"prices.npy --span 20 --axis 0 -o trend.npy",
                   "loss.npy --alpha 0.1 --no-adjust"},
      .run = run_ewma,
  };
}

}  // namespace smemkit::cli
