// Floating-point instructions. The common forms have vector loops, which give the same bits as
// float_arithmetic does for all forms.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "check/sim/isa/float_arithmetic.hpp"
#include "check/sim/isa/float_format.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim::isa {
namespace {

using enum FloatOperation;

template <FloatOperation kOperation, class T>
T on_host(T a, T b = 0, T c = 0) {
  if constexpr (kOperation == kAdd) return a + b;
  if constexpr (kOperation == kSub) return a - b;
  if constexpr (kOperation == kMul) return a * b;
  if constexpr (kOperation == kFma) return std::fma(a, b, c);
  if constexpr (kOperation == kDiv) return a / b;
  if constexpr (kOperation == kRcp) return 1 / a;
  if constexpr (kOperation == kSqrt) return std::sqrt(a);
  if constexpr (kOperation == kNeg) return -a;
  if constexpr (kOperation == kAbs) return std::abs(a);
  if constexpr (kOperation == kMin || kOperation == kMax) {
    // Equal values differ at most in the sign of zero.
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    const auto x = std::bit_cast<Bits>(a), y = std::bit_cast<Bits>(b);
    const T tie = std::bit_cast<T>(kOperation == kMin ? x | y : x & y);
    const T other = (kOperation == kMin ? a < b : a > b) ? a : b;
    return std::isnan(a) ? a : a == b ? tie : other;
  }
}

// The host agrees with the GPU except about NaNs and, under `.ftz`, subnormals. Lanes that meet
// either are left to the general code.
template <FloatOperation kOperation, class T, size_t kInputs, bool kFlushes>
void run_on_host(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  std::array<const Row*, kInputs> inputs;
  for (size_t i = 0; i < kInputs; ++i) inputs[i] = warp.rows(instruction.operands[1 + i]);
  std::array<Row, sizeof(T) / 4> results;
  Row is_special;
  const auto is_tiny = [](T x) {
    return (std::abs(x) <= std::numeric_limits<T>::min()) & (x != 0);
  };
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const auto input = [&](size_t i) {
      return i < kInputs ? get_lane<T>(inputs[i % kInputs], lane) : 0;
    };
    const T a = input(0), b = input(1), c = input(2), result = on_host<kOperation>(a, b, c);
    bool special = std::isnan(result);
    if constexpr (kFlushes) special |= is_tiny(a) | is_tiny(b) | is_tiny(c) | is_tiny(result);
    put_lane(results.data(), lane, result);
    put_lane(&is_special, lane, special);
  }
  const LaneMask special = true_lanes(is_special) & lanes;
  Row* const output = warp.rows(instruction.output());
  for (size_t word = 0; word < results.size(); ++word)
    blend(output[word], results[word], lanes & ~special);
  if (special != 0) [[unlikely]]
    run_per_lane(warp, instruction, special);
}

template <FloatOperation kOperation, size_t kInputs>
Handler host_handler(const Mode& mode) {
  if constexpr (kOperation <= kMax) {
    if (mode.rounding != Rounding::kNearest || mode.saturate || mode.xor_sign) return run_per_lane;
    if (mode.type == Type::kF32)
      return mode.flush_subnormals ? vectorized<&run_on_host<kOperation, float, kInputs, true>>()
                                   : vectorized<&run_on_host<kOperation, float, kInputs, false>>();
    if (mode.type == Type::kF64 && !mode.flush_subnormals)
      return vectorized<&run_on_host<kOperation, double, kInputs, false>>();
  }
  return run_per_lane;
}

Mode accept_mode(Decoder& decoder, FloatOperation operation) {
  return {.type = decoder.type(),
          .rounding = Rounding{decoder.accept_any({"rn", "rz", "rm", "rp"}).value_or(0)},
          .variant = static_cast<uint8_t>(operation),
          .flush_subnormals = decoder.accept("ftz"),
          .saturate = decoder.accept("sat"),
          .relu = decoder.accept("relu"),
          .propagate_nan = decoder.accept("NaN"),
          .xor_sign = decoder.accept("xorsign") && decoder.accept("abs")};
}

uint64_t widen(const Mode& mode, const Arguments& x) {
  return to_bits(Type::kF32, to_double(mode.source_type, x[0]));
}

// In a form such as `add.f32.f16`, all inputs but the last are of the second type.
std::vector<Operand> read_inputs(Decoder& decoder, Type type, size_t count) {
  std::vector types(count, type);
  if (type == Type::kF32 && decoder.peek_type())
    std::fill_n(types.begin(), count - 1, decoder.type({Type::kF16, Type::kBf16}));
  std::vector<Operand> inputs = all_inputs(decoder, types);
  for (size_t i = 0; types[i] != type; ++i) {
    const Operand narrow = std::exchange(inputs[i], decoder.temporary());
    emit_per_lane(decoder, widen, {.source_type = types[i]}, inputs[i], {narrow});
  }
  return inputs;
}

void define_operation(Decoder& decoder, FloatOperation operation, size_t count,
                      Handler (*handler_for)(const Mode&)) {
  Mode mode = accept_mode(decoder, operation);
  const auto emit = [&](const Operand& output, const std::vector<Operand>& inputs) {
    Instruction& instruction = emit_per_lane(decoder, float_arithmetic, mode, output, inputs);
    instruction.run = handler_for(mode);
    if (ptx::is_packed(mode.type)) instruction.dataflow = Dataflow::kHalves;
    return output;
  };
  const bool takes_three = (operation == kMin || operation == kMax) && decoder.operand_count() == 4;
  const Operand output = decoder.output(0, mode.type);
  const std::vector<Operand> inputs = read_inputs(decoder, mode.type, takes_three ? 3 : count);
  if (takes_three) {
    emit(output, {emit(decoder.temporary(mode.type), {inputs[0], inputs[1]}), inputs[2]});
  } else if (mode.type == Type::kF32x2) {
    mode.type = Type::kF32;
    std::vector<Operand> results;
    for (const uint32_t word : {0, 1}) {
      std::vector<Operand> words = inputs;
      for (Operand& input : words) input = input.word(word);
      results.push_back(emit(decoder.temporary(), words));
    }
    emit_pack(decoder, std::array{output.word(0), output.word(1)}, results, Type::kU32);
  } else {
    emit(output, inputs);
  }
}

template <FloatOperation kOperation, size_t kInputs>
void define(Decoder& decoder) {
  define_operation(decoder, kOperation, kInputs, host_handler<kOperation, kInputs>);
}

void define_div(Decoder& decoder) {
  decoder.accept("approx") ? define<kFastDiv, 2>(decoder) : define<kDiv, 2>(decoder);
}

constexpr InstructionDef kInstructions[] = {
    {"add", define<kAdd, 2>},           {"sub", define<kSub, 2>},     {"mul", define<kMul, 2>},
    {"fma", define<kFma, 3>},           {"mad", define<kFma, 3>},     {"div", define_div},
    {"rcp", define<kRcp, 1>},           {"sqrt", define<kSqrt, 1>},   {"neg", define<kNeg, 1>},
    {"abs", define<kAbs, 1>},           {"min", define<kMin, 2>},     {"max", define<kMax, 2>},
    {"ex2", define<kEx2, 1>},           {"rsqrt", define<kRsqrt, 1>}, {"lg2", define<kLg2, 1>},
    {"sin", define<kSin, 1>},           {"cos", define<kCos, 1>},     {"tanh", define<kTanh, 1>},
    {"copysign", define<kCopySign, 2>},
};

}  // namespace

Family float_instructions() { return kInstructions; }

}  // namespace smemkit::sim::isa
