#include "support/random_operands.hpp"

#include <algorithm>
#include <cmath>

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

Dims some_origins(Random& random, const Dims& lengths) {
  if (random.chance(0.6)) return {};
  const auto origin_within = [&](int64_t length) {
    const int64_t least = -(length / 2);
    const int64_t most = (length - 1) / 2;
    return random.one_of({least, most, random.between(least, most)});
  };
  if (random.chance(0.2)) return {origin_within(std::ranges::min(lengths))};
  Dims origins;
  for (const int64_t length : lengths) origins.push_back(origin_within(length));
  return origins;
}

DType result_dtype(Random& random) {
  const DType dtype = random.real_dtype();
  return dtype == DType::kBool ? DType::kUInt8 : dtype;
}

DType narrow_integer_dtype(Random& random) {
  using enum DType;
  return random.one_of({kBool, kUInt8, kUInt8, kInt8, kUInt16, kUInt16, kInt16, kInt32, kUInt32});
}

void make_modest(Operand& in) {
  for (Real& value : in.values)
    value = std::isfinite(value) ? std::fmod(std::abs(value), 100) : value;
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
