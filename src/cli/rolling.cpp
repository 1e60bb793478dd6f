#include "smemkit/rolling.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"

namespace smemkit::cli {
namespace {

constexpr Choice kRollingOpChoice{"--op", RollingOp::kMean};

void run_rolling(const Arguments& arguments) {
  const RollingOptions options{.window = integer_of(arguments, "--window").value_or(0),
                               .op = kRollingOpChoice.value_in(arguments),
                               .axis = integer_of(arguments, "--axis").value_or(-1),
                               .min_count = integer_of(arguments, "--min-count"),
                               .center = arguments.contains("--center"),
                               .ddof = integer_of(arguments, "--ddof").value_or(1)};
  run_job(arguments, {ops::bind_op(options), {"IN"}});
}

}  // namespace

Command rolling_command() {
  return {
      .name = "rolling",
      .summary = "Take a statistic of a trailing window, skipping NaN, as pandas' rolling",
      .parameters = with_job_parameters({
          {"IN", "A .npy file"},
          {.name = "--window", .help = "The window's length", .value_name = "N", .required = true},
          kRollingOpChoice.parameter("The statistic"),
          {"--axis", "The axis that the window runs along (default: -1, the last)", "A"},
          {"--min-count", "Give NaN for fewer values than this (default: the window)", "N"},
          {"--center", "Centre the window on its element"},
          {"--ddof", "For var and std: divide by the count less this (default: 1)", "N"},
      }),
      .examples = {"prices.npy --window 7 -o weekly.npy",
                   "returns.npy --window 20 --op std --axis 0 --min-count 15 -o volatility.npy"},
      .run = run_rolling,
  };
}

}  // namespace smemkit::cli
