#include "smemkit/rank_filter.hpp"

#include <stdexcept>

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/small_array.hpp"
#include "cli/window_options.hpp"

namespace smemkit::cli {
namespace {

constexpr Choice kRankOpChoice{"--op", RankOp::kMedian};

/// The values in the file that `option` names, if it is given. Its shape is the window's `size`.
std::vector<double> pattern_in(const Arguments& arguments, std::string_view option, Dims& size) {
  const auto path = arguments.find(option);
  if (path == arguments.end()) return {};
  SmallArray pattern = read_small_array(path->second, kMaxRank);
  if (!size.empty() && size != pattern.shape) {
    throw_bad_value(option, path->second,
                    fmt::format("an array of the window's shape, {}, not {}", to_string(size),
                                to_string(pattern.shape)));
  }
  size = pattern.shape;
  return std::move(pattern.values);
}

void run_rank_filter(const Arguments& arguments) {
  if (arguments.contains("--op") && arguments.contains("--rank"))
    throw std::invalid_argument("--op and --rank are both given; expected one of them");
  auto options =
      with_window_options(RankFilterOptions{.size = integers_of(arguments, "--size"),
                                            .op = kRankOpChoice.value_in(arguments),
                                            .rank = integer_of(arguments, "--rank"),
                                            .steps = integer_of(arguments, "--steps").value_or(1)},
                          arguments);
  for (const double value : pattern_in(arguments, "--footprint", options.size))
    options.footprint.push_back(value != 0 ? 1 : 0);
  options.heights = pattern_in(arguments, "--heights", options.size);
  if (options.size.empty())
    throw std::invalid_argument("the window is missing; expected --size, --footprint or --heights");
  run_job(arguments, {ops::bind_op(options), {"IN"}});
}

}  // namespace

Command rank_filter_command() {
  return {
      .name = "rank-filter",
      .summary = "Take a window's median, min, max or any rank, as scipy.ndimage.rank_filter",
      .parameters = with_job_parameters(with_window_parameters(
          {
              {"IN", "A .npy file"},
              {"--size", "The window's length: one per axis, or one for them all", "N[,M]"},
              {"--footprint", "Or a .npy file of the window, with 0 for elements to leave out",
               "FILE"},
              kRankOpChoice.parameter("The element to take"),
              {"--rank", "Or its rank: 0 is the least, and -1 the greatest", "N"},
              {"--heights", "For min and max: a .npy file of what to add to the window first",
               "FILE"},
              {"--steps", "How many times to filter (default: 1)", "N"},
              kOriginParameter,
          },
          "all for one --size, and else the last ones")),
      .examples = {"noisy.npy --size 3 -o clean.npy",
                   "photo.npy --size 5 --axis 0,1 --rank 6 -o darker.npy",
                   "mask.npy --footprint disk.npy --op max --steps 3 -o grown.npy"},
      .run = run_rank_filter,
  };
}

}  // namespace smemkit::cli
