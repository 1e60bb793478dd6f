// Two ways to make an instruction from its meaning for one lane. `lanewise` compiles a vector loop
// for each type, and suits common instructions; `per_lane` calls one function that reads the type
// and modifiers at run time, and costs no compile time.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "check/sim/decode/decoder.hpp"
#include "check/sim/vectorized.hpp"
#include "check/sim/warp.hpp"

namespace smemkit::sim::isa {

template <class T>
inline constexpr uint32_t kBits = 8 * sizeof(T);

template <class T>
constexpr Type type_of() {
  constexpr int kSizeIndex = std::countr_zero(sizeof(T));
  if (std::same_as<T, bool>) return Type::kPred;
  if (std::floating_point<T>) return sizeof(T) == 4 ? Type::kF32 : Type::kF64;
  return static_cast<Type>(static_cast<int>(std::is_signed_v<T> ? Type::kS8 : Type::kU8) +
                           kSizeIndex);
}

template <class T>
T get_lane(const Row* rows, uint32_t lane) {
  if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(rows[0][lane] | uint64_t{rows[1][lane]} << 32);
  } else if constexpr (std::floating_point<T>) {
    return std::bit_cast<T>(rows[0][lane]);
  } else {
    return static_cast<T>(rows[0][lane]);
  }
}

template <class T>
void put_lane(Row* rows, uint32_t lane, T value) {
  if constexpr (sizeof(T) == 8) {
    rows[0][lane] = std::bit_cast<uint64_t>(value);
    rows[1][lane] = std::bit_cast<uint64_t>(value) >> 32;
  } else if constexpr (std::floating_point<T>) {
    rows[0][lane] = std::bit_cast<uint32_t>(value);
  } else if constexpr (std::same_as<T, bool>) {
    rows[0][lane] = value ? ~0U : 0U;
  } else {
    rows[0][lane] = static_cast<uint32_t>(value);
  }
}

// Makes the instruction from operands that are, in order, the result and the inputs.
Instruction& define_with(Decoder& decoder, Handler handler, Type result,
                         std::initializer_list<Type> inputs);

// Every lane is computed, so `Lane` must be harmless on any bits.
template <auto Lane>
struct Lanewise;

template <class Result, class... Inputs, Result (*Lane)(Inputs...)>
struct Lanewise<Lane> {
  static Handler handler() { return vectorized<&run>(); }
  static Instruction& define(Decoder& decoder) {
    return define_with(decoder, handler(), type_of<Result>(), {type_of<Inputs>()...});
  }

 private:
  static void run(Warp& warp, const Instruction& instruction, LaneMask lanes) {
    std::array<Row, (sizeof(Result) + 3) / 4> results;
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      const Row* const inputs[] = {warp.rows(instruction.operands[1 + kIndex])...};
      for (uint32_t lane = 0; lane < kWarpSize; ++lane)
        put_lane(results.data(), lane, Lane(get_lane<Inputs>(inputs[kIndex], lane)...));
    }(std::index_sequence_for<Inputs...>());
    Row* const output = warp.rows(instruction.output());
    for (size_t word = 0; word < results.size(); ++word) blend(output[word], results[word], lanes);
  }
};

// The PTX types for which an operation is instantiated with T.
template <class T, Type... kTypes>
struct As {
  using Value = T;
  static constexpr bool accepts(Type type) { return ((type == kTypes) || ...); }
};
using U16 = As<uint16_t, Type::kU16, Type::kB16>;
using U32 = As<uint32_t, Type::kU32, Type::kB32>;
using U64 = As<uint64_t, Type::kU64, Type::kB64>;
using S16 = As<int16_t, Type::kS16>;
using S32 = As<int32_t, Type::kS32>;
using S64 = As<int64_t, Type::kS64>;
using F32 = As<float, Type::kF32>;
using F64 = As<double, Type::kF64>;
// For operations that ignore the sign.
using B16 = As<uint16_t, Type::kB16, Type::kU16, Type::kS16>;
using B32 = As<uint32_t, Type::kB32, Type::kU32, Type::kS32>;
using B64 = As<uint64_t, Type::kB64, Type::kU64, Type::kS64>;

// Defines the instruction as `Op::lane<T>`, with T chosen by its type modifier.
template <class Op, class... Choices>
void lanewise(Decoder& decoder) {
  const Type type = decoder.type();
  Instruction* instruction = nullptr;
  ((Choices::accepts(type) &&
    (instruction = &Lanewise<&Op::template lane<typename Choices::Value>>::define(decoder))) ||
   ...);
  if (instruction == nullptr) Decoder::refuse();
  instruction->mode.type = type;
  if constexpr (requires { Op::kAlgebra; }) instruction->algebra = Op::kAlgebra;
  if constexpr (requires { Op::kDataflow; }) instruction->dataflow = Op::kDataflow;
}

template <auto Lane>
Instruction& emit_lanewise(Decoder& decoder, const Operand& output,
                           const std::vector<Operand>& inputs, Dataflow dataflow = Dataflow::kMix) {
  return decoder.emit(Lanewise<Lane>::handler(), {output}, inputs, dataflow);
}

// Calls the instruction's lane function, with its arguments zero-extended.
void run_per_lane(Warp& warp, const Instruction& instruction, LaneMask lanes);
Instruction& emit_per_lane(Decoder& decoder, LaneFunction function, const Mode& mode,
                           const Operand& output, const std::vector<Operand>& inputs);
Instruction& define_per_lane(Decoder& decoder, LaneFunction function, const Mode& mode, Type result,
                             const std::vector<Type>& inputs);
// Operands 1 onward, which must be all that are left.
std::vector<Operand> all_inputs(Decoder& decoder, std::span<const Type> types);

// A comparison is the set of outcomes for which it holds.
enum Outcome : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

// Holds any value of any PTX integer type.
__extension__ using Wide = __int128;

inline Wide integer_value(Type type, uint64_t bits) {
  const uint32_t unused = 64 - 8 * ptx::size_bytes(type);
  if (ptx::is_signed(type)) return static_cast<int64_t>(bits << unused) >> unused;
  return bits << unused >> unused;
}

// The nearest value of an integer type.
inline Wide clamp_to(Type type, Wide value) {
  const Wide span = Wide{1} << 8 * ptx::size_bytes(type);
  const Wide lowest = ptx::is_signed(type) ? -span / 2 : 0;
  return value < lowest ? lowest : value >= lowest + span ? lowest + span - 1 : value;
}

}  // namespace smemkit::sim::isa
