// Floating-point instructions. The common forms have vector loops, which give the same bits as
// float_arithmetic does for all forms.
#include <cmath>
#include <limits>

#include "check/sim/isa/float_arithmetic.hpp"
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

Instruction& define_operation(Decoder& decoder, FloatOperation operation, size_t inputs) {
  Mode mode{.type = decoder.type(),
            .rounding = Rounding{decoder.accept_any({"rn", "rz", "rm", "rp"}).value_or(0)},
            .variant = static_cast<uint8_t>(operation),
            .flush_subnormals = decoder.accept("ftz"),
            .saturate = decoder.accept("sat"),
            .relu = decoder.accept("relu"),
            .propagate_nan = decoder.accept("NaN"),
            .xor_sign = decoder.accept("xorsign") && decoder.accept("abs")};
  Instruction& instruction =
      define_per_lane(decoder, float_arithmetic, mode, mode.type, std::vector(inputs, mode.type));
  if (ptx::is_packed(mode.type)) instruction.dataflow = Dataflow::kHalves;
  return instruction;
}

template <FloatOperation kOperation, size_t kInputs>
void define(Decoder& decoder) {
  Instruction& instruction = define_operation(decoder, kOperation, kInputs);
  instruction.run = host_handler<kOperation, kInputs>(instruction.mode);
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
