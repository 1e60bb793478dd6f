#include "check/sim/isa/matrix_selection.hpp"

#include <algorithm>
#include <numeric>

#include "check/sim/breach.hpp"
#include "check/sim/isa/float_format.hpp"

namespace smemkit::sim::isa {
namespace {

constexpr uint32_t kRows = 16;

// PTX ISA, "Sparse matrix storage": a row is cut into chunks of four places, and four bits name the
// two that are stored. A place is 16 bits of the wider elements, and 8 of the others.
uint32_t place_bits(const Fragment& a) { return a.element_bits >= 16 ? 16 : 8; }
uint32_t chunks_per_row(const Fragment& a) {
  return a.columns * a.element_bits / (2 * place_bits(a));
}

bool is_valid(uint32_t code, const Fragment& a, bool is_ordered) {
  if (a.element_bits == 32) return code == 0b0100 || code == 0b1110;
  return is_ordered ? code % 4 < code / 4 : code % 4 != code / 4;
}

}  // namespace

Sparsity sparsity_of(const Fragment& a, uint64_t selector, bool is_ordered) {
  const uint32_t lanes = chunks_per_row(a) / 4;
  Decoder::require(a.rows == kRows && a.element_bits >= 4 && a.element_bits <= 32 &&
                   (lanes == 1 || lanes == 2 || lanes == 4) && selector < 4 / lanes);
  return {static_cast<uint32_t>(selector) * lanes, is_ordered};
}

Selection::Selection(const Warp& warp, const Instruction& instruction, const MatrixProduct& product,
                     std::span<const double> a)
    : warp_(warp), instruction_(instruction), product_(product), terms_(product.a.columns) {
  std::span<const Operand> inputs =
      instruction.inputs().subspan(product.a.words() + product.b.words() + product.c.words());
  if (product.sparsity) {
    read_metadata(inputs.front(), a);
    inputs = inputs.subspan(1);
  } else {
    std::iota(depths_.begin(), depths_.begin() + terms_, 0);
  }
  if (!product.scaling) return;
  read_scales(inputs, true);
  read_scales(inputs.subspan(3), false);
}

Undefined Selection::undefined_at(uint32_t row, uint32_t column) const {
  if (row < spoiled_rows_.size() && spoiled_rows_[row].bits != 0) return spoiled_rows_[row];
  return column < spoiled_columns_.size() ? spoiled_columns_[column] : Undefined{};
}

uint32_t Selection::field(const Operand& word, uint32_t lane, uint32_t shift, uint32_t bits,
                          std::vector<Undefined>& spoiled, uint32_t index) const {
  if (const Undefined found = warp_.undefined(word, lane);
      (found.bits >> shift & low_bits(bits)) != 0) {
    spoiled.resize(std::max<size_t>(spoiled.size(), index + 1));
    spoiled[index] = {~0U, warp_.computed(found.origin, instruction_, lane)};
  }
  return warp_.row(word)[lane] >> shift & low_bits(bits);
}

// For wider elements a lane has four chunks of a row and four of the row 8 below it; for the others
// it has eight of one row. Tiles that reach past their matrix are filled with zeros, metadata
// included, so a chunk of zeros may have any code.
void Selection::read_metadata(const Operand& metadata, std::span<const double> a) {
  const Fragment& fragment = product_.a;
  const Sparsity sparsity = product_.sparsity.value_or(Sparsity{});
  const uint32_t chunks = chunks_per_row(fragment), stored = terms_ / chunks;
  const uint32_t width = fragment.element_bits, place = place_bits(fragment);
  depths_pitch_ = terms_;
  for (uint32_t index = 0; index < kRows * chunks; ++index) {
    const uint32_t row = index / chunks, chunk = index % chunks;
    const uint32_t lane =
        row % 8 * 4 + sparsity.first_lane + (place == 16 ? chunk / 4 : chunk / 8 * 2 + row / 8);
    const uint32_t shift = 4 * (place == 16 ? row / 8 * 4 + chunk % 4 : chunk % 8);
    const uint32_t code = field(metadata, lane, shift, 4, spoiled_rows_, row);
    for (uint32_t element = 0; element < stored; ++element) {
      const uint32_t bit = element * width, chosen = code >> bit / place * 2 & 3;
      depths_[index * stored + element] = ((4 * chunk + chosen) * place + bit % place) / width;
    }
    if (!is_valid(code, fragment, sparsity.is_ordered) && undefined_at(row, 0).bits == 0 &&
        std::ranges::count(a.subspan(index * stored, stored), 0.0) != stored)
      report({warp_.culprits(instruction_, lane_bit(lane)), Rule::kSparseMetadata, {code, shift}});
  }
}

// PTX ISA, "Block Scaling": of each four lanes, two give the scales of two rows 8 apart, and one
// those of a column.
void Selection::read_scales(std::span<const Operand> inputs, bool is_for_rows) {
  const Scaling scaling = product_.scaling.value_or(Scaling{});
  std::vector<Scales>& scales = is_for_rows ? row_scales : column_scales;
  std::vector<Undefined>& spoiled = is_for_rows ? spoiled_rows_ : spoiled_columns_;
  scales.resize(is_for_rows ? kRows : 8);
  for (uint32_t index = 0; index < scales.size(); ++index) {
    const uint32_t quad = index % 8 * 4;
    const uint32_t byte = field(inputs[1], quad, 0, 16, spoiled, index);
    const uint32_t thread = field(inputs[2], quad, 0, 16, spoiled, index);
    if (byte >= 4 || byte % scaling.count != 0 || thread >= (is_for_rows ? 2 : 4))
      report_and_stop(
          {warp_.culprits(instruction_, lane_bit(quad)), Rule::kScaleSelector, {byte, thread}});
    const uint32_t lane = quad + (is_for_rows ? 2 * thread + index / 8 : thread);
    for (uint32_t block = 0; block < scaling.count; ++block) {
      const uint32_t bits = field(inputs[0], lane, 8 * (byte + block), 8, spoiled, index);
      scales[index][block] =
          scaling.is_power_of_two ? scale_value(bits) : to_double(Type::kE4m3x2, bits & 0x7F);
    }
  }
}

}  // namespace smemkit::sim::isa
