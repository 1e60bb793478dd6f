// Instructions that copy, split and join registers, and that move addresses between spaces.
#include <algorithm>
#include <utility>

#include "check/sim/address_space.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"
#include "check/sim/isa/shared_address.hpp"

namespace smemkit::sim::isa {
namespace {

template <class To, class From>
To extend(From value) {
  return static_cast<To>(value);
}

void copy_pair(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (uint32_t word = 0; word < 2; ++word)
    blend(warp.rows(instruction.output())[word], warp.rows(instruction.input(0))[word], lanes);
}

template <class To>
Handler extension_from(Type type) {
  const bool is_signed = ptx::is_signed(type);
  switch (ptx::size_bytes(type)) {
    case 1:
      return is_signed ? Lanewise<extend<To, int8_t>>::handler()
                       : Lanewise<extend<To, uint8_t>>::handler();
    case 2:
      return is_signed ? Lanewise<extend<To, int16_t>>::handler()
                       : Lanewise<extend<To, uint16_t>>::handler();
    case 4:
      return is_signed ? Lanewise<extend<To, int32_t>>::handler()
                       : Lanewise<extend<To, uint32_t>>::handler();
    default:
      return sizeof(To) == 8 ? vectorized<&copy_pair>() : Lanewise<extend<To, uint32_t>>::handler();
  }
}

// Output row i is input row i. No output may be a later input.
void copy_rows(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (size_t i = 0; i < instruction.output_count; ++i)
    blend(warp.row(instruction.output(i)), warp.row(instruction.input(i)), lanes);
}

void emit_row_copies(Decoder& decoder, const std::vector<Operand>& to,
                     const std::vector<Operand>& from) {
  decoder.emit(vectorized<&copy_rows>(), to, from, Dataflow::kMove).moved_inputs = from.size();
}

std::vector<Operand> words_of(std::span<const Operand> operands) {
  std::vector<Operand> words;
  for (const Operand& operand : operands)
    for (uint32_t i = 0; i < operand.rows; ++i) words.push_back(operand.word(i));
  return words;
}

uint32_t join_halves(uint16_t low, uint16_t high) { return low | uint32_t{high} << 16; }
uint32_t join_bytes(uint8_t a, uint8_t b, uint8_t c, uint8_t d) {
  return a | b << 8 | c << 16 | uint32_t{d} << 24;
}
uint32_t shift_right(uint32_t word, uint32_t count) { return word >> count % 32; }
uint64_t add_window(uint64_t address, uint64_t window) { return address + window; }
uint64_t complete_address(uint64_t address, uint64_t window) {
  return address >> 32 == 0 ? address + window : address;
}

// The unsigned type of one of `count` equal pieces.
Type piece_type(Type whole, size_t count) {
  const uint32_t bytes = ptx::size_bytes(whole) / count;
  Decoder::require(std::has_single_bit(bytes) && bytes <= 8 && std::has_single_bit(count));
  return static_cast<Type>(static_cast<int>(Type::kU8) + std::countr_zero(bytes));
}

void define_mov(Decoder& decoder) {
  const Type type = decoder.type();
  const std::span<const ptx::Operand> targets = decoder.members(0), sources = decoder.members(1);
  if (targets.size() == 1 && sources.size() == 1)
    return emit_copy(decoder, decoder.output(0, type), decoder.input(1, type), type);
  const Type piece = piece_type(type, std::max(targets.size(), sources.size()));
  std::vector<Operand> pieces;
  if (targets.size() > 1) {
    for (const ptx::Operand& target : targets) pieces.push_back(decoder.output(target, piece));
    return emit_unpack(decoder, pieces, words_of(std::array{decoder.input(1, type)}), piece);
  }
  for (const ptx::Operand& source : sources) pieces.push_back(decoder.input(source, piece));
  const std::vector<Operand> words = words_of(std::array{decoder.output(0, type)});
  if (words.size() == 1 || ptx::size_bytes(piece) >= 4)
    return emit_pack(decoder, words, pieces, piece);
  // One instruction must write the whole of a register.
  const std::vector<Operand> halves = {decoder.temporary(), decoder.temporary()};
  emit_pack(decoder, halves, pieces, piece);
  emit_row_copies(decoder, words, halves);
}

// Global and constant addresses are generic already.
void define_cvta(Decoder& decoder) {
  const bool to_space = decoder.accept("to");
  const Space space = decoder.accept_space();
  if (space == Space::kShared) return define_shared_cvta(decoder, to_space);
  const Type type = decoder.type({Type::kU64});
  const Operand output = decoder.output(0, type), address = decoder.input(1, type);
  if (space == Space::kParam && !to_space)
    return emit_copy(decoder, output, argument_address(decoder, address), type);
  if (space != Space::kLocal) return emit_copy(decoder, output, address, type);
  if (to_space) return emit_extend(decoder, output, address, Type::kU32);
  emit_lanewise<add_window>(decoder, output, {address, decoder.constant(kLocalWindow, type)})
      .algebra = Algebra::kAdd;
}

// The target tells whether the shared memory of the cluster's other blocks counts.
void run_isspacep(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto space_of = [&](uint64_t address) {
    if (auto low = static_cast<uint32_t>(address); is_shared(address)) {
      const bool is_own = &warp.block().resolve(low) == &warp.block();
      return is_own || instruction.target != 0 ? Space::kShared : Space::kGeneric;
    }
    if (address >> 32 == kLocalWindow >> 32) return Space::kLocal;
    const Allocation* const allocation = warp.executor().launch().memory->find(address);
    if (allocation == warp.executor().program().arguments) return Space::kParam;
    return allocation && allocation->kind == Allocation::Kind::kConstant ? Space::kConst
                                                                         : Space::kGlobal;
  };
  for (const uint32_t lane : Each(lanes))
    put_lane(warp.rows(instruction.output()), lane,
             space_of(warp.value(instruction.input(0), lane)) == Space{instruction.mode.variant});
}

void define_isspacep(Decoder& decoder) {
  const bool is_cluster_wide = decoder.accept("shared::cluster");
  const Space space = is_cluster_wide ? Space::kShared : decoder.accept_space();
  Instruction& test = define_with(decoder, run_isspacep, Type::kPred, {Type::kU64});
  test.mode.variant = static_cast<uint8_t>(space);
  test.target = is_cluster_wide ? 1 : 0;
}

void run_local_address(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Row* const output = warp.rows(instruction.output());
  fill(output[0], warp.frame().first_local_byte + instruction.memory.offset, lanes);
  fill(output[1], 0, lanes);
}

constexpr InstructionDef kInstructions[] = {
    {"mov", define_mov}, {"cvta", define_cvta}, {"isspacep", define_isspacep}};

}  // namespace

Family move_instructions() { return kInstructions; }

void emit_copy(Decoder& decoder, const Operand& to, const Operand& from, Type type) {
  if (type == Type::kB128)
    return emit_row_copies(decoder, words_of({&to, 1}), words_of({&from, 1}));
  emit_extend(decoder, to, from, to.rows == 1 ? Type::kU32 : Type::kU64);
}

void emit_extend(Decoder& decoder, const Operand& to, const Operand& from, Type type) {
  Decoder::require(to.rows <= 2);
  const Handler handler =
      to.rows == 1 ? extension_from<uint32_t>(type) : extension_from<uint64_t>(type);
  decoder.emit(handler, {to}, {from}, Dataflow::kMove).algebra = Algebra::kCopy;
}

void emit_pack(Decoder& decoder, std::span<const Operand> words, std::span<const Operand> pieces,
               Type piece_type) {
  const uint32_t bytes = ptx::size_bytes(piece_type);
  if (bytes >= 4) return emit_row_copies(decoder, {words.begin(), words.end()}, words_of(pieces));
  for (size_t i = 0; i < words.size(); ++i) {
    std::vector<Operand> inputs(4 / bytes, decoder.constant(0));
    for (size_t j = 0, at = i * inputs.size(); j < inputs.size() && at < pieces.size(); ++j, ++at)
      inputs[j] = pieces[at];
    const Handler handler =
        bytes == 1 ? Lanewise<join_bytes>::handler() : Lanewise<join_halves>::handler();
    decoder.emit(handler, {words[i]}, inputs, Dataflow::kMove).moved_inputs = inputs.size();
  }
}

void emit_unpack(Decoder& decoder, std::span<const Operand> pieces, std::span<const Operand> words,
                 Type piece_type) {
  const uint32_t bytes = ptx::size_bytes(piece_type);
  if (words_of(pieces).size() == words.size() && bytes >= 4)
    return emit_row_copies(decoder, words_of(pieces), {words.begin(), words.end()});
  Decoder::require(bytes <= 4);
  for (size_t i = 0; i < pieces.size(); ++i) {
    Operand source = words[i * bytes / 4];
    if (const uint32_t shift = i * bytes % 4 * 8) {
      const Operand whole = std::exchange(source, decoder.temporary());
      emit_lanewise<shift_right>(decoder, source, {whole, decoder.constant(shift)},
                                 Dataflow::kMove);
    }
    emit_extend(decoder, pieces[i], source, piece_type);
  }
}

Operand argument_address(Decoder& decoder, const Operand& address) {
  const Operand wide = decoder.temporary(Type::kU64), whole = decoder.temporary(Type::kU64);
  const uint64_t window = decoder.program().arguments->address >> 32 << 32;
  emit_extend(decoder, wide, address, address.rows == 1 ? Type::kU32 : Type::kU64);
  emit_lanewise<complete_address>(decoder, whole, {wide, decoder.constant(window, Type::kU64)});
  return whole;
}

Operand local_address(Decoder& decoder, uint64_t offset_in_frame) {
  const Operand address = decoder.temporary(Type::kU64);
  decoder.emit(run_local_address, {address}, {}).memory.offset = offset_in_frame;
  return address;
}

}  // namespace smemkit::sim::isa
