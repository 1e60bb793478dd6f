#include "smemkit/recurrence.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"

namespace smemkit::cli {
namespace {

void run_recurrence(const Arguments& arguments) {
  const auto initial = arguments.find("--initial");
  const ops::RecurrenceArguments call{
      .a = parse_number(arguments.at("A")),
      .initial = initial == arguments.end() ? 0.0 : parse_number(initial->second),
      .axis = integer_of(arguments, "--axis").value_or(-1),
      .reverse = arguments.contains("--reverse")};
  Job job{ops::bind_op(call), {}};
  if (!call.a) job.inputs.emplace_back("A");
  job.inputs.emplace_back("B");
  if (!call.initial) job.inputs.emplace_back("--initial");
  run_job(arguments, job);
}

}  // namespace

Command recurrence_command() {
  return {
      .name = "recurrence",
      .summary = "Solve h[t] = A[t] * h[t-1] + B[t] along an axis",
      .parameters = with_job_parameters({
          {"A", "A number, or a .npy file that broadcasts against B"},
          {"B", "A .npy file"},
          {"--axis", "The axis to run along (default: -1, the last)", "A"},
          {"--initial", "What comes before each line: a number or a .npy file (default: 0)", "H"},
          {"--reverse", "Run from the end of each line, so from h[t+1]"},
      }),
      .examples = {"gates.npy inputs.npy --axis 1 -o states.npy",
                   "0.99 rewards.npy --reverse -o returns.npy", "1.05 deposits.npy --initial 1000"},
      .run = run_recurrence,
  };
}

}  // namespace smemkit::cli
