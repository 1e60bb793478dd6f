// Records one block's accesses and barriers, for --trace.
#include <algorithm>
#include <cstring>

#include "check/analysis/analysis.hpp"
#include "check/sim/undefined_memory.hpp"

namespace smemkit::analysis {
namespace {

diag::TraceAction action_of(const sim::WarpAccess& access) {
  using enum diag::TraceAction;
  const bool is_shared = access.space == sim::Space::kShared;
  if (access.kind == sim::AccessKind::kLoad) return is_shared ? kSharedLoad : kGlobalLoad;
  if (access.kind == sim::AccessKind::kStore) return is_shared ? kSharedStore : kGlobalStore;
  return is_shared ? kSharedAtomic : kGlobalAtomic;
}

diag::ValueType value_type(ptx::Type type) {
  if (ptx::is_packed(type) || type == ptx::Type::kBf16 || ptx::is_bits(type))
    return diag::ValueType::kBits;
  if (ptx::is_float(type)) return diag::ValueType::kFloat;
  return ptx::is_signed(type) ? diag::ValueType::kSigned : diag::ValueType::kUnsigned;
}

// Fills in the value of the scalar that starts at `byte` of a lane's access.
void read_value(const sim::WarpAccess& access, uint32_t lane, uint32_t byte,
                diag::TraceEvent& event) {
  const bool is_store = access.kind == sim::AccessKind::kStore;
  for (uint32_t i = 0; i < event.size_bytes; ++i, ++byte) {
    const std::byte value =
        is_store ? access.stored_byte(lane, byte) : access.memory[access.offsets[lane] + byte];
    const sim::Undefined undefined =
        is_store ? access.warp->undefined(access.instruction->input(1 + byte / 4), lane)
                 : sim::undefined_in_memory(access, lane, byte / 4);
    event.bits |= static_cast<uint64_t>(value) << 8 * i;
    event.defined &= (undefined.bits >> byte % 4 * 8 & 0xFF) == 0;
  }
}

class TraceRecorder final : public Analysis {
 public:
  TraceRecorder(const Narrator& narrator, const diag::Dim3& block)
      : narrator_(narrator), block_(block) {}

  bool watches(sim::Space) const override { return true; }

  void on_block_start(const sim::Block& block) override {
    if (block.coordinates() != block_) return;
    trace_ = {.kernel = narrator_.launch().program->name,
              .block_index = block_,
              .block_size = narrator_.launch().block};
    has_trace_ = true;
  }

  void on_access(const sim::WarpAccess& access) override {
    if (access.warp->block().coordinates() != block_) return;
    const sim::Instruction& instruction = *access.instruction;
    if (instruction.memory.role == sim::LoadRole::kSpeculated) return;
    const uint32_t size = std::min({ptx::size_bytes(instruction.mode.type), access.width, 8U});
    if (!has_room(sim::count_lanes(access.lanes) * (access.width / size))) return;
    const diag::SourceLocation where = narrator_.line(access.site);
    for (const uint32_t lane : sim::Each(access.lanes)) {
      const uint64_t address = access.base_address() + access.offsets[lane];
      const Object object = narrator_.object_at(access.space, address);
      for (uint32_t byte = 0; byte < access.width; byte += size) {
        if ((access.used_bytes >> byte & 1) == 0) continue;
        const int32_t first_register = instruction.value_register;
        diag::TraceEvent event{
            .action = action_of(access),
            .thread = access.warp->thread(lane),
            .where = where,
            .variable = object.name.empty() ? object.phrase : object.name,
            .offset_bytes = static_cast<int64_t>(address + byte - object.start),
            .size_bytes = size,
            .type = value_type(instruction.mode.type),
            .value_register =
                first_register < 0 ? -1 : first_register + static_cast<int32_t>(byte / size)};
        read_value(access, lane, byte, event);
        trace_.events.push_back(std::move(event));
      }
    }
  }

  void on_barrier_release(const sim::BarrierRelease& release) override {
    if (release.block.coordinates() != block_ || release.waiting_warps == 0) return;
    uint32_t threads = 0;
    for (const uint32_t index : sim::Each(release.waiting_warps))
      threads += sim::count_lanes(release.block.warps()[index].live_lanes());
    const sim::Warp& first = release.block.warps()[std::countr_zero(release.waiting_warps)];
    add_barrier(diag::TraceAction::kBarrier, {first, release.site, first.live_lanes()}, threads);
  }

  void on_warp_sync(const sim::Culprits& who) override {
    if (who.warp.block().coordinates() == block_)
      add_barrier(diag::TraceAction::kWarpBarrier, who, sim::count_lanes(who.lanes));
  }

  void absorb(Analysis& other) override {
    auto& recorder = static_cast<TraceRecorder&>(other);
    if (!recorder.has_trace_) return;
    trace_ = std::move(recorder.trace_);
    has_trace_ = true;
  }

  void report(Report& report) const override {
    if (has_trace_) report.trace = trace_;
  }

 private:
  // Once something is left out, so is all that follows.
  bool has_room(uint64_t events) {
    if (trace_.omitted_events == 0 && trace_.events.size() + events <= diag::kMaxTraceEvents)
      return true;
    trace_.omitted_events += events;
    return false;
  }

  void add_barrier(diag::TraceAction action, const sim::Culprits& who, uint32_t threads) {
    if (has_room(1))
      trace_.events.push_back({.action = action,
                               .thread = who.first_thread(),
                               .where = narrator_.line(who.site),
                               .thread_count = threads});
  }

  const Narrator& narrator_;
  diag::Dim3 block_;
  diag::Trace trace_;
  bool has_trace_ = false;
};

}  // namespace

std::unique_ptr<Analysis> make_trace_recorder(const Context& context) {
  if (!context.trace_block) return nullptr;
  return std::make_unique<TraceRecorder>(context.narrator, *context.trace_block);
}

}  // namespace smemkit::analysis
