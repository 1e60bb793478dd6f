#include "support/random_operands.hpp"

#include <algorithm>

namespace smemkit::test {

Operand operand(Random& random, DType dtype, const Dims& shape) {
  return {.spec = {dtype, shape}, .layout = random.input_layout(shape)};
}

Operand any_operand(Random& random, DType dtype, const Dims& shape) {
  Operand result = operand(random, dtype, shape);
  result.values = any_values(random, result.spec);
  maybe_add_specials(random, dtype, result.values);
  return result;
}

Dims some_axes(Random& random, int rank, int count) {
  const Dims order = random.permutation(rank);
  Dims axes;
  for (int entry = 0; entry < count; ++entry) {
    axes.push_back(order[entry] - (random.chance(0.3) ? rank : 0));
  }
  return axes;
}

int64_t extent_along(const Dims& shape, int64_t axis) {
  return axis < 0 ? shape.end()[axis] : shape.begin()[axis];
}

int64_t window_for(Random& random, int64_t size) {
  const double kind = random.fraction();
  if (kind < 0.35) return random.between(1, 9);
  if (kind < 0.6) return random.extent_near(random.between(10, 300));
  if (kind < 0.85) return random.extent_near(random.between(size / 16, size));
  if (kind < 0.95) return std::max<int64_t>(size * random.between(1, 5) + random.between(-3, 3), 1);
  return random.one_of({int64_t{1} << 40, random.up_to(int64_t{1} << 40)});
}

Dims shrunk(Random& random, const Dims& shape) {
  Dims smaller;
  const int64_t first = random.chance(0.6) ? 0 : random.between(0, shape.size());
  for (const int64_t extent : std::span(shape.begin() + first, shape.end())) {
    smaller.push_back(random.chance(0.35) ? 1 : extent);
  }
  return smaller;
}

void maybe_in_place(Random& random, Case& test_case, int input) {
  Operand& target = test_case.inputs[input];
  if (target.spec != test_case.result || is_broadcast(target.spec.shape, target.layout)) return;
  if (!random.chance(0.25)) return;
  test_case.in_place = input;
  target.layout.guard_bytes = Layout{}.guard_bytes;
}

void punch_gaps(Random& random, Operand& in) {
  if (in.values.empty() || !facts_of(in.spec.dtype).is_float()) return;
  const double share = random.one_of({0.0, 0.01, 0.01, 0.3, 0.97});
  for (Real& value : in.values) value = random.chance(share) ? kNan : value;
  const int64_t size = std::ssize(in.values);
  for (int left = random.one_of({0, 0, 1, 3}); left > 0; --left) {
    const int64_t first = random.chance(0.3) ? 0 : random.between(0, size - 1);
    const int64_t most = size - first;
    std::fill_n(in.values.begin() + first,
                random.chance(0.5) ? random.up_to(most) : random.between(1, most), kNan);
  }
}

}  // namespace smemkit::test
