#include "engines/fold/cpu_extremes.hpp"

#include <algorithm>

#include "engines/fold/cpu_loops.hpp"

namespace smemkit::cpu {
namespace {

constexpr int64_t kSearchedBytes = 2048;

/// Finds the best block by its extreme alone, which is much cheaper than to track positions, and
/// searches only that block.
template <class Op, class T = typename Op::Element>
int64_t find_extreme_with(const Op& op, const T* elements, int64_t count) {
  constexpr int64_t kBlock = kSearchedBytes / sizeof(T);
  const auto same = [](T a, T b) {
    return a == b || (operators::is_nan(a) && operators::is_nan(b));
  };
  T best = op.identity();
  int64_t best_block = 0;
  for (int64_t block = 0; block < count; block += kBlock) {
    const T before = best;
    fold_plane<T>(op, {{elements + block, 1, 0}, std::min(kBlock, count - block), 1}, &best);
    if (!same(best, before)) best_block = block;
  }
  const T winner = op.finish(best);
  return std::find_if(elements + best_block, elements + count,
                      [&](T element) { return same(element, winner); }) -
         elements;
}

}  // namespace

int64_t find_extreme(const operators::Choice& choice, const void* elements, int64_t count) {
  int64_t position = 0;
  visit_narrow_extreme(choice, [&]<class Op>(const Op& op) {
    position = find_extreme_with(op, static_cast<const typename Op::Element*>(elements), count);
  });
  return position;
}

}  // namespace smemkit::cpu
