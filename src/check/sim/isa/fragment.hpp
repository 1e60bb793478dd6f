// Which lane and register hold which element of a matrix, for `mma` (as the PTX ISA gives it) and
// for `wmma` (which tiles the same pattern).
#pragma once

#include <cstdint>

#include "check/sim/decode/decoder.hpp"

namespace smemkit::sim::isa {

struct MatrixShape {
  uint32_t m = 0, n = 0, k = 0;
};

// Accepts a modifier such as `m16n8k16`.
MatrixShape accept_matrix_shape(Decoder& decoder);

// A float of at most 8 bits has the type of its pair, and a narrower integer that of a byte.
struct Element {
  Type type;
  uint32_t bits = 8 * ptx::size_bytes(type);
};

Element accept_element(Decoder& decoder);

enum class MatrixRole : uint8_t { kA, kB, kAccumulator };

struct Fragment {
  struct Place {
    uint32_t row, column;
  };

  MatrixRole role;
  Type type;
  uint32_t element_bits;
  uint32_t rows, columns;

  Fragment(MatrixRole matrix, Element element, const MatrixShape& shape)
      : role(matrix),
        type(element.type),
        element_bits(element.bits),
        rows(matrix == MatrixRole::kB ? shape.k : shape.m),
        columns(matrix == MatrixRole::kA ? shape.k : shape.n) {}

  uint32_t element_bytes() const { return element_bits / 8; }
  uint32_t elements() const { return rows * columns / kWarpSize; }  // per lane
  uint32_t words() const { return elements() * element_bits / 32; }
  uint32_t depth() const { return role == MatrixRole::kA ? columns : rows; }  // of A or B
  // How many neighbours along a row (for B, a column) one lane holds.
  uint32_t run_length() const {
    return role == MatrixRole::kAccumulator ? 2 : (32 + element_bits - 1) / element_bits;
  }
  bool is_valid() const {
    const uint32_t across = role == MatrixRole::kB ? columns : rows,
                   along = rows * columns / across;
    return across % 8 == 0 && along % (4 * run_length()) == 0;
  }

  // Elements of under a byte lie in memory, and in registers, as the bytes that they fill would.
  Fragment in_whole_bytes() const {
    if (element_bits >= 8) return *this;
    return {role, {Type::kU8}, {rows, columns, depth() * element_bits / 8}};
  }

  // The matrix is cut into tiles of 8 runs by 4, which are numbered downwards first.
  Place place(uint32_t lane, uint32_t element) const {
    const uint32_t run = run_length(), tile = element / run;
    const uint32_t along = lane % 4 * run + element % run, across = lane / 4;
    if (role == MatrixRole::kB) {
      const uint32_t tiles_down = rows / (4 * run);
      return {tile % tiles_down * 4 * run + along, tile / tiles_down * 8 + across};
    }
    const uint32_t tiles_down = rows / 8;
    return {tile % tiles_down * 8 + across, tile / tiles_down * 4 * run + along};
  }
};

// The single rows of a vector operand's registers. An f16 `wmma` fragment has more than it needs.
std::vector<Operand> fragment_words(Decoder& decoder, size_t index, const Fragment& fragment,
                                    bool is_output);

void define_wmma_access(Decoder& decoder, AccessKind kind);

// For ldmatrix and stmatrix: each of the first `count` lanes moves a row of four words.
void emit_row_access(Decoder& decoder, MemoryMode mode, const Operand& address,
                     const std::vector<Operand>& words, uint32_t count, Type type);
// Their forms for bytes, of which it accepts the shape and the format.
void emit_byte_matrix_access(Decoder& decoder, const MemoryMode& mode, const Operand& address,
                             const std::vector<Operand>& fragment, uint32_t matrices);

}  // namespace smemkit::sim::isa
