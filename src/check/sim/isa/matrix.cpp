// Tensor-core products: mma and wmma.
#include <algorithm>
#include <charconv>

#include "check/sim/isa/fragment.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/matrix_product.hpp"

namespace smemkit::sim::isa {
namespace {

// `terms` is how many products the hardware adds before it rounds; 0 for all of a dot product.
void define_product(Decoder& decoder, Type d, Type a, Type b, Type c, uint32_t terms = 0) {
  const MatrixShape shape = accept_matrix_shape(decoder);
  const bool is_volta_form = shape.m == 8 && shape.k == 4 && a != Type::kF64;
  Decoder::require(ptx::is_float(a) == ptx::is_float(d) && !ptx::is_bits(a) && !is_volta_form);
  const MatrixProduct product{.a = Fragment(MatrixRole::kA, a, shape),
                              .b = Fragment(MatrixRole::kB, b, shape),
                              .c = Fragment(MatrixRole::kAccumulator, c, shape),
                              .d = Fragment(MatrixRole::kAccumulator, d, shape),
                              .terms = terms != 0 ? terms : shape.k,
                              .saturates = decoder.accept("satfinite")};
  std::vector<Operand> inputs;
  size_t index = 1;
  for (const Fragment& fragment : {product.a, product.b, product.c}) {
    const std::vector<Operand> words = fragment_words(decoder, index++, fragment, false);
    inputs.insert(inputs.end(), words.begin(), words.begin() + fragment.words());
  }
  emit_matrix_product(decoder, product, fragment_words(decoder, 0, product.d, true), inputs);
}

void define_mma(Decoder& decoder) {
  decoder.expect({"sync", "aligned", "row", "col"});
  const Type d = decoder.type(), a = decoder.type(), b = decoder.type(), c = decoder.type();
  define_product(decoder, d, a, b, c);
}

void define_wmma(Decoder& decoder) {
  decoder.expect({"sync", "aligned"});
  const uint8_t step = decoder.expect_any({"load", "store", "mma"});
  if (step != 2)
    return define_wmma_access(decoder, step == 0 ? AccessKind::kLoad : AccessKind::kStore);
  const Type d = decoder.type(), second = decoder.type();
  if (!decoder.peek_type()) return define_product(decoder, d, Type::kF16, Type::kF16, second);
  const Type b = decoder.type(), c = decoder.type();
  define_product(decoder, d, second, b, c, b == Type::kTf32 ? 4 : 0);
}

constexpr InstructionDef kInstructions[] = {{"mma", define_mma}, {"wmma", define_wmma}};

}  // namespace

Family matrix_instructions() { return kInstructions; }

MatrixShape accept_any_matrix_shape(Decoder& decoder) {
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

MatrixShape accept_matrix_shape(Decoder& decoder) {
  const MatrixShape shape = accept_any_matrix_shape(decoder);
  Decoder::require(std::max({shape.m, shape.n, shape.k}) <= 32);
  Decoder::require(std::max({shape.m * shape.k, shape.k * shape.n, shape.m * shape.n}) <=
                   kMaxMatrixElements);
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
