// Moves the bytes of one thread's bulk copy. They arrive at once; it is the race analysis that
// holds them in flight.
#pragma once

#include <span>

#include "check/sim/mbarrier.hpp"
#include "check/sim/tensor_map.hpp"
#include "check/sim/update.hpp"

namespace smemkit::sim {

// `map` is null for a plain copy. Bytes that leave their allocation are reported, and then read as
// zero or are dropped.
void load_chunks(const Culprits& who, std::span<const Chunk> chunks, const TensorMap* map,
                 SharedMemory& to);
void store_chunks(const Culprits& who, std::span<const Chunk> chunks, const SharedMemory& from);
void reduce_chunks(const Culprits& who, std::span<const Chunk> chunks, const SharedMemory& from,
                   const Update& update);

void copy_shared(SharedPlace to, SharedPlace from, uint32_t bytes);
void reduce_shared(const Culprits& who, const Update& update, SharedPlace to, SharedPlace from,
                   uint32_t bytes);
// Of one element.
void update_shared(const Culprits& who, const Update& update, SharedPlace to,
                   const Contribution& given);

}  // namespace smemkit::sim
