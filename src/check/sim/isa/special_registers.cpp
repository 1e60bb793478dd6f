// %tid and its kin.
#include <algorithm>

#include "check/sim/address_space.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/vectorized.hpp"

namespace smemkit::sim::isa {
namespace {

// Reading a clock takes time, so that a loop that waits for it ends.
constexpr uint64_t kCyclesPerClockRead = 32;

const Launch& launch(const Warp& warp) { return warp.executor().launch(); }
uint64_t clock(const Warp& warp, uint32_t) {
  return warp.block().advance_clock(kCyclesPerClockRead);
}
template <uint32_t kOffset>
uint64_t reserved_shared(const Warp& warp, uint32_t) {
  return with_rank(kOffset, warp.block().rank());
}
uint64_t one(const Warp&, uint32_t) { return 1; }
uint64_t block_index(const Warp& warp, uint32_t axis) { return warp.block().coordinates()[axis]; }
uint64_t grid_size(const Warp& warp, uint32_t axis) { return launch(warp).grid[axis]; }
uint64_t cluster_size(const Warp& warp, uint32_t axis) { return launch(warp).cluster[axis]; }

// The same in every lane.
struct UniformRegister {
  std::string_view name;
  uint64_t (*read)(const Warp&, uint32_t axis);
};

constexpr UniformRegister kUniformRegisters[] = {
    {"%ntid", [](const Warp& w, uint32_t axis) -> uint64_t { return launch(w).block[axis]; }},
    {"%ctaid", block_index},
    {"%nctaid", grid_size},
    {"%warpid", [](const Warp& w, uint32_t) -> uint64_t { return w.index(); }},
    {"%nwarpid",
     [](const Warp& w, uint32_t) -> uint64_t {
       return launch(w).architecture->max_threads_per_sm / kWarpSize;
     }},
    {"%smid",
     [](const Warp& w, uint32_t) { return w.block().index() % launch(w).architecture->sm_count; }},
    {"%nsmid",
     [](const Warp& w, uint32_t) -> uint64_t { return launch(w).architecture->sm_count; }},
    {"%gridid", one},
    {"%clock", clock},
    {"%clock64", clock},
    {"%globaltimer", clock},
    {"%globaltimer_lo", clock},
    {"%clock_hi", [](const Warp& w, uint32_t) { return clock(w, 0) >> 32; }},
    {"%globaltimer_hi", [](const Warp& w, uint32_t) { return clock(w, 0) >> 32; }},
    {"%dynamic_smem_size",
     [](const Warp& w, uint32_t) -> uint64_t { return launch(w).dynamic_shared_bytes; }},
    {"%total_smem_size",
     [](const Warp& w, uint32_t) -> uint64_t {
       return launch(w).program->static_shared_bytes + launch(w).dynamic_shared_bytes;
     }},
    // Cooperative groups find the grid's workspace here, and their scratch in reserved shared
    // memory.
    {"%envreg1", [](const Warp& w, uint32_t) { return launch(w).grid_workspace >> 32; }},
    {"%envreg2", [](const Warp& w, uint32_t) { return launch(w).grid_workspace & 0xFFFF'FFFF; }},
    {"%reserved_smem_offset_0", reserved_shared<0>},
    {"%reserved_smem_offset_1", reserved_shared<256>},
    {"%clusterid",
     [](const Warp& w, uint32_t a) { return block_index(w, a) / cluster_size(w, a); }},
    {"%nclusterid", [](const Warp& w, uint32_t a) { return grid_size(w, a) / cluster_size(w, a); }},
    {"%cluster_ctaid",
     [](const Warp& w, uint32_t a) { return block_index(w, a) % cluster_size(w, a); }},
    {"%cluster_nctaid", cluster_size},
    {"%cluster_ctarank", [](const Warp& w, uint32_t) -> uint64_t { return w.block().rank(); }},
    {"%cluster_nctarank",
     [](const Warp& w, uint32_t) -> uint64_t { return launch(w).cluster_blocks(); }},
    {"%is_explicit_cluster",
     [](const Warp& w, uint32_t) -> uint64_t { return launch(w).has_explicit_cluster ? ~0U : 0; }},
};

// The same in every warp.
struct LaneRegister {
  std::string_view name;
  uint32_t (*of)(uint32_t lane);
};

constexpr LaneRegister kLaneRegisters[] = {
    {"%laneid", [](uint32_t lane) { return lane; }},
    {"%lanemask_eq", lane_bit},
    {"%lanemask_lt", low_bits},
    {"%lanemask_le", [](uint32_t lane) { return low_bits(lane + 1); }},
    {"%lanemask_gt", [](uint32_t lane) { return ~low_bits(lane + 1); }},
    {"%lanemask_ge", [](uint32_t lane) { return ~low_bits(lane); }},
    {"WARP_SZ", [](uint32_t) { return kWarpSize; }},
};

void read_uniform(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const uint64_t value = kUniformRegisters[instruction.target].read(warp, instruction.mode.variant);
  fill(warp.rows(instruction.output())[0], value, lanes);
  fill(warp.rows(instruction.output())[1], value >> 32, lanes);
}

void read_thread_index(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  blend(warp.row(instruction.output()),
        warp.executor().thread_coordinates(warp.index(), instruction.mode.variant), lanes);
}

void read_lane_register(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const uint32_t lane : Each(lanes))
    warp.row(instruction.output())[lane] = kLaneRegisters[instruction.target].of(lane);
}

}  // namespace

Operand read_special_register(Decoder& decoder, const ptx::Operand& name) {
  const size_t axis = name.component.empty() ? 0 : std::string_view("xyz").find(name.component);
  Decoder::require(axis < 3);
  const auto emit = [&](Handler handler, Type type, size_t index) {
    const Operand result = decoder.temporary(type);
    Instruction& instruction = decoder.emit(handler, {result}, {});
    instruction.target = index;
    instruction.mode.variant = axis;
    return result;
  };
  if (name.name == "%tid") return emit(vectorized<&read_thread_index>(), Type::kU32, 0);
  if (const auto* found = std::ranges::find(kUniformRegisters, name.name, &UniformRegister::name);
      found != std::end(kUniformRegisters))
    return emit(vectorized<&read_uniform>(), Type::kU64, found - kUniformRegisters);
  if (const auto* found = std::ranges::find(kLaneRegisters, name.name, &LaneRegister::name);
      found != std::end(kLaneRegisters))
    return emit(read_lane_register, Type::kU32, found - kLaneRegisters);
  Decoder::refuse(std::string(name.name));
}

}  // namespace smemkit::sim::isa
