#include "smemkit/add.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"

namespace smemkit::cli {
namespace {

void run_add(const Arguments& arguments) {
  run_job(arguments, {ops::bind_op(ops::AddOptions{}), {"A", "B"}});
}

}  // namespace

Command add_command() {
  return {
      .name = "add",
      .summary = "Add two arrays with broadcasting, as numpy.add",
      .parameters = with_job_parameters({{"A", "A .npy file"}, {"B", "A .npy file of A's type"}}),
      .examples = {"a.npy b.npy -o sum.npy", "counts.npy bias.npy --dtype float32"},
      .run = run_add,
  };
}

}  // namespace smemkit::cli
