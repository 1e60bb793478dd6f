// D = A x B + C as a tensor core computes it.
#pragma once

#include <cstdint>

#include "check/sim/isa/fragment.hpp"

namespace smemkit::sim::isa {

inline constexpr uint32_t kMaxMatrixElements = 512;

struct MatrixProduct {
  Fragment a, b, c, d;
  uint32_t terms;  // added at once
  bool saturates;
};

// The inputs are the words of A, B and C.
void emit_matrix_product(Decoder& decoder, const MatrixProduct& product,
                         const std::vector<Operand>& outputs, std::vector<Operand> inputs);

}  // namespace smemkit::sim::isa
