#include "smemkit/reduce.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"

namespace smemkit::cli {
namespace {

constexpr Choice kReduceOpChoice{"--op", ReduceOp::kSum};

void run_reduce(const Arguments& arguments) {
  const ReduceOptions options{.axes = integers_of(arguments, "--axis"),
                              .op = kReduceOpChoice.value_in(arguments),
                              .keepdims = arguments.contains("--keepdims"),
                              .skip_nan = arguments.contains("--skip-nan"),
                              .ddof = integer_of(arguments, "--ddof").value_or(0),
                              .dtype = type_of(arguments, "--result-dtype")};
  run_job(arguments, {ops::bind_op(options), {"IN"}});
}

}  // namespace

Command reduce_command() {
  return {
      .name = "reduce",
      .summary = "Combine elements over axes, as numpy.sum and its kin",
      .parameters = with_job_parameters({
          {"IN", "A .npy file"},
          {"--axis", "The axes to reduce (default: all)", "A[,B]"},
          kReduceOpChoice.parameter("How to combine elements"),
          {"--keepdims", "Keep the reduced axes, with extent 1"},
          {"--skip-nan", "Leave NaN out, as numpy.nansum and its kin do"},
          {"--ddof", "For var and std: divide by the count less this (default: 0)", "N"},
          {"--result-dtype", "The result's type (default: NumPy's)", "TYPE"},
      }),
      .examples = {"signal.npy", "image.npy --op mean --axis 0,1 --keepdims -o mean.npy",
                   "returns.npy --op std --axis 0 --ddof 1 --skip-nan"},
      .run = run_reduce,
  };
}

}  // namespace smemkit::cli
