// Loads, stores and asynchronous copies.
#include <algorithm>
#include <cstring>
#include <utility>

#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/operand_checks.hpp"
#include "check/sim/memory_access.hpp"
#include "check/sim/vectorized.hpp"

namespace smemkit::sim::isa {
namespace {

struct Shape {
  Type type;
  uint32_t count;  // of elements
  MemoryMode mode;

  uint32_t words() const { return (mode.width + 3) / 4; }
};

Shape accept_shape(Decoder& decoder, AccessKind kind) {
  Shape shape{decoder.type(), 1, {.kind = kind, .space = decoder.accept_space()}};
  if (const auto vector = decoder.accept_any({"v2", "v4", "v8"})) shape.count = 2U << *vector;
  const uint32_t width = shape.count * ptx::size_bytes(shape.type);
  Decoder::require(width <= 32 &&
                   decoder.members(kind == AccessKind::kLoad ? 0 : 1).size() == shape.count);
  shape.mode.width = width;
  shape.mode.elements = shape.count;
  shape.mode.is_read_only = decoder.accept("nc") || decoder.syntax().opcode == "ldu";
  accept_ordering(decoder, shape.mode);
  return shape;
}

std::vector<Operand> temporary_words(Decoder& decoder, uint32_t count) {
  std::vector<Operand> words;
  while (words.size() < count) words.push_back(decoder.temporary());
  return words;
}

// A kernel's parameter at a known offset needs no checks.
void load_argument(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const std::byte* at = warp.executor().program().arguments->data + instruction.memory.offset;
  const uint32_t mask = low_bits(8 * std::min<uint32_t>(instruction.memory.width, 4));
  for (const Operand& output : instruction.outputs()) {
    uint32_t word = 0;
    std::memcpy(&word, std::exchange(at, at + 4), sizeof word);
    fill(warp.row(output), word & mask, lanes);
  }
}

bool is_known_argument(Decoder& decoder, const MemoryMode& mode) {
  const std::optional<Symbol> symbol = decoder.symbol(decoder.operand(1).name);
  return symbol && symbol->kind == Symbol::Kind::kArgument && mode.offset >= 0 &&
         decoder.program().arguments->size >= static_cast<uint64_t>(mode.offset) + mode.width;
}

void define_ld(Decoder& decoder) {
  Shape shape = accept_shape(decoder, AccessKind::kLoad);
  shape.mode.used_bytes = decoder.syntax().used_bytes;
  const Operand address = decoder.address(decoder.operand(1), shape.mode);
  if ((shape.mode.used_bytes & low_bits(shape.mode.width)) == 0) {  // it is all padding
    for (const ptx::Operand& member : decoder.members(0))
      emit_extend(decoder, decoder.wide_output(member, shape.type), decoder.constant(0),
                  Type::kU32);
    return;
  }
  std::vector<Operand> elements, words;
  for (const ptx::Operand& member : decoder.members(0)) {
    elements.push_back(decoder.wide_output(member, shape.type));
    for (uint32_t i = 0; i < elements.back().rows; ++i) words.push_back(elements.back().word(i));
  }
  const bool fills_registers =
      words.size() == shape.words() && (shape.mode.width >= 4 || !ptx::is_signed(shape.type));
  if (!fills_registers) words = temporary_words(decoder, shape.words());
  Instruction& load = emit_access(decoder, shape.mode, address, words);
  load.mode.type = shape.type;
  load.value_register = elements.front().row;
  if (is_known_argument(decoder, shape.mode)) {
    load.run = vectorized<&load_argument>();
    load.dataflow = Dataflow::kMix;
  }
  if (!fills_registers) emit_unpack(decoder, elements, words, shape.type);
}

void define_st(Decoder& decoder) {
  if (decoder.accept("async")) return define_remote_store(decoder);
  Shape shape = accept_shape(decoder, AccessKind::kStore);
  const Operand address = decoder.address(decoder.operand(0), shape.mode);
  std::vector<Operand> elements, words;
  for (const ptx::Operand& member : decoder.members(1)) {
    elements.push_back(decoder.input(member, shape.type));
    for (uint32_t i = 0; i < elements.back().rows; ++i) words.push_back(elements.back().word(i));
  }
  if (words.size() != shape.words()) {
    words = temporary_words(decoder, shape.words());
    emit_pack(decoder, words, elements, shape.type);
  }
  Instruction& store = emit_access(decoder, shape.mode, address, words);
  store.mode.type = shape.type;
  if (elements.front().is_register()) store.value_register = elements.front().row;
}

// The second input is how many bytes each lane reads; the rest of its words are zero.
void load_copy_source(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.require_defined(instruction, instruction.input(1), lanes, UndefinedUse::Use::kAddress);
  const Row& sizes = warp.row(instruction.input(1));
  for (bool continues = false; lanes != 0;) {
    const uint32_t size = sizes[first_lane(lanes)];
    const LaneMask alike = lanes & lanes_equal_to(sizes, size);
    const uint32_t bytes = low_bits(std::min<uint32_t>(size, instruction.memory.width));
    lanes &= ~alike;
    if (size != 0) load_some_bytes(warp, instruction, alike, bytes, std::exchange(continues, true));
    for (uint32_t word = size / 4; word < instruction.output_count; ++word) {
      const Operand& output = instruction.output(word);
      if (size <= 4 * word) warp.define(output, alike);
      for (const uint32_t lane : Each(alike))
        warp.row(output)[lane] &= bits_of_bytes(bytes >> 4 * word);
    }
  }
}

Operand copy_source_size(Decoder& decoder, uint32_t width) {
  if (decoder.operand_count() == 3) return decoder.constant(width);
  const std::optional<Symbol> symbol = decoder.symbol(decoder.operand(3).name);
  if (!symbol || !symbol->is_predicate)
    return at_most(decoder, decoder.input(3, Type::kU32), width, Rule::kCopySourceSize);
  const Operand size = decoder.temporary();
  emit_select(decoder, size,
              {decoder.constant(0), decoder.constant(width), decoder.input(3, Type::kPred)});
  return size;
}

// The bytes arrive at once. It is the race analysis that holds them in flight until their wait.
void define_async_copy(Decoder& decoder) {
  const uint64_t width = decoder.integer(2);
  Decoder::require(width == 4 || width == 8 || width == 16);
  MemoryMode to{.kind = AccessKind::kStore,
                .space = decoder.accept_space(),
                .width = static_cast<uint8_t>(width),
                .is_async = true};
  MemoryMode from{.kind = AccessKind::kLoad, .space = decoder.accept_space(), .width = to.width};
  to.elements = from.elements = width / 4;
  Decoder::require(to.space == Space::kShared && from.space == Space::kGlobal);
  const Operand size = copy_source_size(decoder, width);
  const std::vector<Operand> words = temporary_words(decoder, width / 4);
  const Operand source = decoder.address(decoder.operand(1), from);
  Instruction& load = emit_access(decoder, from, source, words);
  load.run = load_copy_source;
  load.operands.push_back(size);
  load.value_register = words.front().row;
  const Operand destination = decoder.address(decoder.operand(0), to);
  emit_access(decoder, to, destination, words).value_register = words.front().row;
}

void commit_group(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.executor().notify(&Observer::on_async_commit, warp.culprits(instruction, lanes));
}

void wait_for_groups(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.executor().notify(&Observer::on_async_wait, warp.culprits(instruction, lanes),
                         instruction.target);
}

void define_cp(Decoder& decoder) {
  decoder.expect({"async"});
  if (decoder.accept("bulk")) return define_bulk_copy(decoder);
  if (decoder.accept("mbarrier")) return define_copy_arrival(decoder);
  const auto step = decoder.accept_any({"commit_group", "wait_all", "wait_group"});
  if (!step) return define_async_copy(decoder);
  const uint32_t left_pending = step == 2 ? decoder.integer(0) : 0;
  if (step != 2) decoder.emit(commit_group, {}, {});
  if (step != 0) decoder.emit(wait_for_groups, {}, {}).target = left_pending;
}

constexpr uint32_t kLineBytes = 128;

// The host's writes to its own memory cannot be seen, so that stays defined.
void forget_lines(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const uint32_t lane : Each(lanes)) {
    const uint64_t address = warp.value(instruction.input(0), lane) + instruction.memory.offset;
    Allocation* const allocation = warp.executor().launch().memory->find(address);
    if (allocation == nullptr || !allocation->contains(address, kLineBytes) ||
        address % kLineBytes != 0 || allocation->kind > Allocation::Kind::kVariable)
      continue;
    for (uint32_t byte = 0; byte < kLineBytes; byte += 4)
      allocation->definedness.assign(address - allocation->address + byte, 4, ~0U, kNoStore);
  }
}

// It writes a line, which then counts as never written.
void define_discard(Decoder& decoder) {
  decoder.expect({"L2"});
  Decoder::require(decoder.integer(1) == kLineBytes);
  MemoryMode mode{.kind = AccessKind::kStore,
                  .space = decoder.accept_space(),
                  .width = kSectorBytes,
                  .is_uncounted = true};
  const Operand address = decoder.address(decoder.operand(0), mode);
  emit_space_check(decoder, address, mode, Rule::kDiscardSpace);
  emit_alignment_check(decoder, address, mode, kLineBytes);
  for (MemoryMode piece = mode; piece.offset < mode.offset + kLineBytes;
       piece.offset += kSectorBytes)
    emit_access(decoder, piece, address, std::vector(kSectorBytes / 4, decoder.constant(0)));
  decoder.emit(forget_lines, {}, {address}, Dataflow::kCustom).memory.offset = mode.offset;
}

void define_createpolicy(Decoder& decoder) {
  decoder.expect({"b64"});
  decoder.skip_operands(1, "policy");
  emit_copy(decoder, decoder.output(0, Type::kB64), decoder.constant(0, Type::kB64), Type::kB64);
}

constexpr InstructionDef kInstructions[] = {
    {"ld", define_ld}, {"ldu", define_ld},          {"st", define_st},
    {"cp", define_cp}, {"discard", define_discard}, {"createpolicy", define_createpolicy},
};

}  // namespace

Family memory_instructions() { return kInstructions; }

Instruction& emit_access(Decoder& decoder, MemoryMode mode, const Operand& address,
                         const std::vector<Operand>& words) {
  std::vector<Operand> inputs = {address};
  const bool is_load = mode.kind == AccessKind::kLoad;
  if (!is_load) inputs.insert(inputs.end(), words.begin(), words.end());
  Instruction& access =
      is_load ? decoder.emit(load_handler(mode.space), words, inputs, Dataflow::kCustom)
              : decoder.emit(store_handler(), {}, inputs, Dataflow::kCustom);
  mode.issued_width = mode.width;
  access.memory = mode;
  return access;
}

}  // namespace smemkit::sim::isa
