// D = A x B + C as a tensor core computes it.
#pragma once

#include <cstdint>
#include <optional>

#include "check/sim/isa/fragment.hpp"

namespace smemkit::sim::isa {

inline constexpr uint32_t kMaxMatrixElements = 4096;

// How floats are added.
enum class Summation : uint8_t {
  kFine,
  kCoarse,  // `wgmma` keeps fewer bits of 8-bit floats' products
  // For `mma`, an H100 widens 8-bit floats to float16, multiplies the lower halves of the registers
  // and then the upper ones, and adds C last.
  kThroughHalves,
};

// A sparse A stores half of each row.
struct Sparsity {
  uint32_t first_lane;  // of each four, that gives metadata
  bool is_ordered;
};

struct Scaling {
  uint32_t count;        // of scales for each row of A and each column of B
  bool is_power_of_two;  // `ue8m0`, and otherwise `ue4m3`
};

struct MatrixProduct {
  Fragment a, b, c, d;
  uint32_t terms;  // added at once
  bool saturates = false;
  bool counts_differences = false;  // of single bits, instead of multiplying them
  Summation summation = Summation::kFine;
  std::optional<Sparsity> sparsity;
  std::optional<Scaling> scaling;
};

// Refuses a selector that A's shape does not have.
Sparsity sparsity_of(const Fragment& a, uint64_t selector, bool is_ordered);

// Accepts `.and.popc` or `.xor.popc`. True for the second.
bool accept_bit_operation(Decoder& decoder);

// The inputs are the words of A, B and C; then any metadata; then, for A and for B, any scales and
// the numbers of the byte and of the thread that select them.
void emit_matrix_product(Decoder& decoder, const MatrixProduct& product,
                         const std::vector<Operand>& outputs, std::vector<Operand> inputs);

}  // namespace smemkit::sim::isa
