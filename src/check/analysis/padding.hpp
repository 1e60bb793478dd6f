// Tells the padding in an array of structs from data that is missing, by its pattern alone.
#pragma once

#include <cstdint>

#include "check/sim/definedness.hpp"

namespace smemkit::analysis {

// Whether the undefined bytes of a range could all be the padding of structs of up to that size.
bool looks_like_padding(const sim::Definedness& definedness, uint64_t offset, uint64_t bytes,
                        uint64_t most_struct_bytes);

}  // namespace smemkit::analysis
