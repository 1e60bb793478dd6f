#pragma once

#include <span>

#include "engines/cascade/cascade.hpp"
#include "engines/cascade/cells.hpp"

// A cascade's types, weights and constants, as the GPU's cells hold them.
namespace smemkit::cascade {

/// The narrowest cells that give the results.
CellType cell_type_for(const Cascade& cascade);

/// Whether cells hold what one stage hands to the next. Only a store makes an integer of a NaN, or
/// wraps to 64 bits.
bool can_share_trip(const Cascade& cascade);

/// Whether every stage is a mirrored weighted mean along one axis, and all of its elements,
/// constants and results are of one 8- or 16-bit integer type. Keys can then be its cells.
bool can_sum_keys(const Cascade& cascade, const Group& group);

/// Whether they are integers that int32 holds.
bool has_small_results(const Cascade& cascade);

Coding input_coding(const Rule& rule, DType dtype);
Coding output_coding(const Rule& rule, DType dtype, bool are_small);

/// The last stage of a trip leaves truncating and wrapping to the store.
Rounding rounding_of(CellType type, const Rule& rule, const Filter& filter, const Stage& stage,
                     bool is_last);

/// The bits of the cell for a boundary's constant.
uint64_t constant_bits(CellType type, const Rule& rule, DType in, double cval);

/// Writes weights as cells. One that is not zero stays so.
void write_weights(void* cells, CellType type, std::span<const double> weights);

}  // namespace smemkit::cascade
