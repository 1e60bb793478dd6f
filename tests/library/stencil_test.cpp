#include "support/backend_test.hpp"
#include "support/op_case.hpp"
#include "support/random.hpp"
#include "support/settings.hpp"

// Stencils beyond the reach of the random cases.
namespace smemkit::test {
namespace {

using enum DType;

SMEMKIT_SUITE_ON_BOTH_BACKENDS(Stencil);

constexpr Mode kModes[] = {Mode::kReflect, Mode::kMirror, Mode::kNearest, Mode::kWrap,
                           Mode::kConstant};

Operand integers(Random& random, const ArraySpec& spec, int64_t terms) {
  return {spec, small_integers(random, spec, terms)};
}

TEST_P(Stencil, TakesWeightsLargerThanSharedMemory) {
  const std::pair<Dims, Dims> shapes[] = {
      {{70}, {70'001}}, {{9, 11}, {200, 301}}, {{3, 4, 5}, {40, 41, 42}}, {{2, 2}, {1024, 1024}}};
  Random random(0);
  for (const auto& [shape, weights_shape] : shapes) {
    for (const bool on_host : {true, false}) {
      Operand weights = integers(random, {kFloat32, weights_shape}, 8 * count_of(weights_shape));
      weights.on_host = on_host;
      Case call = stencil_case(integers(random, {kFloat32, shape}, 1), weights,
                               {.mode = kModes[random.between(0, 4)], .cval = 2});
      call.exact = true;
      expect_none(faults_of(call, device()));
    }
  }
}

TEST_P(Stencil, TakesWeightsOfEveryRealTypeFromEitherSide) {
  Random random(0);
  const Operand in = integers(random, {kFloat32, {37, 41}}, 1);
  for (int dtype = 0; dtype <= static_cast<int>(kFloat64); ++dtype) {
    for (const bool on_host : {true, false}) {
      const Operand weights{
          {static_cast<DType>(dtype), {2, 3}}, {1, 0, 1, 1, 1, 0}, {.strides = {-1, 4}}, on_host};
      expect_none(faults_of(stencil_case(in, weights), device()));
    }
  }
}

// Diffusion would smooth a mistake away. A stencil that moves the array keeps every one, exactly.
TEST_P(Stencil, ManyStepsMoveAnArrayWithoutLoss) {
  const int side = scale() == Scale::kLarge ? 403 : 131;
  const Dims shapes[] = {{side * 50}, {side / 2, side}, {side / 8, side / 8, side / 3}};
  Random random(0);
  for (const Dims& shape : shapes) {
    for (const Mode mode : kModes) {
      const ArraySpec spec{random.float_dtype(), shape};
      Operand weights{.spec = {kFloat64, {}}, .on_host = true};
      for (int axis = 0; axis < shape.size(); ++axis) weights.spec.shape.push_back(3);
      const int64_t count = count_of(weights.spec.shape);
      weights.values.assign(count, 0);
      weights.values[count / 2 + random.one_of<int64_t>({-1, 1, -count / 3, count / 3})] = -1;
      const int64_t steps = mode == Mode::kWrap ? 97 : random.between(11, 16);
      Case call = stencil_case({spec, any_values(random, spec)}, weights,
                               {.steps = steps, .mode = mode, .cval = 0.5});
      call.exact = true;
      expect_none(faults_of(call, device()));
    }
  }
}

TEST_P(Stencil, ManyStepsOfDiffusionMatchOneAtATime) {
  const Operand five_point{.spec = {kFloat64, {3, 3}},
                           .values = {0, 0.125, 0, 0.25, 0.25, 0.125, 0, 0.25, 0},
                           .on_host = true};
  Random random(0);
  for (const Mode mode : kModes) {
    const ArraySpec spec{mode == Mode::kMirror ? kFloat64 : kFloat32, {75, 140}};
    const StencilOptions options{.steps = random.between(48, 96), .mode = mode, .cval = 1};
    expect_none(
        faults_of(stencil_case({spec, any_values(random, spec)}, five_point, options), device()));
  }
}

}  // namespace
}  // namespace smemkit::test
