// Small writes to a cluster's shared memory that an mbarrier counts: st.async, red.async and the
// answer of clusterlaunchcontrol. They arrive at once; the race analysis holds them in flight.
#include "check/sim/address_space.hpp"
#include "check/sim/breach.hpp"
#include "check/sim/bulk_transfer.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/atomic.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/shared_address.hpp"

namespace smemkit::sim::isa {
namespace {

// The instruction's inputs. Addresses are generic.
enum Input : uint8_t { kTo, kMbarrier, kElements };

struct RemoteStore {
  Update update;
  Engine engine = Engine::kRemoteStore;
  bool goes_to_all_ranks = false;
};

void deliver(const Culprits& who, const Instruction& instruction, const RemoteStore& store,
             uint64_t address, uint64_t mbarrier_address) {
  const std::span<const Operand> elements = instruction.inputs().subspan(kElements);
  const uint32_t lane = first_lane(who.lanes), bytes = elements.size() * store.update.bytes();
  const AccessKind kind =
      store.update.algebra == Algebra::kCopy ? AccessKind::kStore : AccessKind::kAtomic;
  const SharedPlace mbarrier = locate_mbarrier(who, mbarrier_address);
  const MbarrierAccess counter(who, mbarrier);
  if (!is_shared(address))
    report_and_stop(
        {who, Rule::kRemoteStoreSpace, {static_cast<int64_t>(space_of_generic(address))}});
  if (std::optional<SharedPlace> to = locate_shared(who, address, bytes, bytes, kind)) {
    if (to->owner != mbarrier.owner)
      report_and_stop({who, Rule::kCopyMbarrierBlock, {mbarrier.owner->rank(), to->owner->rank()}});
    who.warp.executor().notify(
        &Observer::on_engine_access,
        EngineAccess{who, store.engine, kind, *to->owner, std::array{to->offset}, mbarrier.owner,
                     mbarrier.offset, bytes});
    for (const Operand& element : elements) {
      const Origin origin = who.warp.undefined(element, lane).origin;
      update_shared(
          who, store.update, *to,
          {who.warp.partial(element, lane), origin.read_at(who.site, who.first_thread())});
      to->offset += store.update.bytes();
    }
  }
  counter.add_pending(0, -int64_t{bytes});
}

void run_store(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& store =
      *std::any_cast<RemoteStore>(&warp.executor().program().details[instruction.target]);
  for (const Input address : {kTo, kMbarrier})
    warp.require_defined(instruction, instruction.input(address), lanes,
                         UndefinedUse::Use::kAddress);
  const uint32_t ranks = warp.block().cluster().size();
  if (store.engine == Engine::kRemoteStore && !warp.executor().launch().has_explicit_cluster)
    report({warp.culprits(instruction, lanes), Rule::kRemoteStoreInCluster});
  for (const uint32_t lane : Each(lanes)) {
    const Culprits who = warp.culprits(instruction, lane_bit(lane));
    const uint64_t to = warp.value(instruction.input(kTo), lane);
    const uint64_t mbarrier = warp.value(instruction.input(kMbarrier), lane);
    if (!store.goes_to_all_ranks) deliver(who, instruction, store, to, mbarrier);
    for (uint32_t rank = 0; store.goes_to_all_ranks && rank < ranks; ++rank)
      deliver(who, instruction, store, generic_in_rank(to, rank), generic_in_rank(mbarrier, rank));
  }
}

// The destination is the first operand, and the mbarrier the last.
void emit_store(Decoder& decoder, const RemoteStore& store, const std::vector<Operand>& elements) {
  decoder.expect({"mbarrier::complete_tx::bytes"});
  const Space space = decoder.accept_space();
  Decoder::require(space == Space::kShared || space == Space::kGeneric);
  std::vector<Operand> inputs;
  for (const size_t index : {size_t{0}, decoder.operand_count() - 1}) {
    MemoryMode mode{.space = space};
    const Operand base = decoder.address(decoder.operand(index), mode);
    inputs.push_back(emit_generic_address(decoder, base, mode));
  }
  inputs.insert(inputs.end(), elements.begin(), elements.end());
  Program& program = decoder.program();
  Instruction& instruction = decoder.emit(run_store, {}, inputs, Dataflow::kCustom);
  instruction.memory.scope = Scope::kCluster;
  instruction.target = program.details.size();
  program.details.emplace_back(store);
  program.uses_async_proxy = program.has_fine_ordering = true;
}

// An answer is the block's three coordinates, and whether it was cancelled.
void define_cancellation_query(Decoder& decoder) {
  const auto word = [answer = decoder.input(1, Type::kB128)](uint32_t index) {
    return answer.word(index);
  };
  if (decoder.accept("is_canceled"))
    return emit_copy(decoder, decoder.output(0, decoder.type({Type::kPred})), word(3), Type::kB32);
  decoder.expect({"b32"});
  const uint8_t axis = decoder.expect_any(
      {"get_first_ctaid::x", "get_first_ctaid::y", "get_first_ctaid::z", "get_first_ctaid"});
  const std::span<const ptx::Operand> results = decoder.members(0);
  Decoder::require(results.size() == (axis == 3 && decoder.accept("v4") ? 4 : 1));
  for (uint32_t i = 0; i < results.size(); ++i)
    emit_copy(decoder, decoder.output(results[i], Type::kB32), word(axis % 3 + i), Type::kB32);
}

// Every block of the grid is launched, as it is on a GPU that has room for them all. So no request
// to cancel one succeeds.
void define_clusterlaunchcontrol(Decoder& decoder) {
  decoder.expect({"b128"});
  if (decoder.accept("query_cancel")) return define_cancellation_query(decoder);
  decoder.expect({"try_cancel", "async"});
  emit_store(decoder,
             {.update = update_of(UpdateKind::kExchange, Type::kB32),
              .engine = Engine::kBulkCopy,
              .goes_to_all_ranks = decoder.accept("multicast::cluster::all")},
             std::vector(4, decoder.constant(0)));
}

constexpr InstructionDef kLaunchControl[] = {{"clusterlaunchcontrol", define_clusterlaunchcontrol}};

}  // namespace

Family launch_control_instructions() { return kLaunchControl; }

void define_remote_store(Decoder& decoder) {
  const Type type = decoder.type();
  const auto vector = decoder.accept_any({"v2", "v4"});
  std::vector<Operand> elements;
  for (const ptx::Operand& member : decoder.members(1))
    elements.push_back(decoder.input(member, type));
  const uint32_t bytes = ptx::size_bytes(type);
  Decoder::require(elements.size() == (vector ? 2U << *vector : 1) && (bytes == 4 || bytes == 8) &&
                   elements.size() * bytes <= kChunkBytes);
  static_cast<void>(decoder.accept("cluster"));  // the only scope that it has
  emit_store(decoder, {update_of(UpdateKind::kExchange, bytes == 4 ? Type::kB32 : Type::kB64)},
             elements);
}

void define_remote_reduction(Decoder& decoder) {
  decoder.expect({"relaxed", "cluster"});
  const Update update = accept_reduction(decoder);
  Decoder::require(update.bytes() >= 4);
  emit_store(decoder, {update}, {decoder.input(1, update.mode.type)});
}

}  // namespace smemkit::sim::isa
