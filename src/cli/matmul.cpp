#include "smemkit/matmul.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"

namespace smemkit::cli {
namespace {

Choice precision_choice() { return {"--precision", {"full", "split", "tf32"}}; }

void run_matmul(const Arguments& arguments) {
  const MatmulOptions options{.precision = precision_choice().value_in<Precision>(arguments)};
  run_job(arguments, {.op = options, .inputs = {{"A"}, {"B"}}});
}

}  // namespace

Command matmul_command() {
  return {
      .name = "matmul",
      .summary = "Multiply matrices or batches of them, as numpy.matmul",
      .parameters = with_job_parameters({
          {"A", "A .npy file of floats, of shape (..., m, k) or (k,)"},
          {"B", "A .npy file of A's type, of shape (..., k, n) or (k,)"},
          precision_choice().parameter("How float32 is multiplied, where the device has a choice"),
      }),
      .examples = {"a.npy b.npy -o product.npy", "a.npy b.npy --dtype bfloat16"},
      .run = run_matmul,
  };
}

}  // namespace smemkit::cli
