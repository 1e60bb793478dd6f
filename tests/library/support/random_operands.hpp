#pragma once

#include <algorithm>

#include "support/op_case.hpp"
#include "support/random.hpp"

// The parts that random calls of any op are drawn from.
namespace smemkit::test {

/// In any layout, and without values.
Operand operand(Random& random, DType dtype, const Dims& shape);

/// With `any_values`, and now and then a NaN or an infinity.
Operand any_operand(Random& random, DType dtype, const Dims& shape);

/// `count` distinct axes in any order, some counted from the end.
Dims some_axes(Random& random, int rank, int count);

int64_t extent_along(const Dims& shape, int64_t axis);

/// A window along an axis of `size`: short, long, or longer than the axis.
int64_t window_for(Random& random, int64_t size);

/// For windows of these lengths: none, one for all, or one for each.
Dims some_origins(Random& random, const Dims& lengths);

/// A mode and a constant for all of a filter's axes, or for each.
template <class Options>
void draw_boundaries(Random& random, int axes, Options& options) {
  const int count = random.chance(0.5) ? 1 : axes;
  for (int entry = 0; entry < count; ++entry) {
    options.modes.push_back(static_cast<Mode>(std::min<int64_t>(random.between(0, 5), 4)));
    options.cvals.push_back(random.one_of({0.0, 1.0, 3.0, 0.75}));
  }
}

/// Any type that a filter's `dtype` may name.
DType result_dtype(Random& random);
/// One whose sums float64 holds exactly.
DType narrow_integer_dtype(Random& random);

/// Makes the values positive, and small enough for sums of them to fit a half.
void make_modest(Operand& in);

/// A shape that broadcasts to `shape`.
Dims shrunk(Random& random, const Dims& shape);

/// Now and then makes an input the output too, if it can be.
void maybe_in_place(Random& random, Case& test_case, int input);

/// Puts NaNs among floats: scattered, from none to nearly all, and in stretches of any length.
void punch_gaps(Random& random, Operand& in);

}  // namespace smemkit::test
