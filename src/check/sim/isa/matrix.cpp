// Tensor-core products: mma and wmma.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "check/sim/isa/float_format.hpp"
#include "check/sim/isa/fragment.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim::isa {
namespace {

constexpr uint32_t kMaxElements = 512;  // of any of the matrices
constexpr int kNoExponent = -10'000;

// Row by row, but B column by column, so that a dot product's terms are neighbours.
struct Matrix {
  std::array<double, kMaxElements> values;
  std::array<int, kMaxElements> exponents;  // as stored: a subnormal has the smallest normal one
  std::array<Undefined, 32> undefined{};    // by row or column

  Matrix(const Warp& warp, const Fragment& fragment, std::span<const Operand> words) {
    const uint32_t bytes = fragment.element_bytes();
    const bool is_float = ptx::is_float(fragment.type), by_column = fragment.role == MatrixRole::kB;
    const int least_exponent = fragment.type == Type::kF16 ? -14 : -126;
    for (uint32_t element = 0; element < fragment.elements(); ++element) {
      const Operand& word = words[element * bytes / 4];
      const LaneMask spoiled = warp.undefined_lanes(word);
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
        uint64_t bits = warp.row(word)[lane] >> element * bytes % 4 * 8;
        if (bytes == 8) bits |= uint64_t{warp.row(words[2 * element + 1])[lane]} << 32;
        const auto [row, column] = fragment.place(lane, element);
        const uint32_t at =
            by_column ? column * fragment.rows + row : row * fragment.columns + column;
        const double value = is_float ? to_double(fragment.type, bits)
                                      : static_cast<int32_t>(integer_value(fragment.type, bits));
        const auto exponent = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1023;
        values[at] = value;
        exponents[at] = value == 0 ? kNoExponent : std::max(exponent, least_exponent);
        if (has_lane(spoiled, lane) && fragment.role != MatrixRole::kAccumulator)
          undefined[by_column ? column : row] = warp.undefined(word, lane);
      }
    }
  }
};

// As measured on an H100: the exact products and the accumulator are aligned to the largest
// exponent and cut off 25 bits below it, then added without further loss.
double aligned_sum(const Matrix& a, uint32_t row, const Matrix& b, uint32_t column, uint32_t k,
                   double c, int c_exponent) {
  const double *const x = &a.values[row * k], *const y = &b.values[column * k];
  int largest = std::max(c_exponent, -133);
  for (uint32_t i = 0; i < k; ++i)
    largest = std::max(largest, a.exponents[row * k + i] + b.exponents[column * k + i]);
  const double scale = std::bit_cast<double>(uint64_t(1023 + 25 - std::min(largest, 512)) << 52);
  double sum = std::trunc(c * scale) + 0.0;
  for (uint32_t i = 0; i < k; ++i) sum += std::trunc(x[i] * y[i] * scale);
  return sum / scale;
}

// Inputs: the words of A, B and C, then the mask.
void multiply(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Mode& mode = instruction.mode;
  const uint32_t packed = instruction.target;
  const MatrixShape shape{packed & 0xFF, packed >> 8 & 0xFF, packed >> 16 & 0xFF};
  const Fragment of_a(MatrixRole::kA, mode.source_type, shape);
  const Fragment of_b(MatrixRole::kB, Type{mode.variant}, shape);
  const Fragment of_c(MatrixRole::kAccumulator, static_cast<Type>(packed >> 24), shape);
  const Fragment of_d(MatrixRole::kAccumulator, mode.type, shape);
  const std::span<const Operand> inputs = instruction.inputs();
  const std::span<const Operand> c_words = inputs.subspan(of_a.words() + of_b.words());
  const Matrix a(warp, of_a, inputs), b(warp, of_b, inputs.subspan(of_a.words())),
      c(warp, of_c, c_words);

  const uint32_t bytes = of_d.element_bytes();
  for (const uint32_t lane : Each(lanes)) {
    std::array<uint32_t, kMaxElements / kWarpSize * 2> words{};
    std::array<Undefined, words.size()> undefined;
    for (uint32_t element = 0; element < of_d.elements(); ++element) {
      const auto [row, column] = of_d.place(lane, element);
      const uint32_t at = row * shape.n + column, word = element * bytes / 4;
      double sum = c.values[at];
      uint64_t bits = 0;
      if (mode.type == Type::kF64 || mode.type == Type::kS32) {
        for (uint32_t i = 0; i < shape.k; ++i)
          sum = std::fma(a.values[row * shape.k + i], b.values[column * shape.k + i], sum);
        const auto whole = static_cast<int64_t>(mode.type == Type::kS32 ? sum : 0);
        bits = mode.type == Type::kF64
                   ? std::bit_cast<uint64_t>(sum)
                   : static_cast<uint32_t>(mode.finite ? clamp_to(mode.type, whole) : whole);
      } else {
        sum = aligned_sum(a, row, b, column, shape.k, sum, c.exponents[at]);
        const bool truncates = mode.type == Type::kF32 && std::abs(sum) < 0x1p128;
        bits = to_bits(mode.type, sum, truncates ? Rounding::kZero : Rounding::kNearest);
      }
      words[word] |= bits << element * bytes % 4 * 8;
      if (bytes == 8) words[word + 1] = bits >> 32;
      if (!warp.registers().has_undefined()) continue;
      const Undefined old = warp.undefined(c_words[element * of_c.element_bytes() / 4], lane);
      for (const Undefined& source : {old, a.undefined[row], b.undefined[column]})
        if (source.bits != 0) undefined[word] = {~0U, source.origin};
      undefined[word].origin.is_padding = false;
    }
    for (uint32_t word = 0; word < of_d.words(); ++word) {
      warp.row(instruction.output(word))[lane] = words[word];
      warp.set_undefined(instruction.output(word), lane, undefined[word]);
    }
  }
}

void define_product(Decoder& decoder, Type d, Type a, Type b, Type c) {
  const MatrixShape shape = accept_matrix_shape(decoder);
  Decoder::require(ptx::is_float(a) == ptx::is_float(d) && !ptx::is_bits(a) &&
                   (shape.m >= 16 || shape.k != 4 || a == Type::kF64));
  std::vector<Operand> inputs;
  size_t index = 1;
  for (const Fragment& fragment :
       {Fragment(MatrixRole::kA, a, shape), Fragment(MatrixRole::kB, b, shape),
        Fragment(MatrixRole::kAccumulator, c, shape)}) {
    const std::vector<Operand> words = fragment_words(decoder, index++, fragment, false);
    inputs.insert(inputs.end(), words.begin(), words.begin() + fragment.words());
  }
  inputs.push_back(decoder.constant(kAllLanes));
  const Fragment result(MatrixRole::kAccumulator, d, shape);
  decoder.accept("rn");
  Instruction& instruction = decoder.emit(
      vectorized<&multiply>(), fragment_words(decoder, 0, result, true), inputs, Dataflow::kCustom);
  instruction.flow = Flow::kCollective;
  instruction.is_aligned = true;
  instruction.mode = {.type = d,
                      .source_type = a,
                      .variant = static_cast<uint8_t>(b),
                      .finite = decoder.accept("satfinite")};
  instruction.target = shape.m | shape.n << 8 | shape.k << 16 | static_cast<uint32_t>(c) << 24;
}

void define_mma(Decoder& decoder) {
  for (const std::string_view modifier : {"sync", "aligned", "row", "col"})
    Decoder::require(decoder.accept(modifier));
  const Type d = decoder.type(), a = decoder.type(), b = decoder.type(), c = decoder.type();
  define_product(decoder, d, a, b, c);
}

// A fragment's registers hold the same elements whichever way its matrix lay in memory.
void define_wmma(Decoder& decoder) {
  Decoder::require(decoder.accept("sync") && decoder.accept("aligned"));
  const uint8_t step = decoder.expect_any({"load", "store", "mma"});
  if (step != 2)
    return define_wmma_access(decoder, step == 0 ? AccessKind::kLoad : AccessKind::kStore);
  decoder.expect_any({"row", "col"});
  decoder.expect_any({"row", "col"});
  const Type d = decoder.type(), second = decoder.type();
  if (!decoder.peek_type()) return define_product(decoder, d, Type::kF16, Type::kF16, second);
  const Type b = decoder.type(), c = decoder.type();
  define_product(decoder, d, second, b, c);
}

constexpr InstructionDef kInstructions[] = {{"mma", define_mma}, {"wmma", define_wmma}};

}  // namespace

Family matrix_instructions() { return kInstructions; }

MatrixShape accept_matrix_shape(Decoder& decoder) {
  std::string_view text = decoder.accept_prefix("m").value_or("");
  MatrixShape shape;
  for (const auto& [letter, extent] :
       {std::pair{'m', &shape.m}, {'n', &shape.n}, {'k', &shape.k}}) {
    Decoder::require(text.starts_with(letter));
    text.remove_prefix(std::from_chars(text.data() + 1, text.data() + text.size(), *extent).ptr -
                       text.data());
    Decoder::require(*extent >= 4 && *extent <= 32);
  }
  Decoder::require(std::max({shape.m * shape.k, shape.k * shape.n, shape.m * shape.n}) <=
                   kMaxElements);
  return shape;
}

std::vector<Operand> fragment_words(Decoder& decoder, size_t index, const Fragment& fragment,
                                    bool is_output) {
  const Type type = fragment.type == Type::kF64 ? Type::kF64 : Type::kB32;
  std::vector<Operand> words;
  for (const ptx::Operand& member : decoder.members(index)) {
    const Operand whole = is_output ? decoder.output(member, type) : decoder.input(member, type);
    for (uint32_t i = 0; i < whole.rows; ++i) words.push_back(whole.word(i));
  }
  Decoder::require(fragment.is_valid() && words.size() >= fragment.words() && words.size() < 64);
  return words;
}

}  // namespace smemkit::sim::isa
