#include "check/sim/isa/shared_address.hpp"

#include <algorithm>

#include "check/sim/address_space.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"
#include "check/sim/shared_place.hpp"

namespace smemkit::sim::isa {
namespace {

// PTX leaves the shared form of a global or local address undefined. This one is in no variable.
constexpr uint32_t kStrayAddress = 1U << (kRankShift - 2);
// Ranks that no cluster has are all alike.
constexpr uint32_t kHighestRank = 127;

// An address that has lost its tag gets that of the variable it lies in, so that pointers into one
// variable can always be compared.
void run_cvta_shared(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const SharedLayout& layout = warp.executor().shared_layout();
  for (const uint32_t lane : Each(lanes)) {
    const uint64_t address =
        generic_address(warp.culprits(instruction, lane_bit(lane)), instruction);
    const uint32_t tag = shared_tag(address);
    put_lane(
        warp.rows(instruction.output()), lane,
        generic_shared(
            address, layout.tagged(tag) != nullptr ? tag : layout.tag_at(shared_offset(address))));
  }
}

template <class T>
T displace(T address, T bytes) {
  return address + bytes;
}

uint64_t distance_to_rank(uint32_t address, uint32_t rank) {
  return static_cast<int32_t>(with_rank(address, std::min(rank, kHighestRank)) - address);
}

// A generic address ends in the shared one, so both forms of these come to the same.
Type accept_either_form(Decoder& decoder) {
  const Space space = decoder.accept_space();
  Decoder::require(space == Space::kShared || space == Space::kGeneric);
  return decoder.type({Type::kU32, Type::kU64});
}

void define_mapa(Decoder& decoder) {
  const Type type = accept_either_form(decoder);
  const Operand address = decoder.input(1, type), distance = decoder.temporary(Type::kU64);
  emit_lanewise<distance_to_rank>(decoder, distance, {address, decoder.input(2, Type::kU32)});
  emit_displacement(decoder, decoder.output(0, type), address, distance);
}

void define_getctarank(Decoder& decoder) {
  const Type type = accept_either_form(decoder);
  emit_lanewise<shared_rank>(decoder, decoder.output(0, Type::kU32), {decoder.input(1, type)});
}

constexpr InstructionDef kInstructions[] = {{"mapa", define_mapa},
                                            {"getctarank", define_getctarank}};

}  // namespace

Family shared_address_instructions() { return kInstructions; }

void run_variable_address(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Row* const output = warp.rows(instruction.output());
  fill(output[0], warp.row(instruction.input(0))[0] + (warp.block().rank() << kRankShift), lanes);
  if (instruction.output().rows > 1) fill(output[1], 0, lanes);
}

// As on a GPU, converting a shared address once more changes nothing.
void run_cvta_to_shared(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const uint32_t lane : Each(lanes)) {
    const uint64_t address = warp.value(instruction.input(0), lane);
    const bool is_stray = !is_shared(address) && address >> 32 != 0;
    put_lane<uint64_t>(warp.rows(instruction.output()), lane,
                       is_stray ? kStrayAddress : static_cast<uint32_t>(address));
  }
}

Operand variable_address(Decoder& decoder, uint64_t address, Type type) {
  const Operand result = decoder.temporary(type);
  Instruction& instruction =
      decoder.emit(run_variable_address, {result}, {decoder.constant(address, Type::kU32)});
  instruction.target = shared_tag(address);
  instruction.algebra = Algebra::kCopy;
  return result;
}

Operand emit_generic_address(Decoder& decoder, const Operand& base, const MemoryMode& mode) {
  const Operand result = decoder.temporary(Type::kU64);
  if (mode.space == Space::kGeneric) {
    emit_displacement(decoder, result, base, decoder.constant(mode.offset, Type::kU64));
  } else {
    decoder.emit(run_cvta_shared, {result}, {base}).memory = mode;
  }
  return result;
}

void emit_displacement(Decoder& decoder, const Operand& to, const Operand& address,
                       const Operand& bytes) {
  const Handler handler = to.rows == 1 ? Lanewise<displace<uint32_t>>::handler()
                                       : Lanewise<displace<uint64_t>>::handler();
  decoder.emit(handler, {to}, {address, bytes}).algebra = Algebra::kAdd;
}

// Libraries convert other blocks' addresses without naming `::cluster`.
void define_shared_cvta(Decoder& decoder, bool to_space) {
  const Type type = decoder.type({Type::kU64});
  Instruction& conversion =
      define_with(decoder, to_space ? run_cvta_to_shared : run_cvta_shared, type, {type});
  conversion.algebra = Algebra::kCopy;
  if (!to_space) conversion.memory = {.space = Space::kShared, .is_cluster_wide = true};
}

}  // namespace smemkit::sim::isa
