#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <variant>

#include "operators/counted.hpp"
#include "operators/extreme.hpp"
#include "operators/mean.hpp"
#include "operators/moments.hpp"
#include "operators/scaled_sum.hpp"
#include "operators/window.hpp"
#include "smemkit/rolling.hpp"

// The operators that slide. Each distinct type here is a kernel on each backend.
namespace smemkit::operators {

struct RollingChoice {
  RollingOp op;
  int64_t min_count;
  int64_t ddof;
};

struct ScaledSumChoice {
  double divisor;
};

using WindowChoice = std::variant<RollingChoice, ScaledSumChoice>;

/// The sum, the mean or the count, which share a state and so a kernel.
template <class T>
struct Tally : Mean<T> {
  [[nodiscard]] SMEMKIT_INLINE T finish(typename Mean<T>::State all) const {
    const T divisor = divides ? all.count : 1;
    return divide(counts ? all.count : all.sum, divisor, quick_inverse(divisor));
  }

  bool divides;
  bool counts;
};

/// Calls `visitor` with the chosen operator, which works in the float type `T`.
template <class T, class Visitor>
void visit_window_operator(const WindowChoice& choice, Visitor visitor) {
  if (const auto* sum = std::get_if<ScaledSumChoice>(&choice))
    return visitor(ScaledSum<T>{static_cast<T>(sum->divisor)});

  const RollingChoice& rolling = std::get<RollingChoice>(choice);
  const auto visit = [&]<class Op>(const Op& op, int64_t needed_count) {
    visitor(Rolling<Op>{op, static_cast<T>(std::max(rolling.min_count, needed_count))});
  };
  switch (rolling.op) {
    case RollingOp::kSum:
    case RollingOp::kMean:
    case RollingOp::kCount:
      return visit(Tally<T>{{}, rolling.op == RollingOp::kMean, rolling.op == RollingOp::kCount},
                   0);
    case RollingOp::kMin:
    case RollingOp::kMax:
      return visit(Counted<Extreme<T>>{{dtype_of<T>(), rolling.op == RollingOp::kMax}}, 1);
    case RollingOp::kVar:
    case RollingOp::kStd:
      return visit(Moments<T>{static_cast<T>(rolling.ddof), kNan<T>, rolling.op == RollingOp::kStd},
                   1);
    case RollingOp::kMedian:
      throw std::logic_error("a median has no state that a slide could combine");
  }
}

}  // namespace smemkit::operators
