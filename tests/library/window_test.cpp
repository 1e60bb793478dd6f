#include "support/backend_test.hpp"
#include "support/op_case.hpp"
#include "support/random.hpp"

// Seeded windows of kinds that the random cases seldom reach.
namespace smemkit::test {
namespace {

SMEMKIT_SUITE_ON_BOTH_BACKENDS(Windows);

Mode any_mode(Random& random) { return static_cast<Mode>(random.between(0, 4)); }

int64_t any_origin(Random& random, int64_t window) {
  return random.between(-(window / 2), (window - 1) / 2);
}

Operand any_array(Random& random, const Dims& shape) {
  Operand array{{random.real_dtype(), shape}};
  array.values = any_values(random, array.spec);
  maybe_add_specials(random, array.spec.dtype, array.values);
  return array;
}

TEST_P(Windows, OfThousandsAlongALine) {
  for (int number = 0; number < 40; ++number) {
    Random random(number);
    const int64_t tile = random.one_of({1152, 2176});
    const int64_t window = tile * random.between(1, 7) + random.one_of({0, 1, 2, 700});
    const Operand in = any_array(random, {random.between(1, 2), random.between(2000, 14000)});
    const MovingAverageOptions options{
        {window}, {}, {any_origin(random, window)}, any_mode(random), 0.5};
    expect_none(faults_of(moving_average_case(in, options), device()));
  }
}

TEST_P(Windows, OfHundredsDownColumns) {
  for (int number = 0; number < 30; ++number) {
    Random random(number);
    const int64_t window = 16 * (1 + random.up_to(40)) + random.one_of({0, 1, 2, 9});
    const Operand in = any_array(
        random, {random.between(1, 2), window + random.between(0, 300), random.between(64, 140)});
    const MovingAverageOptions options{
        {window}, {1}, {any_origin(random, window)}, any_mode(random), 0.5};
    expect_none(faults_of(moving_average_case(in, options), device()));
  }
}

TEST_P(Windows, AlongShortAxesOfLargeArrays) {
  for (int number = 0; number < 24; ++number) {
    Random random(number);
    const int64_t cols = random.between(2, 9);
    const int64_t rows = random.between(2, 40);
    const Operand in = any_array(random, {120'000 / (rows * cols), rows, cols});
    const Dims window{random.between(1, 2), random.between(1, 7), random.between(2, 4)};
    Dims origin;
    for (const int64_t length : window) origin.push_back(any_origin(random, length));
    const Mode mode = any_mode(random);
    const ArraySpec spec{DType::kFloat32, window};
    const Operand weights{spec, any_values(random, spec), {}, /*on_host=*/true};
    expect_none(faults_of(
        number % 3 == 0 ? moving_average_case(in, {window, {}, origin, mode, 0.5})
                        : stencil_case(in, weights, {.origin = origin, .mode = mode, .cval = 0.5}),
        device()));
  }
}

}  // namespace
}  // namespace smemkit::test
