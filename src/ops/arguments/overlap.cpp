#include "ops/arguments/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <vector>

namespace smemkit {
namespace {

__extension__ using Wide = __int128;

/// Asks whether `sum(stride x count)` can hit a target, with each count in a range of its own.
class StrideEquation {
 public:
  void add_term(int64_t stride, int64_t first_count, int64_t last_count) {
    if (stride == 0) return;
    least_sum_ += Wide{stride} * (stride > 0 ? first_count : last_count);
    if (last_count > first_count) counts_[std::abs(stride)] += Wide{last_count} - first_count;
  }

  bool may_reach(Wide target) {
    Wide reach = 0;
    int64_t divisor = 0;
    for (const auto& [stride, count] : counts_) {
      terms_.push_back({stride, count, reach, divisor = std::gcd(divisor, stride)});
      reach += stride * count;
    }
    return search(static_cast<int>(terms_.size()) - 1, target - least_sum_);
  }

 private:
  struct Term {
    int64_t stride;
    Wide most_count;
    Wide smaller_reach;  // The most that all smaller strides add up to.
    int64_t divisor;     // Of this stride and all smaller ones.
  };

  bool search(int index, Wide target) {
    if (index < 0) return target == 0;
    const Term& term = terms_[index];
    if (target < 0 || target % term.divisor != 0) return false;
    for (Wide count = std::min(term.most_count, target / term.stride);
         count >= 0 && target - count * term.stride <= term.smaller_reach; --count) {
      if (--steps_left_ < 0 || search(index - 1, target - count * term.stride)) return true;
    }
    return false;
  }

  std::map<int64_t, Wide> counts_;
  std::vector<Term> terms_;
  Wide least_sum_ = 0;
  int steps_left_ = 1 << 20;
};

Wide address_of(const View& view) { return reinterpret_cast<uintptr_t>(view.data()); }

struct ByteRange {
  Wide begin;
  Wide end;
};

ByteRange bounds_of(const View& view) {
  const Wide element_bytes = size_of(view.dtype());
  ByteRange range{address_of(view), address_of(view) + element_bytes};
  for (int axis = 0; axis < view.rank(); ++axis) {
    const Wide reach = element_bytes * view.strides()[axis] * (view.shape()[axis] - 1);
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

void add_bytes_of(StrideEquation& equation, const View& view, int64_t sign) {
  const auto element_bytes = static_cast<int64_t>(size_of(view.dtype()));
  equation.add_term(sign, 0, element_bytes - 1);
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape()[axis] == 1) continue;
    equation.add_term(sign * view.strides()[axis] * element_bytes, 0, view.shape()[axis] - 1);
  }
}

}  // namespace

bool share_memory(const View& a, const View& b) {
  if (a.size() == 0 || b.size() == 0 || a.device() != b.device()) return false;
  const ByteRange a_bounds = bounds_of(a);
  const ByteRange b_bounds = bounds_of(b);
  if (a_bounds.end <= b_bounds.begin || b_bounds.end <= a_bounds.begin) return false;
  StrideEquation equation;
  add_bytes_of(equation, a, 1);
  add_bytes_of(equation, b, -1);
  return equation.may_reach(address_of(b) - address_of(a));
}

bool overlaps_itself(const View& view) {
  if (view.is_contiguous()) return false;
  // Of two elements with one address, the indices first differ on some axis.
  for (int first = 0; first < view.rank(); ++first) {
    if (view.shape()[first] == 1) continue;
    StrideEquation equation;
    for (int axis = first; axis < view.rank(); ++axis) {
      const int64_t last = view.shape()[axis] - 1;
      if (last > 0) equation.add_term(view.strides()[axis], axis == first ? 1 : -last, last);
    }
    if (equation.may_reach(0)) return true;
  }
  return false;
}

}  // namespace smemkit
