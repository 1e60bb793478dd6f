#pragma once

#include <cmath>

#include "support/op_case.hpp"

// For tests whose inputs and results are written out.
namespace smemkit::test {

inline Operand line(DType dtype, const Values& values) {
  return {{dtype, {values.size()}}, values};
}

inline Operand filled(const ArraySpec& spec, Real value) {
  return {spec, Values(count_of(spec.shape), value)};
}

/// The case with `values` in place of the reference's results, each within `roundings` of its size.
inline Case giving(Case test_case, const Values& values, double roundings = 0) {
  Expected expected{values};
  for (const Real value : values) {
    expected.errors.push_back(roundings * accumulator_roundoff(test_case.result.dtype) *
                              std::abs(value));
  }
  test_case.expect = [=](const std::vector<Dense>&) { return expected; };
  return test_case;
}

}  // namespace smemkit::test
