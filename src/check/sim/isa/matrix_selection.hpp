// What a product's last operands select: the places of a sparse A's elements, and the scales of
// blocks of A and B.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "check/sim/isa/matrix_product.hpp"
#include "check/sim/warp.hpp"

namespace smemkit::sim::isa {

class Selection {
 public:
  using Scales = std::array<double, 4>;

  // Reports operands that PTX does not allow. `a` has A's values, row by row.
  Selection(const Warp& warp, const Instruction& instruction, const MatrixProduct& product,
            std::span<const double> a);

  // The row of B that each element of a row of A multiplies.
  std::span<const uint8_t> depths(uint32_t row) const {
    return {depths_.data() + row * depths_pitch_, terms_};
  }
  // What undefined metadata or scales do to an element of D.
  Undefined undefined_at(uint32_t row, uint32_t column) const;

  std::vector<Scales> row_scales, column_scales;  // empty without scaling

 private:
  void read_metadata(const Operand& metadata, std::span<const double> a);
  void read_scales(std::span<const Operand> inputs, bool is_for_rows);
  // Of the bits of a lane's word, noting in `spoiled` if they are undefined.
  uint32_t field(const Operand& word, uint32_t lane, uint32_t shift, uint32_t bits,
                 std::vector<Undefined>& spoiled, uint32_t index) const;

  const Warp& warp_;
  const Instruction& instruction_;
  const MatrixProduct& product_;
  uint32_t terms_;
  uint32_t depths_pitch_ = 0;  // a dense A's rows are all alike
  std::array<uint8_t, 1024> depths_;
  std::vector<Undefined> spoiled_rows_, spoiled_columns_;  // as long as they need be
};

}  // namespace smemkit::sim::isa
