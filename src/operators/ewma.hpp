#pragma once

#include <cstdint>

#include "operators/real.hpp"

// pandas' exponentially weighted means. A NaN is a gap: older weights go on fading through it, and
// the mean keeps its last value. States hold distances, never long products of the decay, whose
// rounding would change a slow rate.
namespace smemkit::operators {

/// What both means are set by.
template <class T>
class EwmaSettings {
 public:
  EwmaSettings(double alpha, int64_t min_count)
      : alpha_(static_cast<T>(alpha)),
        decay_(static_cast<T>(1 - alpha)),
        log_decay_(static_cast<T>(std::log1p(-alpha))),
        min_count_(min_count > 1 ? static_cast<uint32_t>(min_count) : 1) {}

  [[nodiscard]] SMEMKIT_INLINE T alpha() const { return alpha_; }
  [[nodiscard]] SMEMKIT_INLINE T log_decay() const { return log_decay_; }
  [[nodiscard]] SMEMKIT_INLINE T decay_over(T steps) const {
    return steps == 1 ? decay_ : quick_exp(steps * log_decay_);
  }
  /// `value` x `weight`. A weight that only rounding made zero keeps an infinity.
  [[nodiscard]] SMEMKIT_INLINE T weighted(T value, T weight) const {
    if (is_finite(value)) return value * weight;
    return decay_ > 0 ? value : 0;
  }

  /// Counts stop at the one that is needed.
  [[nodiscard]] SMEMKIT_INLINE uint32_t counted(uint32_t a, uint32_t b) const {
    return a + b < min_count_ ? a + b : min_count_;
  }
  [[nodiscard]] SMEMKIT_INLINE T reported(T mean, uint32_t count) const {
    return count == min_count_ ? mean : kNan<T>;
  }

 private:
  T alpha_;
  T decay_;
  T log_decay_;
  uint32_t min_count_;
};

/// A count that pads no state of `T`s.
template <class T>
using CountBeside = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

/// `adjust=True`: the values' weighted sum over the sum of their weights.
template <class T>
struct AdjustedEwma {
  using Element = T;
  struct State {
    T sum, weight;  // as they stand at the last value
    T span, gap;    // the positions up to and with the last value, and those after it
    CountBeside<T> count;
  };

  SMEMKIT_INLINE static State identity() { return {0, 0, 0, 0, 0}; }
  SMEMKIT_INLINE static State lift(T value) {
    return is_nan(value) ? State{0, 0, 0, 1, 0} : State{value, 1, 1, 0, 1};
  }
  [[nodiscard]] SMEMKIT_INLINE State combine(State a, State b) const {
    if (b.count == 0) return {a.sum, a.weight, a.span, a.gap + b.gap, a.count};
    const T steps = a.gap + b.span;
    const T decay = settings.decay_over(steps);
    return {settings.weighted(a.sum, decay) + b.sum, a.weight * decay + b.weight, a.span + steps,
            b.gap, settings.counted(a.count, b.count)};
  }
  [[nodiscard]] SMEMKIT_INLINE State append(State state, T value) const {
    if (is_nan(value)) return {state.sum, state.weight, state.span, state.gap + 1, state.count};
    return combine(state, {value, 1, 1, 0, 1});
  }
  [[nodiscard]] SMEMKIT_INLINE T finish(State all) const {
    return settings.reported(quick_quotient(all.sum, all.weight), all.count);
  }

  EwmaSettings<T> settings;
};

/// `adjust=False`: the first value starts the mean, and each later one takes a share of it, which
/// is alpha unless a gap precedes the value.
template <class T>
struct RecursiveEwma {
  using Element = T;
  struct State {
    T of_first, of_others;  // the parts of the mean
    T log_first_weight;
    T lead, gap;  // the positions up to and with the first value, and those after the last
    CountBeside<T> count;
  };

  SMEMKIT_INLINE static State identity() { return {0, 0, 0, 0, 0, 0}; }
  SMEMKIT_INLINE static State lift(T value) {
    return is_nan(value) ? State{0, 0, 0, 0, 1, 0} : State{value, 0, 0, 1, 0, 1};
  }
  [[nodiscard]] SMEMKIT_INLINE State combine(State a, State b) const {
    if (b.count == 0) return after_gap(a, b.gap);
    return joined(a, b, quick_exp(b.log_first_weight));
  }
  [[nodiscard]] SMEMKIT_INLINE State append(State state, T value) const {
    return is_nan(value) ? after_gap(state, 1) : joined(state, {value, 0, 0, 1, 0, 1}, 1);
  }
  [[nodiscard]] SMEMKIT_INLINE T finish(State all) const {
    return settings.reported(all.of_first + all.of_others, all.count);
  }

  EwmaSettings<T> settings;

 private:
  /// The shares of a new value and of the old mean.
  struct Shares {
    T fresh, old, log_old;
  };

  [[nodiscard]] SMEMKIT_INLINE Shares shares_after(T steps) const {
    if (steps == 1) return {settings.alpha(), settings.decay_over(1), settings.log_decay()};
    const T decay = settings.decay_over(steps);
    const T fresh = quick_quotient(settings.alpha(), decay + settings.alpha());
    const T old = quick_quotient(decay, decay + settings.alpha());
    return {fresh, old, -std::log1p(quick_quotient(settings.alpha(), decay))};
  }

  SMEMKIT_INLINE static State after_gap(State state, T gap) {
    state.gap += gap;
    return state;
  }

  /// For a `b` with a value, whose first has `first_weight` in its mean.
  [[nodiscard]] SMEMKIT_INLINE State joined(State a, State b, T first_weight) const {
    const T steps = a.gap + b.lead;
    if (a.count == 0) return {b.of_first, b.of_others, b.log_first_weight, steps, b.gap, b.count};
    const Shares shares = shares_after(steps);
    const T kept = shares.old * first_weight;
    const T of_first = settings.weighted(a.of_first, kept);
    return {std::fabs(of_first) < kVanished<T> ? T{0} : of_first,
            settings.weighted(a.of_others, kept) + (shares.fresh * b.of_first + b.of_others),
            a.log_first_weight + (shares.log_old + b.log_first_weight),
            a.lead,
            b.gap,
            settings.counted(a.count, b.count)};
  }
};

}  // namespace smemkit::operators
