#pragma once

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

/// A shape that broadcasts to `shape`.
Dims shrunk(Random& random, const Dims& shape);

/// Now and then makes an input the output too, if it can be.
void maybe_in_place(Random& random, Case& test_case, int input);

/// Puts NaNs among floats: scattered, from none to nearly all, and in stretches of any length.
void punch_gaps(Random& random, Operand& in);

}  // namespace smemkit::test
