#pragma once

#include <cstdint>
#include <numbers>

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
        log2_decay_(static_cast<T>(std::log1p(-alpha) / std::numbers::ln2)),
        remembers_(alpha < 1),
        min_count_(min_count > 1 ? static_cast<uint32_t>(min_count) : 1) {}

  [[nodiscard]] SMEMKIT_INLINE T alpha() const { return alpha_; }

  [[nodiscard]] SMEMKIT_INLINE T decay() const { return decay_; }
  /// Never 0, so that an infinity stays.
  [[nodiscard]] SMEMKIT_INLINE T decay_over(T steps) const {
    if (sizeof(T) == 8 && steps <= 2) return steps == 1 ? decay_ : positive(decay_ * decay_);
    return positive(quick_exp2(steps * log2_decay_));
  }
  SMEMKIT_INLINE static T positive(T weight) {
    return weight > kLeastWeight ? weight : kLeastWeight;
  }
  /// A sum of earlier values, or 0 if the rate leaves nothing of them.
  [[nodiscard]] SMEMKIT_INLINE T remembered(T sum) const { return remembers_ ? sum : 0; }

  /// Counts stop at the one that is needed.
  [[nodiscard]] SMEMKIT_INLINE uint32_t counted(uint32_t a, uint32_t b) const {
    return a + b < min_count_ ? a + b : min_count_;
  }
  [[nodiscard]] SMEMKIT_INLINE T reported(T mean, uint32_t count) const {
    return count == min_count_ ? mean : kNan<T>;
  }

 private:
  static constexpr T kLeastWeight = std::numeric_limits<T>::denorm_min();

  T alpha_;
  T decay_;
  T log2_decay_;
  bool remembers_;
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
    return {settings.remembered(a.sum) * decay + b.sum, a.weight * decay + b.weight, a.span + steps,
            b.gap, settings.counted(a.count, b.count)};
  }
  [[nodiscard]] SMEMKIT_INLINE State append(State state, T value) const {
    const State longer = combine(state, {value, 1, 1, 0, 1});
    ++state.gap;
    return is_nan(value) ? state : longer;
  }
  [[nodiscard]] SMEMKIT_INLINE T finish(State all) const {
    return settings.reported(quick_quotient(all.sum, all.weight), all.count);
  }

  EwmaSettings<T> settings;
};

/// `adjust=False`: the first value starts the mean, and each later one takes a share of it, which
/// is alpha unless a gap precedes the value.
template <class T>
class RecursiveEwma {
 public:
  using Element = T;
  /// The two weights add up to 1, and each is precise while it is small.
  struct State {
    T first, first_weight;       // an infinite first value counts among the others
    T of_others, others_weight;  // their part of the mean
    T lead, gap;                 // the positions up to and with the first value, and after the last
    CountBeside<T> count;
  };

  explicit RecursiveEwma(const EwmaSettings<T>& settings)
      : settings_(settings), after_lone_gap_(shares_after(2)) {}

  SMEMKIT_INLINE static State identity() { return {0, 1, 0, 0, 0, 0, 0}; }
  SMEMKIT_INLINE static State lift(T value) {
    if (is_nan(value)) return {0, 1, 0, 0, 0, 1, 0};
    return is_finite(value) ? State{value, 1, 0, 0, 1, 0, 1} : State{0, 1, value, 0, 1, 0, 1};
  }
  [[nodiscard]] SMEMKIT_INLINE State combine(State a, State b) const {
    if (b.count == 0) return after_gap(a, b.gap);
    if (a.count == 0) return after_lead(b, a.gap);
    const Shares shares = shares_after(a.gap + b.lead);
    const T first_weight = precise_first_weight(b);
    const T added = shares.fresh * first_weight;
    State both = faded(a, settings_.positive(shares.old * first_weight),
                       b.first * added + b.of_others, added + b.others_weight, b.count);
    both.first_weight = precise_first_weight(both);
    both.gap = b.gap;
    return both;
  }
  [[nodiscard]] SMEMKIT_INLINE State append(State state, T value) const {
    // Lone gaps take no branch, since some lane of a warp meets one at most steps.
    Shares shares = state.gap == 0 ? Shares{settings_.alpha(), settings_.decay()} : after_lone_gap_;
    if ((state.gap > 1 || state.count == 0) && !is_nan(value)) {
      if (state.count == 0) return after_lead(lift(value), state.gap);
      shares = shares_after(state.gap + 1);
    }
    State longer = faded(state, shares.old, shares.fresh * value, shares.fresh, 1);
    longer.gap = 0;
    return is_nan(value) ? after_gap(state, 1) : longer;
  }
  [[nodiscard]] SMEMKIT_INLINE T finish(State all) const {
    return settings_.reported(all.first * all.first_weight + all.of_others, all.count);
  }

 private:
  /// The shares of a new value and of the old mean.
  struct Shares {
    T fresh, old;
  };

  [[nodiscard]] SMEMKIT_INLINE Shares shares_after(T steps) const {
    const T decay = settings_.decay_over(steps);
    const T scale = quick_inverse(decay + settings_.alpha());
    return {settings_.alpha() * scale, decay * scale};
  }

  /// Weighs `state`'s values by `kept`, and adds `count` others.
  [[nodiscard]] SMEMKIT_INLINE State faded(State state, T kept, T added, T added_weight,
                                           uint32_t count) const {
    state.first_weight *= kept;
    if (sizeof(T) == 8 && state.first_weight < kVanished<T>) state.first_weight = 0;
    state.of_others = settings_.remembered(state.of_others) * kept + added;
    state.others_weight = state.others_weight * kept + added_weight;
    state.count = settings_.counted(state.count, count);
    return state;
  }

  SMEMKIT_INLINE static T precise_first_weight(State state) {
    return state.others_weight < T{0.5} ? 1 - state.others_weight : state.first_weight;
  }
  SMEMKIT_INLINE static State after_gap(State state, T gap) {
    state.gap += gap;
    return state;
  }
  SMEMKIT_INLINE static State after_lead(State state, T lead) {
    state.lead += lead;
    return state;
  }

  EwmaSettings<T> settings_;
  Shares after_lone_gap_;
};

}  // namespace smemkit::operators
