#include "smemkit/reduce.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"

namespace smemkit::cli {
namespace {

Choice reduce_op_choice() { return {"--op", {"sum", "prod", "min", "max", "mean"}}; }

void run_reduce(const Arguments& arguments) {
  const ReduceOptions options{.axes = integers_of(arguments, "--axis"),
                              .op = reduce_op_choice().value_in<ReduceOp>(arguments),
                              .keepdims = arguments.contains("--keepdims")};
  run_job(arguments, {.op = options, .inputs = {{"IN"}}});
}

}  // namespace

Command reduce_command() {
  return {
      .name = "reduce",
      .summary = "Combine elements over axes, as numpy.sum and its kin",
      .parameters = with_job_parameters({
          {"IN", "A .npy file"},
          {"--axis", "The axes to reduce (default: all)", "A[,B]"},
          reduce_op_choice().parameter("How to combine elements"),
          {"--keepdims", "Keep the reduced axes, with extent 1"},
      }),
      .examples = {"signal.npy", "image.npy --op mean --axis 0,1 --keepdims -o mean.npy"},
      .run = run_reduce,
  };
}

}  // namespace smemkit::cli
