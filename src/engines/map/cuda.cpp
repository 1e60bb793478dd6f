#include <algorithm>

#include "engines/map/elementwise.hpp"
#include "engines/map/problem.hpp"
#include "engines/permute/problem.hpp"

namespace smemkit {
namespace {

/// Whether `in` is a large array that lies across `out`, so that reading it in `out`'s order
/// would use one element of each sector.
bool lies_across(const View& in, const View& out) {
  constexpr int64_t kLarge = 1 << 16;
  const Axes axes = simplified(axes_of({&out, &in}), 0);
  return in.size() >= kLarge && axes.back().strides[1] != 0 &&
         std::ranges::any_of(axes.begin(), axes.end() - 1, [&](const Axis& axis) {
           return axis.strides[1] == 1 && axes.back().strides[1] >= 8;
         });
}

}  // namespace

void add_cuda(const AddProblem& problem, Stream stream) {
  const View& out = problem.out;
  const View* a = &problem.a;
  const View* b = &problem.b;
  if (a->data() != out.data() && b->data() != out.data()) {
    if (lies_across(*b, out)) std::swap(a, b);
    if (lies_across(*a, out)) {
      transpose_cuda({*a, out}, stream);
      a = &out;
    }
  }
  add_elements(out.mutable_data(), a->data(), b->data(), out.dtype(), axes_of({&out, a, b}),
               stream);
}

}  // namespace smemkit
