// Comparisons, and choices by their outcome.
#include <cmath>

#include "check/sim/isa/float_format.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim::isa {
namespace {

uint8_t accept_comparison(Decoder& decoder) {
  if (const auto index = decoder.accept_any({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan",
                                             "ltu", "equ", "leu", "gtu", "neu", "geu"}))
    return *index + 1;
  constexpr uint8_t kUnsigned[] = {kLess, kLess | kEqual, kGreater, kGreater | kEqual};
  return kUnsigned[decoder.expect_any({"lo", "ls", "hi", "hs"})];
}

template <class T>
void compare(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto wanted = [&](Outcome outcome) {
    return (instruction.mode.variant & outcome) != 0 ? ~0U : 0U;
  };
  const uint32_t less = wanted(kLess), equal = wanted(kEqual), greater = wanted(kGreater);
  const uint32_t otherwise = std::floating_point<T> ? wanted(kUnordered) : greater;
  const Row *const left = warp.rows(instruction.input(0)), *const right =
                                                               warp.rows(instruction.input(1));
  Row result;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const auto outcome = [&](auto a, auto b, uint32_t if_equal) {
      uint32_t holds = a > b ? greater : otherwise;
      holds = a == b ? if_equal : holds;
      return a < b ? less : holds;
    };
    // Integers are compared a word at a time, which needs no change of layout.
    using Word = std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>;
    if constexpr (std::floating_point<T>) {
      result[lane] = outcome(get_lane<T>(left, lane), get_lane<T>(right, lane), equal);
    } else if constexpr (sizeof(T) == 8) {
      result[lane] = outcome(Word(left[1][lane]), Word(right[1][lane]),
                             outcome(left[0][lane], right[0][lane], equal));
    } else {
      constexpr uint32_t kUnused = 32 - kBits<T>;
      result[lane] =
          outcome(Word(left[0][lane] << kUnused), Word(right[0][lane] << kUnused), equal);
    }
  }
  blend(warp.row(instruction.output()), result, lanes);
}

// The third argument is the position of the half to compare.
uint64_t compare_floats(const Mode& mode, const Arguments& x) {
  const auto value = [&](uint64_t bits) {
    bits >>= x[2];
    return to_double(mode.type, mode.flush_subnormals ? flush_subnormal(mode.type, bits) : bits);
  };
  const double a = value(x[0]), b = value(x[1]);
  const Outcome outcome = a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered;
  return (mode.variant & outcome) != 0 ? ~0U : 0;
}

template <class... Choices>
Handler vector_comparison(Type type) {
  Handler handler = nullptr;
  ((Choices::accepts(type) && (handler = vectorized<&compare<typename Choices::Value>>())) || ...);
  return handler;
}

void emit_comparison(Decoder& decoder, const Mode& mode, const Operand& result, const Operand& a,
                     const Operand& b, uint32_t half = 0) {
  const Handler handler = vector_comparison<U16, S16, U32, S32, U64, S64, F32, F64>(mode.type);
  if (handler != nullptr && !mode.flush_subnormals) {
    const Dataflow dataflow = ptx::is_float(mode.type) ? Dataflow::kMix : Dataflow::kCompare;
    decoder.emit(handler, {result}, {a, b}, dataflow).mode = mode;
  } else {
    Decoder::require(ptx::is_float(mode.type));
    emit_per_lane(decoder, compare_floats, mode, result, {a, b, decoder.constant(16 * half)});
  }
}

uint32_t both(uint32_t a, uint32_t b) { return a & b; }
uint32_t either(uint32_t a, uint32_t b) { return a | b; }
uint32_t one_of(uint32_t a, uint32_t b) { return a ^ b; }

// A second predicate is for the upper half of a packed type, and otherwise for the opposite
// outcome.
void emit_predicates(Decoder& decoder, std::span<const Operand> results) {
  Mode mode{.type = decoder.type(),
            .variant = accept_comparison(decoder),
            .flush_subnormals = decoder.accept("ftz")};
  const Operand a = decoder.input(1, mode.type), b = decoder.input(2, mode.type);
  const auto logic = decoder.accept_any({"and", "or", "xor"});
  Operand c;
  if (logic)
    emit_copy(decoder, c = decoder.temporary(), decoder.input(3, Type::kPred), Type::kPred);
  for (uint32_t i = 0; i < results.size(); ++i) {
    const bool is_packed = ptx::is_packed(mode.type);
    if (i == 1 && !is_packed) mode.variant = ~mode.variant;
    const Operand outcome = logic ? decoder.temporary() : results[i];
    emit_comparison(decoder, mode, outcome, a, b, is_packed ? i : 0);
    if (logic == 0) emit_lanewise<both>(decoder, results[i], {outcome, c}, Dataflow::kAnd);
    if (logic == 1) emit_lanewise<either>(decoder, results[i], {outcome, c}, Dataflow::kOr);
    if (logic == 2) emit_lanewise<one_of>(decoder, results[i], {outcome, c});
  }
}

template <uint32_t kRows>
void select(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Row& predicate = warp.row(instruction.input(2));
  const Row *const a = warp.rows(instruction.input(0)), *const b = warp.rows(instruction.input(1));
  for (uint32_t word = 0; word < kRows; ++word)
    assign(warp.rows(instruction.output())[word], lanes, [&](Octet& octet, uint32_t i) {
      octet = (octets(a[word])[i] & octets(predicate)[i]) |
              (octets(b[word])[i] & ~octets(predicate)[i]);
    });
}

void define_setp(Decoder& decoder) {
  std::vector<Operand> results;
  for (const ptx::Operand& member : decoder.members(0))
    results.push_back(decoder.output(member, Type::kPred));
  emit_predicates(decoder, results);
}

void define_set(Decoder& decoder) {
  const Type type = decoder.type();
  const bool is_packed = ptx::is_packed(decoder.peek_type().value_or(type));
  std::vector<Operand> parts = {decoder.temporary()};
  if (is_packed) parts.push_back(decoder.temporary());
  emit_predicates(decoder, parts);
  const Operand yes = decoder.constant(ptx::is_float(type) ? to_bits(type, 1) : ~0U);
  const Operand result = decoder.output(0, type);
  for (const Operand& part : parts)
    emit_select(decoder, is_packed ? part : result, {yes, decoder.constant(0), part});
  if (is_packed) emit_pack(decoder, {&result, 1}, parts, Type::kB16);
}

void define_selp(Decoder& decoder) {
  const Type type = decoder.type();
  emit_select(decoder, decoder.output(0, type),
              all_inputs(decoder, std::array{type, type, Type::kPred}));
}

void define_slct(Decoder& decoder) {
  const Type type = decoder.type();
  const Mode mode{.type = decoder.type(),
                  .variant = kGreater | kEqual,
                  .flush_subnormals = decoder.accept("ftz")};
  const std::vector<Operand> inputs = all_inputs(decoder, std::array{type, type, mode.type});
  const Operand is_positive = decoder.temporary();
  emit_comparison(decoder, mode, is_positive, inputs[2], decoder.constant(0));
  emit_select(decoder, decoder.output(0, type), {inputs[0], inputs[1], is_positive});
}

// PTX ISA, "testp": zero counts as normal.
uint64_t classify(const Mode& mode, const Arguments& x) {
  const double value = to_double(mode.type, x[0]);
  const bool is_tiny = is_subnormal(mode.type, x[0]);
  const bool answers[] = {std::isfinite(value),
                          std::isinf(value),
                          !std::isnan(value),
                          std::isnan(value),
                          std::isfinite(value) && !is_tiny,
                          is_tiny};
  return answers[mode.variant] ? ~0U : 0;
}

void define_testp(Decoder& decoder) {
  const Mode mode{.type = decoder.type({Type::kF32, Type::kF64}),
                  .variant = decoder.expect_any(
                      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"})};
  define_per_lane(decoder, classify, mode, Type::kPred, {mode.type});
}

constexpr InstructionDef kInstructions[] = {{"setp", define_setp},
                                            {"set", define_set},
                                            {"selp", define_selp},
                                            {"slct", define_slct},
                                            {"testp", define_testp}};

}  // namespace

Family comparison_instructions() { return kInstructions; }

void emit_select(Decoder& decoder, const Operand& result, const std::vector<Operand>& inputs) {
  const Handler handler = result.rows == 1 ? vectorized<&select<1>>() : vectorized<&select<2>>();
  decoder.emit(handler, {result}, inputs, Dataflow::kSelect).algebra = Algebra::kPick;
}

Operand equals(Decoder& decoder, const Operand& value, uint32_t constant) {
  const Operand result = decoder.temporary(Type::kPred);
  emit_comparison(decoder, {.type = Type::kU32, .variant = kEqual}, result, value,
                  decoder.constant(constant));
  return result;
}

}  // namespace smemkit::sim::isa
