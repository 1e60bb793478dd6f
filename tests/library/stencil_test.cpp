#include <cmath>

#include "support/backend_test.hpp"
#include "support/filter_cases.hpp"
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

// The shapes reach each kernel that is given weights in float32.
TEST_P(Stencil, AWeightTooSmallForFloat32StillSeesAnInfinity) {
  struct Call {
    Dims shape;
    Dims window;
    int64_t steps = 1;
  };
  const Call calls[] = {
      {{20, 30}, {3}},          {{30001, 6}, {8}},           {{32, 128}, {3, 3}},
      {{9, 8, 136}, {3, 3, 3}}, {{37, 23, 251}, {3, 3, 3}},  {{50, 264}, {11, 11}},
      {{20, 360}, {3, 3}, 2},   {{6, 20, 120}, {3, 3, 3}, 2}};
  Random random(0);
  for (const auto& [shape, window, steps] : calls) {
    Operand in = integers(random, {kFloat32, shape}, 1);
    in.values[in.values.size() / 2 + 3] = INFINITY;
    Operand weights{.spec = {kFloat64, window}, .on_host = true};
    weights.values.assign(count_of(window), 1e-60);
    weights.values[weights.values.size() / 2] = 1;
    expect_none(faults_of(stencil_case(in, weights, {.steps = steps}), device()));
    weights.on_host = false;
    expect_none(faults_of(stencil_case(in, weights, {.steps = steps}), device()));
  }
  Operand channels = integers(random, {kFloat32, {20, 3}}, 1);
  channels.values[30] = INFINITY;
  expect_none(
      faults_of(separable_case(channels, {.weights = {{1e-60, 1, 1e-60}}, .axes = {1}}), device()));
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
