#include "smemkit/scan.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"

namespace smemkit::cli {
namespace {

Choice scan_op_choice() { return {"--op", {"sum", "prod", "min", "max"}}; }

void run_scan(const Arguments& arguments) {
  const ScanOptions options{.axis = integer_of(arguments, "--axis", -1),
                            .op = scan_op_choice().value_in<ScanOp>(arguments),
                            .exclusive = arguments.contains("--exclusive")};
  run_job(arguments, {.op = options, .inputs = {{"IN"}}});
}

}  // namespace

Command scan_command() {
  return {
      .name = "scan",
      .summary = "Accumulate along an axis, as numpy.cumsum and its kin",
      .parameters = with_job_parameters({
          {"IN", "A .npy file"},
          {"--axis", "The axis to accumulate along (default: -1, the last)", "A"},
          scan_op_choice().parameter("What to accumulate"),
          {"--exclusive", "Leave each element out of its own result"},
      }),
      .examples = {"counts.npy --exclusive -o offsets.npy", "prices.npy --op max --axis 0"},
      .run = run_scan,
  };
}

}  // namespace smemkit::cli
