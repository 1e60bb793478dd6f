#include "check/analysis/race/dropped_reads.hpp"

#include <algorithm>

#include "check/sim/block.hpp"

namespace smemkit::analysis {
namespace {

using sim::Dataflow;
using sim::Each;
using sim::LaneMask;

// Of a block's values, and of a launch's dropped reads. Beyond it, all reads count as used.
constexpr size_t kMostTraced = 1 << 20;

// Whether its inputs can matter in no other way than through its outputs.
bool only_computes(const sim::Instruction& instruction) {
  return instruction.output_count != 0 && instruction.memory.kind == sim::AccessKind::kNone &&
         instruction.memory.scope == sim::Scope::kNone &&
         (instruction.flow == sim::Flow::kNext || instruction.flow == sim::Flow::kCollective);
}

}  // namespace

sim::Row& ReadTracer::BlockTrace::row(const sim::Warp& warp, const sim::Operand& operand,
                                      uint32_t word) {
  std::vector<sim::Row>& rows = registers[warp.index()];
  const size_t index = warp.register_row(operand) + word;
  if (index >= rows.size()) rows.resize(index + 1);
  return rows[index];
}

ReadTracer::ValueId ReadTracer::BlockTrace::combine(ValueId a, ValueId b) {
  if (a == b || values[b].is_used) return a;
  if (values[a].is_used) return b;
  values.push_back({.sources = {a, b}});
  return values.size() - 1;
}

void ReadTracer::BlockTrace::use(ValueId value) {
  if (values[value].is_used) return;
  for (std::vector<ValueId> pending = {value}; !pending.empty();) {
    Value& next = values[pending.back()];
    pending.pop_back();
    if (!std::exchange(next.is_used, true))
      pending.insert(pending.end(), next.sources.begin(), next.sources.end());
  }
}

ReadTracer::ValueId ReadTracer::BlockTrace::value_of(const sim::Warp& warp,
                                                     const sim::Operand& operand, uint32_t lane) {
  ValueId value = 0;
  for (uint32_t word = 0; operand.is_register() && word < operand.rows; ++word)
    value = combine(value, row(warp, operand, word)[lane]);
  return value;
}

ReadTracer::ValueId ReadTracer::BlockTrace::result_of(const sim::Warp& warp,
                                                      const sim::Instruction& instruction,
                                                      uint32_t lane) {
  const auto input = [&](size_t index) { return value_of(warp, instruction.input(index), lane); };
  const auto bits = [&](size_t index) { return warp.value(instruction.input(index), lane); };
  if (instruction.dataflow == Dataflow::kSelect)
    return combine(input(2), input(bits(2) != 0 ? 0 : 1));
  if (instruction.dataflow == Dataflow::kAnd || instruction.dataflow == Dataflow::kOr) {
    const uint64_t ones = instruction.output().rows > 1 ? ~uint64_t{0} : ~uint32_t{0};
    for (const size_t index : {0, 1})
      if (bits(index) == (instruction.dataflow == Dataflow::kAnd ? 0 : ones) && input(index) == 0)
        return 0;
  }
  ValueId result = 0;
  for (size_t index = 0; index < instruction.inputs().size(); ++index)
    result = combine(result, input(index));
  return result;
}

void ReadTracer::BlockTrace::set_outputs(const sim::Warp& warp, const sim::Instruction& instruction,
                                         uint32_t lane, ValueId value) {
  for (const sim::Operand& output : instruction.outputs())
    for (uint32_t word = 0; word < output.rows; ++word) row(warp, output, word)[lane] = value;
}

void ReadTracer::on_block_start(const sim::Block& block) {
  if (is_tracing_ && block.slot() >= blocks_.size()) blocks_.resize(block.slot() + 1);
}

void ReadTracer::on_step(const sim::Warp& warp, const sim::Instruction& instruction,
                         LaneMask lanes) {
  if (!is_tracing_) return;
  BlockTrace& trace = blocks_[warp.block().slot()];
  if (trace.registers[warp.index()].empty()) return;
  if (instruction.is_guarded) {
    for (const uint32_t lane : Each(lanes))
      trace.use(trace.value_of(warp, instruction.guard, lane));
    const LaneMask holds = sim::true_lanes(warp.row(instruction.guard));
    lanes &= instruction.guard_is_negated ? ~holds : holds;
  }
  // Any lane may get any other's value, and lanes that are elsewhere are out of sight.
  const bool crosses_lanes = instruction.dataflow == Dataflow::kCustom;
  const bool is_use = !only_computes(instruction) || (crosses_lanes && lanes != warp.live_lanes());
  ValueId of_all_lanes = 0;
  for (const uint32_t lane : Each(lanes)) {
    const ValueId result = trace.result_of(warp, instruction, lane);
    if (is_use) trace.use(result);
    if (crosses_lanes) of_all_lanes = trace.combine(of_all_lanes, result);
    trace.set_outputs(warp, instruction, lane, result);
  }
  for (const uint32_t lane : Each(crosses_lanes ? lanes : 0))
    trace.set_outputs(warp, instruction, lane, of_all_lanes);
  if (trace.values.size() > kMostTraced) give_up();
}

void ReadTracer::on_access(const sim::WarpAccess& access) {
  const sim::Instruction& instruction = *access.instruction;
  if (!is_tracing_ || access.kind != sim::AccessKind::kLoad) return;
  const sim::Warp& warp = *access.warp;
  BlockTrace& trace = blocks_[warp.block().slot()];
  for (const uint32_t lane : Each(access.lanes)) {
    const ReadKey key(warp_id(warp.block().index(), warp.index()), lane, access.site,
                      access.base_address() + access.offsets[lane]);
    if (!reads_.sectors.contains(key.sector)) continue;
    const auto [read, is_new] = trace.reads.try_emplace(key, trace.values.size());
    if (is_new) trace.values.push_back({.is_used = instruction.output_count == 0});
    trace.set_outputs(warp, instruction, lane, read->second);
  }
}

void ReadTracer::on_block_end(const sim::Block& block) {
  if (!is_tracing_) return;
  const BlockTrace trace = std::exchange(blocks_[block.slot()], {});
  for (const auto& [key, value] : trace.reads) {
    const bool is_dropped = !trace.values[value].is_used;
    if (is_dropped) reads_.dropped.insert(key);
    if (!reads_.witnesses.contains(key)) continue;
    --open_witnesses_;
    has_dropped_witness_ |= is_dropped;
  }
  if ((open_witnesses_ == 0 && !has_dropped_witness_) || reads_.dropped.size() > kMostTraced)
    give_up();
}

void ReadTracer::give_up() {
  is_tracing_ = false;
  blocks_.clear();
  reads_.dropped.clear();
}

}  // namespace smemkit::analysis
