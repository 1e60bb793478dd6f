// Tensor-core products: mma and wmma.
#include <algorithm>
#include <charconv>

#include "check/sim/isa/fragment.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/matrix_product.hpp"

namespace smemkit::sim::isa {
namespace {

struct Elements {
  Element d, a, b, c;
};

// Operands: D, A, B and C.
std::vector<Operand> matrix_inputs(Decoder& decoder, const MatrixProduct& product) {
  std::vector<Operand> inputs;
  size_t index = 1;
  for (const Fragment& fragment : {product.a, product.b, product.c}) {
    const std::vector<Operand> words = fragment_words(decoder, index++, fragment, false);
    inputs.insert(inputs.end(), words.begin(), words.begin() + fragment.words());
  }
  return inputs;
}

MatrixProduct accept_product(Decoder& decoder, const Elements& of, bool is_sparse = false) {
  const MatrixShape shape = accept_matrix_shape(decoder);
  const MatrixShape stored{shape.m, shape.n, is_sparse ? shape.k / 2 : shape.k};
  const bool is_volta_form = shape.m == 8 && shape.k == 4 && of.a.type != Type::kF64;
  Decoder::require(ptx::is_float(of.a.type) == ptx::is_float(of.d.type) &&
                   !ptx::is_bits(of.a.type) && !is_volta_form);
  return {.a = Fragment(MatrixRole::kA, of.a, stored),
          .b = Fragment(MatrixRole::kB, of.b, shape),
          .c = Fragment(MatrixRole::kAccumulator, of.c, shape),
          .d = Fragment(MatrixRole::kAccumulator, of.d, shape),
          .terms = stored.k,
          .saturates = decoder.accept("satfinite"),
          .counts_differences = of.a.bits == 1 && accept_bit_operation(decoder)};
}

// The operands from `first` on are A's scales with their two selectors, and then B's.
Scaling accept_scaling(Decoder& decoder, uint32_t default_count, size_t first,
                       std::vector<Operand>& inputs) {
  decoder.expect({"block_scale"});
  const auto size = decoder.accept_any({"scale_vec::1X", "scale_vec::2X", "scale_vec::4X"});
  for (const size_t index : {first, first + 2}) {
    inputs.push_back(decoder.input(index, Type::kB32));
    Decoder::require(decoder.members(index + 1).size() == 2);
    for (const ptx::Operand& selector : decoder.members(index + 1))
      inputs.push_back(decoder.input(selector, Type::kU16));
  }
  return {.count = size ? 1U << *size : default_count,
          .is_power_of_two = decoder.expect_any({"ue8m0", "ue4m3"}) == 0};
}

void define_mma(Decoder& decoder) {
  enum Kind : uint8_t { kBytes, kScaledBytes, kScaledNibbles };
  decoder.expect({"sync", "aligned", "row", "col"});
  const auto sparse = decoder.accept_any({"sp", "sp::ordered_metadata"});
  const auto kind =
      decoder.accept_any({"kind::f8f6f4", "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"});
  Elements of{accept_element(decoder), accept_element(decoder), accept_element(decoder),
              accept_element(decoder)};
  if (kind && kind < kScaledNibbles) of.a.bits = of.b.bits = 8;
  MatrixProduct product = accept_product(decoder, of, sparse.has_value());
  if (!kind && ptx::is_narrow_pair(of.a.type)) product.summation = Summation::kThroughHalves;

  std::vector<Operand> inputs = matrix_inputs(decoder, product);
  if (sparse) {
    inputs.push_back(decoder.input(4, Type::kB32));
    product.sparsity = sparsity_of(product.a, decoder.integer(5), sparse == 1);
  }
  if (kind > kBytes)
    product.scaling = accept_scaling(decoder, kind == kScaledBytes ? 1 : 2, sparse ? 6 : 4, inputs);
  emit_matrix_product(decoder, product, fragment_words(decoder, 0, product.d, true), inputs);
}

void define_wmma(Decoder& decoder) {
  decoder.expect({"sync", "aligned"});
  const uint8_t step = decoder.expect_any({"load", "store", "mma"});
  if (step != 2)
    return define_wmma_access(decoder, step == 0 ? AccessKind::kLoad : AccessKind::kStore);
  // With float16 factors, only the types of D and C are named.
  const Element d = accept_element(decoder), second = accept_element(decoder), half{Type::kF16};
  MatrixProduct product = accept_product(
      decoder, decoder.peek_type()
                   ? Elements{d, second, accept_element(decoder), accept_element(decoder)}
                   : Elements{d, half, half, second});
  if (product.b.type == Type::kTf32) product.terms = 4;
  emit_matrix_product(decoder, product, fragment_words(decoder, 0, product.d, true),
                      matrix_inputs(decoder, product));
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
    Decoder::require(*extent >= 4 && *extent <= 256);
  }
  return shape;
}

Element accept_element(Decoder& decoder) {
  using enum Type;
  constexpr Element kElements[] = {{kF16, 16},   {kBf16, 16},  {kTf32, 32},  {kF32, 32},
                                   {kF64, 64},   {kS32, 32},   {kS8, 8},     {kU8, 8},
                                   {kS8, 4},     {kU8, 4},     {kU8, 1},     {kE4m3x2, 8},
                                   {kE5m2x2, 8}, {kE2m3x2, 8}, {kE3m2x2, 8}, {kE2m1x2, 4}};
  return kElements[decoder.expect_any({"f16", "bf16", "tf32", "f32", "f64", "s32", "s8", "u8", "s4",
                                       "u4", "b1", "e4m3", "e5m2", "e2m3", "e3m2", "e2m1"})];
}

std::vector<Operand> fragment_words(Decoder& decoder, size_t index, const Fragment& fragment,
                                    bool is_output) {
  const Type type = fragment.type == Type::kF64 ? Type::kF64 : Type::kB32;
  std::vector<Operand> words;
  for (const ptx::Operand& member : decoder.members(index)) {
    const Operand whole = is_output ? decoder.output(member, type) : decoder.input(member, type);
    for (uint32_t i = 0; i < whole.rows; ++i) words.push_back(whole.word(i));
  }
  Decoder::require(fragment.is_valid() && words.size() >= fragment.words() && words.size() < 64 &&
                   fragment.rows * fragment.columns <= kMaxMatrixElements);
  return words;
}

}  // namespace smemkit::sim::isa
