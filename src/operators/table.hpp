#pragma once

#include <cstddef>
#include <stdexcept>

#include "operators/affine.hpp"
#include "operators/choice.hpp"
#include "operators/counted.hpp"
#include "operators/ewma.hpp"
#include "operators/extreme.hpp"
#include "operators/extreme_index.hpp"
#include "operators/log_sum_exp.hpp"
#include "operators/mean.hpp"
#include "operators/moments.hpp"
#include "operators/product.hpp"
#include "operators/skip_nan.hpp"
#include "operators/sum.hpp"
#include "operators/working_type.hpp"

// Turns a Choice into an operator, and calls `visitor` with it. Each distinct type here is a kernel
// on each backend.
namespace smemkit::operators {

/// The operators that both scan and fold.
template <Backend kBackend, class Visitor>
void visit_common_operator(const Choice& choice, Visitor visitor) {
  const auto visit = [&](const auto& op) { visitor(skip_nan(op, choice.skips_nan)); };
  const bool is_integer = !is_floating(choice.out);
  switch (choice.kind) {
    case Kind::kSum:
      if (is_integer) return visit(Sum<uint64_t>{});
      return with_float<kBackend>(choice.in, choice.out, [&]<class T>(T) { visit(Sum<T>{}); });
    case Kind::kProduct:
      if (is_integer) return visit(WrappingProduct{});
      return with_float<kBackend>(choice.in, choice.out, [&]<class T>(T) {
        visit(std::conditional_t < sizeof(T) == 4, NarrowProduct, ScaledProduct > {});
      });
    case Kind::kMin:
    case Kind::kMax:
      return with_ordered<kBackend>(choice.in, choice.out, [&]<class T>(T) {
        visit(Extreme<T>(choice.out, choice.kind == Kind::kMax));
      });
    case Kind::kLogSumExp:
      return with_float<kBackend>(choice.in, choice.out,
                                  [&]<class T>(T) { visit(LogSumExp<T>{}); });
    default:
      throw std::logic_error("this engine has no row for the operator");
  }
}

template <Backend kBackend, class Visitor>
void visit_scan_operator(const Choice& choice, Visitor visitor) {
  const auto in_floats = [&](auto row) { with_float<kBackend>(choice.in, choice.out, row); };
  switch (choice.kind) {
    case Kind::kAffine:
      return in_floats([&]<class T>(T) { visitor(Affine<T>{}); });
    case Kind::kAdjustedEwma:
      return in_floats(
          [&]<class T>(T) { visitor(AdjustedEwma<T>{{choice.alpha, choice.min_count}}); });
    case Kind::kRecursiveEwma:
      return in_floats(
          [&]<class T>(T) { visitor(RecursiveEwma<T>({choice.alpha, choice.min_count})); });
    default:
      return visit_common_operator<kBackend>(choice, visitor);
  }
}

/// A fold takes elements in the order in which they lie, so these operators commute.
template <Backend kBackend, class Visitor>
void visit_fold_operator(const Choice& choice, Visitor visitor) {
  const auto visit = [&](const auto& op) { visitor(skip_nan(op, choice.skips_nan)); };
  const auto in_floats = [&](auto row) { with_float<kBackend>(choice.in, choice.out, row); };
  switch (choice.kind) {
    case Kind::kMin:
    case Kind::kMax:
      if (!choice.skips_nan || !is_floating(choice.in)) break;
      return in_floats([&]<class T>(T) {
        visit(at_least(Counted<Extreme<T>>{{choice.out, choice.kind == Kind::kMax}}, 1));
      });
    case Kind::kMean:
      return in_floats([&]<class T>(T) { visit(Mean<T>{}); });
    case Kind::kVariance:
    case Kind::kDeviation:
      return in_floats([&]<class T>(T) {
        visit(Moments<T>{static_cast<T>(choice.ddof), choice.skips_nan ? kNan<T> : 0,
                         choice.kind == Kind::kDeviation});
      });
    case Kind::kMinIndex:
    case Kind::kMaxIndex:
      return with_ordered<kBackend>(choice.in, choice.in, [&]<class T>(T) {
        visit(ExtremeIndex<T>(choice.in, choice.kind == Kind::kMaxIndex));
      });
    default:
      break;
  }
  visit_common_operator<kBackend>(choice, visitor);
}

}  // namespace smemkit::operators
