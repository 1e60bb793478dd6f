#pragma once

#include "engines/fold/cpu_fold.hpp"
#include "operators/choice.hpp"
#include "operators/extreme.hpp"

// An extreme is exact in any type that holds the elements, and in their own width a vector compares
// up to eight times as many as in the working type.
namespace smemkit::cpu {

/// The least float that is not NaN, or the greatest; NaN if there is none.
template <class T>
struct ExtremeNumber : operators::Extreme<T> {
  using operators::Extreme<T>::Extreme;

  static T identity() { return operators::kNan<T>; }
  static T combine(T a, T b) {
    const T lesser = b < a ? b : a;
    return operators::is_nan(a) ? b : lesser;
  }
};

/// Calls `visitor` with an operator for the least or greatest of the elements that `choice` names,
/// in their own width; halves are floats.
template <class Visitor>
void visit_narrow_extreme(const operators::Choice& choice, Visitor visitor) {
  using operators::Kind;
  const bool greatest = choice.kind == Kind::kMax || choice.kind == Kind::kMaxIndex;
  const auto visit = [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      if (choice.skips_nan) return visitor(ExtremeNumber<T>(choice.in, greatest));
    }
    visitor(operators::Extreme<T>(choice.in, greatest));
  };
  const std::size_t bytes = size_of(choice.in);
  if (is_floating(choice.in)) return bytes == 8 ? visit(double{}) : visit(float{});
  if (bytes <= 2) return bytes == 1 ? visit(int8_t{}) : visit(int16_t{});
  bytes == 4 ? visit(int32_t{}) : visit(int64_t{});
}

/// The position of the first of `count` contiguous elements that no other beats for `choice`, an
/// index's operator. They are not halves.
int64_t find_extreme(const operators::Choice& choice, const void* elements, int64_t count);

}  // namespace smemkit::cpu
