// cp.async.bulk and cp.reduce.async.bulk, of plain bytes and of a tensor's boxes.
#include <algorithm>
#include <cstring>

#include "check/sim/address_space.hpp"
#include "check/sim/breach.hpp"
#include "check/sim/bulk_transfer.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/atomic.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/shared_address.hpp"
#include "check/sim/undefined_memory.hpp"

namespace smemkit::sim::isa {
namespace {

constexpr uint32_t kBoxAlignment = 128;
constexpr uint32_t kMapAlignment = 64;
constexpr uint32_t kMaxBoxBytes = 1 << 18;  // more than any block has

// The instruction's inputs. Addresses are generic. A tensor's is that of its map, and its
// coordinates come last.
enum Input : uint8_t {
  kTo,
  kFrom,
  kMbarrier,
  kBytes,
  kRanks,
  kIgnoredLeft,
  kIgnoredRight,
  kCoordinates
};

struct BulkCopy {
  bool to_global = false;
  bool from_global = false;
  bool is_multicast = false;
  uint32_t rank = 0;  // 0 for plain bytes
  int64_t global_offset = 0;
  AccessKind kind = AccessKind::kStore;         // at the destination
  Update update;                                // of a reduction of plain bytes
  UpdateKind tensor_update = UpdateKind::kAdd;  // whose type is the map's
};

// PTX ISA, "cp.reduce.async.bulk.tensor".
bool tensor_update_exists(UpdateKind kind, Type type) {
  using enum UpdateKind;
  if (ptx::is_float(type)) return kind == kAdd || (kind <= kMax && ptx::size_bytes(type) == 2);
  if (kind >= kIncrement) return type == Type::kU32;
  return ptx::size_bytes(type) >= 4 && (kind != kAdd || type != Type::kS64);
}

// One thread's copy. One that is refused moves nothing, but is still counted by its mbarrier.
class Issue {
 public:
  Issue(Warp& warp, const Instruction& instruction, uint32_t lane)
      : who_(warp.culprits(instruction, lane_bit(lane))),
        instruction_(instruction),
        copy_(*std::any_cast<BulkCopy>(&warp.executor().program().details[instruction.target])),
        bytes_(input(kBytes)) {}

  void run() {
    if (copy_.rank != 0) read_map();
    if (copy_.to_global) return store();
    if (!copy_.is_multicast) return deliver(input(kTo), input(kMbarrier));
    for (const uint32_t rank : Each(input(kRanks) & 0xFFFF))
      deliver(generic_in_rank(input(kTo), rank), generic_in_rank(input(kMbarrier), rank));
  }

 private:
  uint64_t input(size_t index) const {
    return who_.warp.value(instruction_.input(index), first_lane(who_.lanes));
  }
  uint64_t global_address() const {
    return input(copy_.to_global ? kTo : kFrom) + copy_.global_offset;
  }
  Executor& executor() const { return who_.warp.executor(); }

  void read_map() {
    const uint64_t address = global_address();
    Allocation* const allocation = executor().launch().memory->find(address);
    if (allocation == nullptr || !allocation->contains(address, TensorMap::kBytes))
      trap("the tensor map is in global, constant or __grid_constant__ memory");
    const uint64_t offset = address - allocation->address;
    if (address % kMapAlignment != 0) {
      executor().notify(&Observer::on_bad_access,
                        BadAccess{who_, BadAccess::Problem::kMisaligned, Space::kGlobal,
                                  AccessKind::kLoad, kMapAlignment, address});
    } else if (allocation != executor().program().arguments) {
      executor().notify(&Observer::on_bulk_range,
                        BulkRange{who_, AccessKind::kLoad, *allocation, offset, TensorMap::kBytes,
                                  nullptr, true});
    }
    const uint64_t end = offset + TensorMap::kBytes;
    if (const uint64_t missing = allocation->definedness.next_undefined(offset, end);
        missing != end)
      executor().notify(&Observer::on_undefined_use,
                        UndefinedUse{who_, UndefinedUse::Use::kAddress,
                                     origin_in_global(who_, *allocation, missing).computed()});
    std::memcpy(&map_, allocation->data + offset, sizeof map_);
    if (const std::string_view rule = map_.broken_rule(); !rule.empty()) trap(rule);
    if (map_.rank != copy_.rank) trap("the tensor map has the copy's rank");
    bytes_ = std::min<uint64_t>(map_.box_bytes(), kMaxBoxBytes);
  }

  [[noreturn]] void trap(std::string_view assertion) const {
    executor().notify(&Observer::on_trap, who_, assertion);
    throw Stop{Stop::Reason::kTrap};
  }

  std::optional<SharedPlace> locate(uint64_t address, AccessKind kind) const {
    if (copy_.rank != 0) {
      const uint64_t span = std::min<uint64_t>(map_.lines(), kMaxBoxBytes) * map_.pitch_bytes();
      return locate_shared(who_, address, span, kBoxAlignment, kind);
    }
    const auto place = locate_shared(who_, address, bytes_, kChunkBytes, kind);
    if (!place || bytes_ % kChunkBytes == 0) return place;
    return locate_shared(who_, address + bytes_, 0, kChunkBytes, kind);  // reports the odd size
  }

  std::vector<Chunk> chunks_at(uint32_t offset) const {
    std::vector<Chunk> chunks;
    if (copy_.rank != 0) {
      TensorMap::Coordinates corner{};
      for (uint32_t axis = 0; axis < copy_.rank; ++axis)
        corner[axis] = static_cast<int32_t>(input(kCoordinates + axis));
      chunks = map_.chunks(corner, offset);
    } else {
      for (uint32_t byte = 0; byte < bytes_; byte += kChunkBytes)
        chunks.push_back({offset + byte, 0, kChunkBytes, global_address() + byte});
      if (!chunks.empty()) leave_out_ends(chunks);
    }
    if (chunks.empty() || chunks[0].address % kChunkBytes == 0) return chunks;
    if (copy_.to_global || copy_.from_global)
      executor().notify(&Observer::on_bad_access,
                        BadAccess{who_, BadAccess::Problem::kMisaligned, Space::kGlobal,
                                  copy_.to_global ? copy_.kind : AccessKind::kLoad, kChunkBytes,
                                  chunks[0].address});
    for (Chunk& chunk : chunks) chunk.end = 0;
    return chunks;
  }

  // With `.ignore_oob`, the bytes at each end are not read, and arrive undefined.
  void leave_out_ends(std::span<Chunk> chunks) const {
    if (std::max(input(kIgnoredLeft), input(kIgnoredRight)) >= kChunkBytes)
      trap("the copy ignores at most 15 bytes at each end");
    chunks.front().begin = input(kIgnoredLeft);
    chunks.back().end -= input(kIgnoredRight);
  }

  void forget_ends(SharedPlace to) const {
    SharedMemory& memory = to.owner->shared();
    const auto forget = [&](uint32_t offset) {
      memory.undefined_bits[offset] = std::byte{0xFF};
      memory.origins.erase(offset);
    };
    for (uint32_t byte = 0; byte < std::min(bytes_, kChunkBytes); ++byte) {
      if (byte < input(kIgnoredLeft)) forget(to.offset + byte);
      if (byte < input(kIgnoredRight)) forget(to.offset + bytes_ - 1 - byte);
    }
  }

  void announce(const Block& owner, std::span<const Chunk> chunks, AccessKind kind,
                SharedPlace mbarrier = {}) const {
    std::vector<uint32_t> offsets;
    for (const Chunk& chunk : chunks) offsets.push_back(chunk.offset);
    executor().notify(&Observer::on_engine_access,
                      EngineAccess{who_, Engine::kBulkCopy, kind, owner, offsets, mbarrier.owner,
                                   mbarrier.offset});
  }

  void store() const {
    if (map_.has_gaps)
      throw Stop{Stop::Reason::kUnsupported, who_.site,
                 "cp.async.bulk.tensor from padded elements"};
    for (uint32_t axis = 0; axis < copy_.rank; ++axis)
      if (const auto start = static_cast<int32_t>(input(kCoordinates + axis)); start < 0)
        report({who_, Rule::kStoreCoordinate, {axis, start}});
    const std::optional<SharedPlace> from = locate(input(kFrom), AccessKind::kLoad);
    if (!from) return;
    const std::vector<Chunk> chunks = chunks_at(from->offset);
    announce(*from->owner, chunks, AccessKind::kLoad);
    if (copy_.kind == AccessKind::kStore) return store_chunks(who_, chunks, from->owner->shared());
    reduce_chunks(who_, chunks, from->owner->shared(),
                  copy_.rank != 0 ? tensor_update() : copy_.update);
  }

  Update tensor_update() const {
    if (!tensor_update_exists(copy_.tensor_update, map_.type))
      report_and_stop({who_, Rule::kReductionType});
    Update update =
        update_of(copy_.tensor_update, map_.type == Type::kTf32 ? Type::kF32 : map_.type);
    update.mode.flush_subnormals = map_.flushes_subnormals;
    return update;
  }

  void deliver(uint64_t address, uint64_t mbarrier_address) const {
    const SharedPlace mbarrier = locate_mbarrier(who_, mbarrier_address);
    const MbarrierAccess counter(who_, mbarrier);
    if (const std::optional<SharedPlace> to = locate(address, copy_.kind)) {
      if (to->owner != mbarrier.owner)
        report_and_stop(
            {who_, Rule::kCopyMbarrierBlock, {mbarrier.owner->rank(), to->owner->rank()}});
      const std::vector<Chunk> chunks = chunks_at(to->offset);
      announce(*to->owner, chunks, copy_.kind, mbarrier);
      if (copy_.from_global) {
        load_chunks(who_, chunks, copy_.rank != 0 ? &map_ : nullptr, to->owner->shared());
        forget_ends(*to);
      } else if (const std::optional<SharedPlace> from = locate(input(kFrom), AccessKind::kLoad)) {
        announce(*from->owner, chunks_at(from->offset), AccessKind::kLoad, mbarrier);
        copy_.kind == AccessKind::kStore ? copy_shared(*to, *from, bytes_)
                                         : reduce_shared(who_, copy_.update, *to, *from, bytes_);
      }
    }
    counter.add_pending(0, -int64_t{bytes_});
  }

  Culprits who_;
  const Instruction& instruction_;
  const BulkCopy& copy_;
  uint32_t bytes_;
  TensorMap map_;
};

void run_copy(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const Operand& input : instruction.inputs())
    warp.require_defined(instruction, input, lanes, UndefinedUse::Use::kAddress);
  for (const uint32_t lane : Each(lanes)) Issue(warp, instruction, lane).run();
}

void commit_group(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.executor().notify(&Observer::on_engine_commit, warp.culprits(instruction, lanes),
                         Engine::kBulkCopy);
}

template <bool kOnlyForReads>
void wait_for_groups(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.executor().notify(&Observer::on_engine_wait,
                         EngineWait{warp.culprits(instruction, lanes), Engine::kBulkCopy,
                                    instruction.target, kOnlyForReads});
}

// The destination's space comes first. True for global memory.
bool accept_side(Decoder& decoder) {
  return decoder.expect_any({"global", "shared::cluster", "shared::cta", "shared"}) == 0;
}

void accept_bulk_reduction(Decoder& decoder, BulkCopy& copy) {
  copy.kind = AccessKind::kAtomic;
  if (copy.rank == 0) {
    copy.update = accept_reduction(decoder);
    copy.update.mode.flush_subnormals = false;  // as on an H100, though the manual says otherwise
  } else {
    copy.tensor_update = accept_update_kind(decoder);
  }
  Decoder::require(!copy.from_global && !copy.is_multicast &&
                   copy.tensor_update < UpdateKind::kExchange);
  decoder.program().blocks_communicate |= copy.to_global;
}

void define_transfer(Decoder& decoder) {
  BulkCopy copy{.to_global = accept_side(decoder),
                .from_global = accept_side(decoder),
                .is_multicast = decoder.accept("multicast::cluster")};
  if (decoder.accept("tensor")) copy.rank = 1 + decoder.expect_any({"1d", "2d", "3d", "4d", "5d"});
  Decoder::require(decoder.accept(copy.to_global ? "bulk_group" : "mbarrier::complete_tx::bytes") &&
                   (copy.to_global != copy.from_global || (copy.rank == 0 && !copy.to_global)));
  if (decoder.accept("reduce")) accept_bulk_reduction(decoder, copy);

  std::vector<Operand> inputs(kCoordinates, decoder.constant(0));
  size_t next = 0;
  const auto read_address = [&](Input input, bool is_global) {
    ptx::Operand address = decoder.operand(next++);
    if (is_global && copy.rank != 0) {
      Decoder::require(address.elements.size() == 1 &&
                       address.elements[0].elements.size() == copy.rank);
      for (const ptx::Operand& coordinate : address.elements[0].elements)
        inputs.push_back(decoder.input(coordinate, Type::kS32));
      address.elements.clear();
    }
    MemoryMode mode{.space = is_global ? Space::kGlobal : Space::kShared};
    const Operand base = decoder.address(address, mode);
    mode.is_cluster_wide &= input != kFrom;
    if (is_global) copy.global_offset = mode.offset;
    inputs[input] = is_global ? base : emit_generic_address(decoder, base, mode);
  };
  read_address(kTo, copy.to_global);
  read_address(kFrom, copy.from_global);
  if (copy.rank == 0) inputs[kBytes] = decoder.input(next++, Type::kU32);
  if (copy.from_global && copy.rank == 0 && decoder.accept("ignore_oob"))
    for (const Input end : {kIgnoredLeft, kIgnoredRight})
      inputs[end] = decoder.input(next++, Type::kU32);
  if (!copy.to_global) read_address(kMbarrier, false);
  if (copy.is_multicast) inputs[kRanks] = decoder.input(next++, Type::kU16);

  Program& program = decoder.program();
  Instruction& instruction = decoder.emit(run_copy, {}, inputs, Dataflow::kCustom);
  instruction.memory.scope = Scope::kBlock;
  instruction.target = program.details.size();
  program.details.emplace_back(copy);
  program.uses_async_proxy = program.has_fine_ordering = true;
}

}  // namespace

void define_bulk_copy(Decoder& decoder) {
  if (decoder.accept("commit_group")) {
    decoder.emit(commit_group, {}, {});
  } else if (decoder.accept("wait_group")) {
    const Handler wait = decoder.accept("read") ? wait_for_groups<true> : wait_for_groups<false>;
    const uint32_t left_pending = decoder.integer(0);
    decoder.emit(wait, {}, {}).target = left_pending;
  } else {
    define_transfer(decoder);
  }
}

}  // namespace smemkit::sim::isa
