// Branches, calls and barriers. The warp's own loop carries these out.
#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/operand_checks.hpp"

namespace smemkit::sim::isa {
namespace {

void define_bra(Decoder& decoder) {
  const uint32_t target = decoder.label(decoder.operand(0).name).instruction;
  decoder.emit(Flow::kBranch).target = target;
}

void define_brx(Decoder& decoder) {
  Decoder::require(decoder.accept("idx") && !decoder.syntax().guard);
  const std::vector<std::string_view>& names =
      decoder.label(decoder.operand(1).name).branch_targets;
  const Operand index =
      at_most(decoder, decoder.input(0, Type::kU32), names.size() - 1, Rule::kBranchIndex);
  uint32_t number = 0;
  for (const std::string_view name : names) {
    const Operand is_chosen = equals(decoder, index, number++);
    Instruction& branch = decoder.emit(Flow::kBranch);
    branch.target = decoder.label(name).instruction;
    branch.guard = is_chosen;
    branch.is_guarded = true;
  }
}

std::vector<Slot> slots_of(Decoder& decoder, size_t index) {
  std::vector<Slot> slots;
  if (index >= decoder.operand_count()) return slots;
  for (const ptx::Operand& element : decoder.operand(index).elements) {
    const std::optional<Symbol> symbol = decoder.symbol(element.name);
    if (!symbol || symbol->kind != Symbol::Kind::kInFrame) Decoder::refuse();
    slots.push_back(symbol->slot);
  }
  return slots;
}

void define_call(Decoder& decoder) {
  const size_t callee = decoder.operand(0).kind == ptx::Operand::Kind::kList ? 1 : 0;
  Call call{.arguments = slots_of(decoder, callee + 1)};
  if (callee == 1) call.results = slots_of(decoder, 0);
  decoder.skip_operands(callee + 2, "prototype");
  Program& program = decoder.program();
  const std::string_view name = decoder.operand(callee).name;
  if (decoder.symbols().is_external_function(name)) {
    const Handler builtin = builtin_function(name, call);
    if (builtin == nullptr) Decoder::refuse("call " + std::string(name));
    decoder.emit(builtin, {}, {}, Dataflow::kCustom).target = program.calls.size();
    program.blocks_communicate |= name == "vprintf";
  } else {
    decoder.emit(Flow::kCall, {decoder.input(callee, Type::kU64)}).target = program.calls.size();
  }
  program.calls.push_back(std::move(call));
}

template <Flow kFlow>
void define_leaving(Decoder& decoder) {
  decoder.emit(kFlow);
}

void run_trap(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.executor().notify(&Observer::on_trap, warp.culprits(instruction, lanes), std::string_view());
  throw Stop{Stop::Reason::kTrap};
}

void run_sleep(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.block().advance_clock(warp.row(instruction.input(0))[first_lane(lanes)]);
}

void define_nanosleep(Decoder& decoder) {
  decoder.emit(run_sleep, {}, {decoder.input(0, decoder.type({Type::kU32}))});
}

// `bar` is `barrier.aligned`.
void define_barrier(Decoder& decoder, bool is_aligned) {
  if (decoder.accept("cluster")) {
    if (is_aligned) emit_convergence_check(decoder);
    return define_cluster_barrier(decoder);
  }
  if (decoder.accept("warp") && decoder.accept("sync")) {
    emit_warp_sync(decoder, decoder.input(0, Type::kB32));
    return;
  }
  const bool reduces = decoder.accept("red");
  const uint8_t kind = reduces ? 2 + decoder.expect_any({"popc", "and", "or"})
                               : decoder.expect_any({"sync", "arrive"});
  const size_t id = reduces ? 1 : 0, count = decoder.operand_count();
  const bool has_thread_count = count == (reduces ? 4 : 2);
  std::vector<Operand> outputs;
  std::vector<Operand> inputs = {
      decoder.input(id, Type::kU32),
      has_thread_count ? decoder.input(id + 1, Type::kU32) : decoder.constant(0)};
  if (reduces) {
    outputs.push_back(decoder.output(0, decoder.type({Type::kU32, Type::kPred})));
    inputs.push_back(decoder.input(count - 1, Type::kPred));
  }
  Instruction& barrier = decoder.emit(nullptr, outputs, inputs);
  barrier.flow = Flow::kBarrier;
  barrier.mode.variant = kind;
  barrier.is_aligned = is_aligned;
  decoder.program().has_fine_ordering |= has_thread_count;
}

template <void (Observer::*kEvent)(const Culprits&)>
void announce(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.executor().notify(kEvent, warp.culprits(instruction, lanes));
}

void define_griddepcontrol(Decoder& decoder) {
  constexpr Handler kHandlers[] = {announce<&Observer::on_wait_for_prerequisites>,
                                   announce<&Observer::on_launch_dependents>};
  decoder.emit(kHandlers[decoder.expect_any({"wait", "launch_dependents"})], {}, {});
}

constexpr InstructionDef kInstructions[] = {
    {"bra", define_bra},
    {"brx", define_brx},
    {"call", define_call},
    {"ret", define_leaving<Flow::kReturn>},
    {"exit", define_leaving<Flow::kExit>},
    {"trap", [](Decoder& d) { d.emit(run_trap, {}, {}); }},
    {"brkpt", [](Decoder& d) { d.emit(run_trap, {}, {}); }},
    {"nanosleep", define_nanosleep},
    {"bar", [](Decoder& d) { define_barrier(d, true); }},
    {"barrier", [](Decoder& d) { define_barrier(d, d.accept("aligned")); }},
    {"griddepcontrol", define_griddepcontrol},
};

}  // namespace

Family control_instructions() { return kInstructions; }

}  // namespace smemkit::sim::isa
