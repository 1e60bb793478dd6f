#pragma once

#include <cstdint>
#include <cstring>

#include "operators/real.hpp"

namespace smemkit::operators {

/// Of integers, modulo 2^64.
struct WrappingProduct {
  using Element = uint64_t;
  using State = uint64_t;

  SMEMKIT_INLINE static State identity() { return 1; }
  SMEMKIT_INLINE static State lift(uint64_t value) { return value; }
  SMEMKIT_INLINE static State combine(State a, State b) { return a * b; }
  SMEMKIT_INLINE static uint64_t finish(State all) { return all; }
};

/// Of elements that float32 holds. The exponent is kept apart, so no grouping of the factors
/// overflows or underflows. It multiplies in float64: in float32, a tree of products near 1 rounds
/// down more often than up, by a percent in all over millions of factors.
struct NarrowProduct {
  using Element = float;
  /// Stands for `value` x 2^`exponent`. A finite `value` is 0, or from 1 to 2 in size.
  struct State {
    double value;
    int64_t exponent;
  };

  SMEMKIT_INLINE static State identity() { return {1, 0}; }
  SMEMKIT_INLINE static State lift(float value) { return normalised(value, 0); }
  SMEMKIT_INLINE static State combine(State a, State b) {
    return normalised(a.value * b.value, a.exponent + b.exponent);
  }
  SMEMKIT_INLINE static State append(State state, float factor) {
    return normalised(state.value * factor, state.exponent);
  }
  SMEMKIT_INLINE static float finish(State all) {
    constexpr int64_t kFar = 512;  // Past either end of float32.
    const int64_t below = all.exponent < kFar ? all.exponent : kFar;
    return static_cast<float>(all.value *
                              power_of_two(below > -kFar ? static_cast<int>(below) : -kFar));
  }

 private:
  SMEMKIT_INLINE static double power_of_two(int exponent) {
    const uint64_t bits = static_cast<uint64_t>(exponent + 1023) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
  }

  /// No product of a state and an element is subnormal, or within a factor 2^512 of overflow. The
  /// exponent of a zero, an infinity or a NaN means nothing.
  SMEMKIT_INLINE static State normalised(double value, int64_t exponent) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const int own = static_cast<int>((bits >> 52 & 0x3ff) ^ 0x200) -
                    0x1ff;  // The field less its bias, modulo 1024.
    return {value * power_of_two(-own), exponent + own};
  }
};

/// Of float64, with the exponent kept apart in the same way.
struct ScaledProduct {
  using Element = double;
  /// Stands for `value` x kScale^`power`. A finite `value` is 0, or within a factor kScale of 1.
  struct State {
    double value;
    int64_t power;
  };

  SMEMKIT_INLINE static State identity() { return {1, 0}; }
  SMEMKIT_INLINE static State lift(double value) { return rescaled(rescaled({value, 0})); }
  SMEMKIT_INLINE static State combine(State a, State b) {
    return rescaled({a.value * b.value, a.power + b.power});
  }
  SMEMKIT_INLINE static State append(State state, double factor) {
    const double product = state.value * factor;
    const double size = std::fabs(product);
    if (size >= 1 / kScale && size <= kScale) return {product, state.power};
    if (state.value == 0 || !is_finite(state.value)) return {product, 0};
    return append_rescaling(state, factor);
  }
  SMEMKIT_INLINE static double finish(State all) {
    if (all.power == 0) return all.value;
    return all.power < -3 ? all.value * 0 : unscaled(all);
  }

 private:
  static constexpr double kScale = 0x1p500;

  // These two are seldom needed, and a call keeps them out of the loops.
  [[gnu::noinline]] SMEMKIT_HOST_DEVICE static State append_rescaling(State state, double factor) {
    return combine(state, lift(factor));
  }
  [[gnu::noinline]] SMEMKIT_HOST_DEVICE static double unscaled(State all) {
    if (all.power > 3) return all.value * kInfinity<double>;
    // Only the last factor can round.
    const double scale = all.power < 0 ? 1 / kScale : kScale;
    const int64_t factors = all.power < 0 ? -all.power : all.power;
    return all.value * (factors > 2 ? scale : 1) * (factors > 1 ? scale * scale : scale);
  }

  SMEMKIT_INLINE static State rescaled(State state) {
    const double size = std::fabs(state.value);
    if (size == 0 || !is_finite(size)) return {state.value, 0};
    if (size > kScale) return {state.value / kScale, state.power + 1};
    if (size < 1 / kScale) return {state.value * kScale, state.power - 1};
    return state;
  }
};

}  // namespace smemkit::operators
