#pragma once

#include <cstdint>
#include <vector>

#include "engines/common/window.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

// The cascade engine loads a tile with its halo once, and runs one filter after another on it.
namespace smemkit::cascade {

enum class Statistic {
  kWeightedSum,
  kMean,
  kRaisedMin,  ///< Of each element plus its weight. A weight that is NaN marks a hole.
  kRaisedMax,
  kMin,
  kMax,
  kRank,
  kMedian,  ///< Of the elements that are not NaN. Past its ends the array has none.
};

/// What a window's elements give.
struct Rule {
  Statistic statistic = Statistic::kWeightedSum;
  int64_t rank = 0;
  /// A rank or a median of fewer values than this is NaN.
  int64_t least_count = 1;
};

/// A valid call on non-empty views. Only sums, means and medians may change the type.
struct Problem {
  View in;
  View out;
  Window window;
  Rule rule;
  /// Each axis is filtered in turn, by its boundary's precedence.
  bool is_separable = false;
  /// If separable, one vector for each axis of the array, and otherwise one in the window's
  /// row-major order. A zero marks a hole, and no weights mean a whole box.
  std::vector<std::vector<double>> weights{};
  int64_t steps = 1;
};

void run_on_cpu(const Problem& problem, Stream stream);
void run_on_gpu(const Problem& problem, Stream stream);

}  // namespace smemkit::cascade
