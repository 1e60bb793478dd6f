#include "smemkit/matmul.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"

namespace smemkit::cli {
namespace {

constexpr Choice kPrecisionChoice{"--precision", Precision::kFull};

void run_matmul(const Arguments& arguments) {
  const MatmulOptions options{.precision = kPrecisionChoice.value_in(arguments)};
  run_job(arguments, {ops::bind_op(options), {"A", "B"}});
}

}  // namespace

Command matmul_command() {
  return {
      .name = "matmul",
      .summary = "Multiply matrices or batches of them, as numpy.matmul",
      .parameters = with_job_parameters({
          {"A", "A .npy file of floats, of shape (..., m, k) or (k,)"},
          {"B", "A .npy file of A's type, of shape (..., k, n) or (k,)"},
          kPrecisionChoice.parameter("How float32 is multiplied, where the device has a choice"),
      }),
      .examples = {"a.npy b.npy -o product.npy", "a.npy b.npy --dtype bfloat16"},
      .run = run_matmul,
  };
}

}  // namespace smemkit::cli
