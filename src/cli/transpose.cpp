#include "smemkit/transpose.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"

namespace smemkit::cli {
namespace {

void run_transpose(const Arguments& arguments) {
  const TransposeOptions options{.axes = integers_of(arguments, "--axes")};
  run_job(arguments, {ops::bind_op(options), {"IN"}});
}

}  // namespace

Command transpose_command() {
  return {
      .name = "transpose",
      .summary = "Reorder an array's axes, as numpy.transpose",
      .parameters = with_job_parameters({
          {"IN", "A .npy file"},
          {"--axes", "The input's axes in their new order (default: reversed)", "A,B,..."},
      }),
      .examples = {"matrix.npy -o transposed.npy", "nchw.npy --axes 0,2,3,1 -o nhwc.npy"},
      .run = run_transpose,
  };
}

}  // namespace smemkit::cli
