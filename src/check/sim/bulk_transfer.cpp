#include "check/sim/bulk_transfer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "check/sim/executor.hpp"
#include "check/sim/undefined_memory.hpp"

namespace smemkit::sim {
namespace {

// As measured on an H100, for elements of any size.
constexpr uint16_t kNanFill = 0x7FF7;

// Calls visit(chunk, allocation, offset) for each chunk with bytes in global memory, after telling
// the observers of them. `offset` is that of the first such byte, and `source` is null for a load.
template <class Visit>
void for_each_in_global(const Culprits& who, std::span<const Chunk> chunks, AccessKind kind,
                        const SharedMemory* source, Visit visit) {
  const Executor& executor = who.warp.executor();
  bool has_reported = false;
  for (const Chunk& chunk : chunks) {
    if (chunk.begin >= chunk.end) continue;
    const uint64_t address = chunk.address + chunk.begin;
    const uint32_t bytes = chunk.end - chunk.begin;
    Allocation* const allocation = executor.launch().memory->find(address);
    if (allocation != nullptr && allocation->contains(address, bytes)) {
      const uint64_t offset = address - allocation->address;
      const std::byte* const stored =
          source != nullptr ? &source->data[chunk.offset + chunk.begin] : nullptr;
      executor.notify(&Observer::on_bulk_range,
                      BulkRange{who, kind, *allocation, offset, bytes, stored});
      visit(chunk, *allocation, offset);
    } else if (!std::exchange(has_reported, true)) {
      executor.notify(&Observer::on_bad_access, BadAccess{who, BadAccess::Problem::kOutOfBounds,
                                                          Space::kGlobal, kind, bytes, address});
    }
  }
}

void round_to_tf32(std::byte* data, uint32_t bytes) {
  constexpr uint32_t kDroppedBits = 13, kInfinity = 0x7F80'0000;
  for (uint32_t at = 0; at < bytes; at += 4) {
    uint32_t bits = 0;
    std::memcpy(&bits, data + at, sizeof bits);
    const bool is_nan = (bits & 0x7FFF'FFFF) > kInfinity;
    bits = is_nan ? 0x7FFF'FFFF : bits + low_bits(kDroppedBits - 1) + (bits >> kDroppedBits & 1);
    bits &= ~low_bits(kDroppedBits);
    std::memcpy(data + at, &bits, sizeof bits);
  }
}

void apply(const Update& update, std::byte* element, uint64_t operand, bool is_global) {
  uint64_t value = 0;
  std::memcpy(&value, element, update.bytes());
  value = update.function(update.mode, {value, operand, 0, is_global ? 1U : 0U});
  std::memcpy(element, &value, update.bytes());
}

}  // namespace

void load_chunks(const Culprits& who, std::span<const Chunk> chunks, const TensorMap* map,
                 SharedMemory& to) {
  std::array<uint16_t, kChunkBytes / 2> filling{};
  if (map != nullptr && map->fills_with_nan) filling.fill(kNanFill);
  for (const Chunk& chunk : chunks) {
    std::memcpy(&to.data[chunk.offset], filling.data(), kChunkBytes);
    std::memset(&to.undefined_bits[chunk.offset], 0, kChunkBytes);
  }
  for_each_in_global(who, chunks, AccessKind::kLoad, nullptr,
                     [&](const Chunk& chunk, Allocation& from, uint64_t offset) {
                       const uint32_t start = chunk.offset + chunk.begin,
                                      bytes = chunk.end - chunk.begin;
                       std::memcpy(&to.data[start], from.data + offset, bytes);
                       if (map != nullptr && map->type == Type::kTf32)
                         round_to_tf32(&to.data[start], bytes);
                       load_undefined_bytes(who, to, start, from, offset, bytes);
                     });
}

void store_chunks(const Culprits& who, std::span<const Chunk> chunks, const SharedMemory& from) {
  Executor& executor = who.warp.executor();
  executor.note_global_write();
  for_each_in_global(who, chunks, AccessKind::kStore, &from,
                     [&](const Chunk& chunk, Allocation& to, uint64_t offset) {
                       const uint32_t start = chunk.offset + chunk.begin,
                                      bytes = chunk.end - chunk.begin;
                       if (Journal* const journal = executor.journal())
                         journal->before_write(to, offset);
                       std::memcpy(to.data + offset, &from.data[start], bytes);
                       to.set_written(offset, bytes);
                       store_undefined_bytes(who, to, offset, from, start, bytes);
                     });
}

void reduce_chunks(const Culprits& who, std::span<const Chunk> chunks, const SharedMemory& from,
                   const Update& update) {
  Executor& executor = who.warp.executor();
  executor.note_global_write();
  const auto reduce = [&](const Chunk& chunk, Allocation& to, uint64_t offset) {
    if (Journal* const journal = executor.journal()) journal->before_write(to, offset);
    for (uint32_t byte = chunk.begin; byte < chunk.end; byte += update.bytes()) {
      const Contribution given = contribution_at(who, from, chunk.offset + byte, update.bytes());
      const uint64_t element = offset + byte - chunk.begin;
      update_undefined(who, update, to, element, given);
      apply(update, to.data + element, given.bits.value, true);
    }
  };
  for_each_in_global(who, chunks, AccessKind::kAtomic, nullptr, reduce);
}

void update_shared(const Culprits& who, const Update& update, SharedPlace to,
                   const Contribution& given) {
  SharedMemory& memory = to.owner->shared();
  update_undefined(who, update, memory, to.offset, given);
  apply(update, &memory.data[to.offset], given.bits.value, false);
}

void reduce_shared(const Culprits& who, const Update& update, SharedPlace to, SharedPlace from,
                   uint32_t bytes) {
  for (uint32_t byte = 0; byte < bytes; byte += update.bytes())
    update_shared(who, update, {to.owner, to.offset + byte},
                  contribution_at(who, from.owner->shared(), from.offset + byte, update.bytes()));
}

void copy_shared(SharedPlace to, SharedPlace from, uint32_t bytes) {
  SharedMemory &target = to.owner->shared(), &source = from.owner->shared();
  std::memmove(&target.data[to.offset], &source.data[from.offset], bytes);
  std::memmove(&target.undefined_bits[to.offset], &source.undefined_bits[from.offset], bytes);
  for (uint32_t byte = 0; byte < bytes && !source.origins.empty(); ++byte)
    if (const auto found = source.origins.find(from.offset + byte); found != source.origins.end())
      target.origins.insert_or_assign(to.offset + byte, Origin(found->second));
}

}  // namespace smemkit::sim
