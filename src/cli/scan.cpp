#include "smemkit/scan.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"

namespace smemkit::cli {
namespace {

constexpr Choice kScanOpChoice{"--op", ScanOp::kSum};

void run_scan(const Arguments& arguments) {
  const ScanOptions options{.axis = integer_of(arguments, "--axis").value_or(-1),
                            .op = kScanOpChoice.value_in(arguments),
                            .exclusive = arguments.contains("--exclusive"),
                            .reverse = arguments.contains("--reverse"),
                            .skip_nan = arguments.contains("--skip-nan"),
                            .dtype = type_of(arguments, "--result-dtype")};
  run_job(arguments, {ops::bind_op(options), {"IN"}});
}

}  // namespace

Command scan_command() {
  return {
      .name = "scan",
      .summary = "Accumulate along an axis, as numpy.cumsum and its kin",
      .parameters = with_job_parameters({
          {"IN", "A .npy file"},
          {"--axis", "The axis to accumulate along (default: -1, the last)", "A"},
          kScanOpChoice.parameter("What to accumulate"),
          {"--exclusive", "Leave each element out of its own result"},
          {"--reverse", "Run from the end of each line to its start"},
          {"--skip-nan", "Count a NaN as the op's identity, as numpy.nancumsum does"},
          {"--result-dtype", "The result's type (default: NumPy's)", "TYPE"},
      }),
      .examples = {"counts.npy --exclusive -o offsets.npy",
                   "prices.npy --op max --axis 0 --skip-nan"},
      .run = run_scan,
  };
}

}  // namespace smemkit::cli
