// tensormap.replace, and the fences that pass a changed map on to tensor copies. Both instructions
// move the whole map by ordinary accesses, which are checked like any others but not counted.
#include <cstring>

#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/operand_checks.hpp"
#include "check/sim/memory_access.hpp"
#include "check/sim/tensor_map.hpp"

namespace smemkit::sim::isa {
namespace {

using Field = TensorMap::Field;

constexpr uint32_t kMapWords = TensorMap::kBytes / 4;
constexpr uint32_t kPieceWords = kChunkBytes / 4;

struct MapPlace {
  Operand base;
  MemoryMode mode;
};

MapPlace read_place(Decoder& decoder, size_t index, Space space) {
  MemoryMode mode{.space = space, .width = kChunkBytes, .is_uncounted = true};
  return {decoder.address(decoder.operand(index), mode), mode};
}

// Only the lanes in the target take part.
void access_piece(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  static const Handler load = load_handler(Space::kGeneric), store = store_handler();
  if ((lanes & instruction.target) == 0) return;
  (instruction.memory.kind == AccessKind::kLoad ? load : store)(warp, instruction,
                                                                lanes & instruction.target);
}

void emit_map_access(Decoder& decoder, MapPlace place, AccessKind kind,
                     const std::vector<Operand>& words, LaneMask lanes) {
  place.mode.kind = kind;
  for (auto first = words.begin(); first != words.end(); first += kPieceWords) {
    Instruction& access =
        emit_access(decoder, place.mode, place.base, {first, first + kPieceWords});
    access.run = access_piece;
    access.target = lanes;
    place.mode.offset += kChunkBytes;
  }
}

std::vector<Operand> emit_map_load(Decoder& decoder, const MapPlace& place, LaneMask lanes) {
  std::vector<Operand> words(kMapWords);
  for (Operand& word : words) word = decoder.temporary();
  emit_map_access(decoder, place, AccessKind::kLoad, words, lanes);
  return words;
}

// Changes the map's words in place, so undefined ones stay so. The variant is the field, and the
// target its axis.
void replace_field(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Operand& value = instruction.operands.back();
  warp.require_defined(instruction, value, lanes, UndefinedUse::Use::kAddress);
  for (const uint32_t lane : Each(lanes)) {
    std::array<uint32_t, kMapWords> words;
    for (uint32_t i = 0; i < kMapWords; ++i) words[i] = warp.row(instruction.output(i))[lane];
    TensorMap map;
    if (words != decltype(words){}) std::memcpy(static_cast<void*>(&map), words.data(), sizeof map);
    map.replace(Field{instruction.mode.variant}, instruction.target, warp.value(value, lane));
    std::memcpy(words.data(), &map, sizeof map);
    for (uint32_t i = 0; i < kMapWords; ++i) warp.row(instruction.output(i))[lane] = words[i];
  }
}

void define_replace(Decoder& decoder) {
  decoder.expect({"tile", "b1024"});
  const Field field{decoder.expect_any(
      {"global_address", "rank", "box_dim", "global_dim", "global_stride", "element_stride",
       "elemtype", "swizzle_mode", "fill_mode", "interleave_layout", "swizzle_atomicity"})};
  const bool has_axis = field >= Field::kBoxSide && field <= Field::kStep;
  const uint64_t axis = has_axis ? decoder.integer(1) : 0;
  const size_t last = has_axis ? 2 : 1;
  Decoder::require(axis < TensorMap::kMaxRank &&
                   (field < Field::kElement || decoder.integer(last) < TensorMap::choices(field)));
  const Operand value = decoder.input(last, decoder.type({Type::kB32, Type::kB64}));
  const MapPlace place = read_place(decoder, 0, decoder.accept_space());

  MapPlace unseen = place;  // whatever races with the read does so with the write
  unseen.mode.role = LoadRole::kSpeculated;
  const std::vector<Operand> words = emit_map_load(decoder, unseen, kAllLanes);
  std::vector<Operand> inputs = words;
  inputs.push_back(value);
  Instruction& change = decoder.emit(replace_field, words, inputs, Dataflow::kCustom);
  change.mode.variant = static_cast<uint8_t>(field);
  change.target = axis;
  change.memory.scope = Scope::kBlock;
  emit_map_access(decoder, place, AccessKind::kStore, words, kAllLanes);
}

// The input of an acquiring fence is the map's address.
void run_fence(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Operand& base = instruction.input(0);
  warp.require_defined(instruction, base, lanes, UndefinedUse::Use::kAddress);
  while (lanes != 0) {
    const uint64_t value = warp.value(base, first_lane(lanes));
    LaneMask alike = 0;
    for (const uint32_t lane : Each(lanes))
      if (warp.value(base, lane) == value) alike |= lane_bit(lane);
    lanes &= ~alike;
    warp.executor().notify(&Observer::on_tensor_map_fence, warp.culprits(instruction, alike),
                           instruction.memory, value + instruction.memory.offset);
  }
}

MemoryMode accept_fence(Decoder& decoder) {
  const bool acquires = decoder.expect_any({"acquire", "release"}) == 0;
  const std::optional<Scope> scope = accept_scope(decoder);
  if (!scope) Decoder::refuse();
  decoder.program().has_fine_ordering = true;
  return {.scope = *scope, .acquires = acquires, .releases = !acquires};
}

void emit_fence(Decoder& decoder, MemoryMode mode) {
  Operand base = decoder.constant(0);
  if (mode.acquires) {
    Decoder::require(decoder.integer(1) == TensorMap::kBytes);
    base = decoder.address(decoder.operand(0), mode);
  }
  decoder.emit(run_fence, {}, {base}, Dataflow::kCustom).memory = mode;
}

// The first lane copies for the warp.
void define_fenced_copy(Decoder& decoder) {
  decoder.expect({"global", "shared::cta", "tensormap::generic", "sync", "aligned"});
  const MemoryMode fence = accept_fence(decoder);
  Decoder::require(fence.releases && decoder.integer(2) == TensorMap::kBytes);
  const MapPlace to = read_place(decoder, 0, Space::kGlobal);
  const MapPlace from = read_place(decoder, 1, Space::kShared);
  emit_whole_warp_sync(decoder);
  emit_map_access(decoder, to, AccessKind::kStore, emit_map_load(decoder, from, 1), 1);
  emit_whole_warp_sync(decoder);
  emit_fence(decoder, fence);
}

void define_tensormap(Decoder& decoder) {
  if (decoder.expect_any({"replace", "cp_fenceproxy"}) == 0) return define_replace(decoder);
  define_fenced_copy(decoder);
}

constexpr InstructionDef kInstructions[] = {{"tensormap", define_tensormap}};

}  // namespace

Family tensor_map_instructions() { return kInstructions; }

void define_tensor_map_fence(Decoder& decoder) { emit_fence(decoder, accept_fence(decoder)); }

}  // namespace smemkit::sim::isa
