#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "operators/log_sum_exp.hpp"
#include "operators/product.hpp"
#include "operators/skip_nan.hpp"

// Forms of any operator and its states that a compiler can vectorise.
namespace smemkit::cpu {

/// False for the operators that call a function or branch at each element. Vector loops for them
/// would only cost build time.
template <class Op>
inline constexpr bool kVectorises = !std::is_base_of_v<operators::LogSumExp<double>, Op> &&
                                    !std::is_base_of_v<operators::ScaledProduct, Op>;

template <class State>
using StateWords = std::conditional_t<std::is_class_v<State>, std::array<double, sizeof(State) / 8>,
                                      std::array<State, 1>>;

/// States that lie member by member.
template <class State, int64_t kCount>
class SplitStates {
 public:
  [[gnu::always_inline]] State operator[](int64_t index) const {
    Words state;
    for (std::size_t word = 0; word < state.size(); ++word) state[word] = words_[word][index];
    return std::bit_cast<State>(state);
  }

  [[gnu::always_inline]] void set(int64_t index, State value) {
    const auto state = std::bit_cast<Words>(value);
    for (std::size_t word = 0; word < state.size(); ++word) words_[word][index] = state[word];
  }

 private:
  using Words = StateWords<State>;

  alignas(32) typename Words::value_type words_[std::tuple_size_v<Words>][kCount];
};

/// `SkipNan<Op>` that always skips, and without a branch.
template <class Op>
struct WithoutNan : Op {
  using typename Op::Element;
  using typename Op::State;

  template <class... Index>
  [[nodiscard]] SMEMKIT_INLINE State lift(Element value, Index... index) const {
    return unless_nan(value, Op::lift(value, index...), Op::identity());
  }
  template <class... Index>
  [[nodiscard]] SMEMKIT_INLINE State append(State state, Element value, Index... index) const {
    return unless_nan(
        value, operators::append(static_cast<const Op&>(*this), state, value, index...), state);
  }

 private:
  SMEMKIT_INLINE static State unless_nan(Element value, State usual, State otherwise) {
    auto words = std::bit_cast<StateWords<State>>(usual);
    const auto others = std::bit_cast<StateWords<State>>(otherwise);
    for (std::size_t word = 0; word < words.size(); ++word) {
      const auto other = others[word];
      const auto own = words[word];
      words[word] = operators::is_nan(value) ? other : own;
    }
    return std::bit_cast<State>(words);
  }
};

/// Calls `visitor` with `op`, in which skipping NaN is no longer a setting but a type. A test of
/// the setting would keep a loop from being vectorised.
template <class Op, class Visitor>
void visit_settled(const operators::SkipNan<Op>& op, Visitor visitor) {
  if constexpr (std::is_floating_point_v<typename Op::Element>) {
    if (op.skips) return visitor(WithoutNan<Op>{op});
  }
  visitor(static_cast<const Op&>(op));
}

template <class Op, class Visitor>
void visit_settled(const Op& op, Visitor visitor) {
  visitor(op);
}

}  // namespace smemkit::cpu
