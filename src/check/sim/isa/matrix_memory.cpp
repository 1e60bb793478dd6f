// Moves matrix fragments between registers and memory. These instructions act for the warp as a
// whole, so each is ordered with the accesses that its lanes make before and after.
#include <algorithm>
#include <utility>

#include "check/sim/executor.hpp"
#include "check/sim/isa/fragment.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"
#include "check/sim/isa/operand_checks.hpp"
#include "check/sim/isa/shared_address.hpp"
#include "check/sim/memory_access.hpp"

namespace smemkit::sim::isa {
namespace {

// Half-word `half` of word `word` of a lane.
struct HalfWord {
  uint32_t word, lane, half;
};

// In memory order, lane 8m + r holds row r of matrix m in four words; in a fragment, word m holds
// two elements of it.
HalfWord in_rows(HalfWord in_fragment, bool transposed) {
  uint32_t row = in_fragment.lane / 4, column = in_fragment.lane % 4 * 2 + in_fragment.half;
  if (transposed) std::swap(row, column);
  return {column / 2, 8 * in_fragment.word + row, column % 2};
}

enum Direction : uint8_t { kRowsToFragment, kFragmentToRows };

// The variant tells whether to transpose.
template <Direction kDirection>
void rearrange(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const std::span<const Operand> inputs = instruction.inputs(), outputs = instruction.outputs();
  const size_t matrices = kDirection == kRowsToFragment ? outputs.size() : inputs.size();
  const bool has_undefined = warp.has_undefined_operand(instruction);
  std::array<Row, 4> results{};
  std::vector<Undefined> undefined(has_undefined ? 4 * kWarpSize : 0);
  for (uint32_t index = 0; index < matrices * kWarpSize * 2; ++index) {
    HalfWord to = {index / 64, index / 2 % kWarpSize, index % 2};
    HalfWord from = in_rows(to, instruction.mode.variant != 0);
    if (kDirection == kFragmentToRows) std::swap(to, from);
    const auto moved = [&](uint32_t bits) {
      return (bits >> 16 * from.half & 0xFFFF) << 16 * to.half;
    };
    results[to.word][to.lane] |= moved(warp.row(inputs[from.word])[from.lane]);
    if (!has_undefined) continue;
    const Undefined source = warp.undefined(inputs[from.word], from.lane);
    Undefined& target = undefined[to.word * kWarpSize + to.lane];
    if (moved(source.bits) != 0) target = {target.bits | moved(source.bits), source.origin};
  }
  for (size_t word = 0; word < outputs.size(); ++word) {
    blend(warp.row(outputs[word]), results[word], lanes);
    for (const uint32_t lane : Each(has_undefined ? lanes : 0))
      warp.set_undefined(outputs[word], lane, undefined[word * kWarpSize + lane]);
  }
}

// Only the first `target` lanes give addresses.
void access_rows(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  static const Handler shared_load = load_handler(Space::kShared),
                       load = load_handler(Space::kGeneric), store = store_handler();
  lanes &= low_bits(instruction.target);
  if (lanes == 0) return;
  if (instruction.memory.kind == AccessKind::kStore) return store(warp, instruction, lanes);
  (instruction.memory.space == Space::kShared ? shared_load : load)(warp, instruction, lanes);
}

std::vector<Operand> four_words(Decoder& decoder) {
  return {decoder.temporary(), decoder.temporary(), decoder.temporary(), decoder.temporary()};
}

template <Direction kDirection>
void emit_rearrangement(Decoder& decoder, const std::vector<Operand>& to,
                        const std::vector<Operand>& from, bool transposed) {
  decoder.emit(rearrange<kDirection>, to, from, Dataflow::kCustom).mode.variant = transposed;
}

void emit_matrix_access(Decoder& decoder, const MemoryMode& mode, const Operand& address,
                        const std::vector<Operand>& fragment, bool transposed, Type type) {
  const std::vector<Operand> rows = four_words(decoder);
  if (mode.kind == AccessKind::kStore)
    emit_rearrangement<kFragmentToRows>(decoder, rows, fragment, transposed);
  emit_row_access(decoder, mode, address, rows, 8 * fragment.size(), type);
  if (mode.kind == AccessKind::kLoad)
    emit_rearrangement<kRowsToFragment>(decoder, fragment, rows, transposed);
}

template <AccessKind kKind>
void define_matrix_access(Decoder& decoder) {
  constexpr bool kLoads = kKind == AccessKind::kLoad;
  decoder.expect({"sync", "aligned"});
  std::vector<Operand> fragment;
  for (const ptx::Operand& member : decoder.members(kLoads ? 0 : 1))
    fragment.push_back(kLoads ? decoder.output(member, Type::kB32)
                              : decoder.input(member, Type::kB32));
  const uint32_t matrices = 1U << decoder.expect_any({"x1", "x2", "x4"});
  Decoder::require(fragment.size() <= 4);
  MemoryMode mode{.kind = kKind, .space = decoder.accept_space()};
  const Operand address = decoder.address(decoder.operand(kLoads ? 1 : 0), mode);
  emit_whole_warp_sync(decoder);
  emit_space_check(decoder, address, mode, Rule::kMatrixRowSpace, low_bits(8 * fragment.size()));
  if (decoder.accept("m8n8")) {
    Decoder::require(decoder.accept("b16") && fragment.size() == matrices);
    emit_matrix_access(decoder, mode, address, fragment, decoder.accept("trans"), Type::kB16);
  } else {
    emit_byte_matrix_access(decoder, mode, address, fragment, matrices);
  }
  emit_whole_warp_sync(decoder);
}

void define_movmatrix(Decoder& decoder) {
  decoder.expect({"sync", "aligned", "m8n8", "b16", "trans"});
  const std::vector<Operand> rows = four_words(decoder);
  emit_whole_warp_sync(decoder);
  emit_rearrangement<kFragmentToRows>(decoder, rows, {decoder.input(1, Type::kB32)}, false);
  emit_rearrangement<kRowsToFragment>(decoder, {decoder.output(0, Type::kB32)}, rows, true);
}

// `place` packs an element's major index above its minor one.
uint64_t element_offset(uint32_t stride, uint32_t place, uint32_t element_bytes) {
  return (uint64_t{place >> 16} * stride + (place & 0xFFFF)) * element_bytes;
}

// A part of a byte makes the result odd, and so misaligned.
uint32_t stride_in_bytes(uint32_t elements, uint32_t element_bits) {
  return elements * element_bits / 8 | (elements * element_bits % 8 != 0 ? 1 : 0);
}

// A `wmma` matrix in memory.
struct StoredMatrix {
  Fragment fragment;
  bool is_column_major;
  MemoryMode mode;
  Operand base, stride;

  bool runs_are_contiguous() const { return is_column_major == (fragment.role == MatrixRole::kB); }

  // `place_of(lane)` is the element that a lane addresses.
  Operand addresses(Decoder& decoder, auto place_of) const {
    Row places;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const auto [row, column] = place_of(lane);
      places[lane] = is_column_major ? column << 16 | row : row << 16 | column;
    }
    const Operand offset = decoder.temporary(Type::kU64);
    const Operand result = decoder.temporary(Type::kU64);
    emit_lanewise<element_offset>(
        decoder, offset,
        {stride, decoder.constant(places), decoder.constant(fragment.element_bytes())});
    emit_displacement(decoder, result, base, offset);
    return result;
  }
  uint32_t line_elements() const { return is_column_major ? fragment.rows : fragment.columns; }
};

// The inputs are the matrix's base and stride, the elements of a line and their bytes. The target
// is the alignment of the base.
void check_stored_matrix(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  constexpr uint32_t kStrideAlignment = 16;  // the CUDA guide's, which is laxer than PTX's
  const Operand &bases = instruction.input(0), &strides = instruction.input(1);
  if (((warp.undefined_lanes(bases) | warp.undefined_lanes(strides)) & lanes) != 0) return;
  const Culprits who = warp.culprits(instruction, lanes);
  const auto value = [&](size_t input) {
    return warp.row(instruction.input(input))[first_lane(lanes)];
  };
  const uint32_t base = value(0), stride = value(1), stride_bytes = stride * value(3);
  if ((lanes &
       ~(lanes_equal_to(warp.row(bases), base) & lanes_equal_to(warp.row(strides), stride))) != 0)
    return report({who, Rule::kFragmentOperandsAgree});
  const uint32_t alignment = instruction.target,
                 line_alignment = std::min(alignment, kStrideAlignment);
  if (const uint32_t excess = (base + instruction.memory.offset) % alignment)
    report({who, Rule::kFragmentAlignment, {excess, alignment}});
  if (stride_bytes % line_alignment != 0)
    report({who, Rule::kFragmentStrideAlignment, {stride_bytes, line_alignment}});
  if (stride < value(2)) report({who, Rule::kFragmentStride, {stride, value(2)}});
}

// PTX asks for the alignment of a lane's fragment, and the CUDA guide for 32 bytes. A matrix with
// shorter lines than that may still lie beside another.
void emit_matrix_check(Decoder& decoder, const StoredMatrix& matrix, uint32_t fragment_bytes) {
  const uint32_t element_bytes = matrix.fragment.element_bytes();
  emit_space_check(decoder, matrix.base, matrix.mode, Rule::kFragmentSpace);
  Instruction& check =
      decoder.emit(check_stored_matrix, {},
                   {matrix.base, matrix.stride, decoder.constant(matrix.line_elements()),
                    decoder.constant(element_bytes)},
                   Dataflow::kCustom);
  check.target = std::min({fragment_bytes, matrix.line_elements() * element_bytes, 32U});
  check.memory.offset = matrix.mode.offset;
}

// From shared memory the assembler loads 16-bit operands with ldmatrix.
void emit_tile_loads(Decoder& decoder, const StoredMatrix& matrix, std::span<const Operand> words) {
  for (uint32_t first = 0; first < words.size(); first += 4) {
    const std::span<const Operand> group =
        words.subspan(first, std::min<size_t>(4, words.size() - first));
    const Operand address = matrix.addresses(decoder, [&](uint32_t lane) {
      Fragment::Place place = matrix.fragment.place(0, 2 * (first + lane / 8));
      (matrix.is_column_major ? place.column : place.row) += lane % 8;
      return place;
    });
    emit_matrix_access(decoder, matrix.mode, address, {group.begin(), group.end()},
                       !matrix.runs_are_contiguous(), matrix.fragment.type);
  }
}

void emit_element_accesses(Decoder& decoder, const StoredMatrix& matrix,
                           std::span<const Operand> words) {
  const Fragment& fragment = matrix.fragment;
  const uint32_t step = matrix.runs_are_contiguous() ? fragment.run_length() : 1;
  MemoryMode mode = matrix.mode;
  mode.elements = step;
  mode.width = step * fragment.element_bytes();
  // Accesses narrower than a word go through a register each.
  std::vector<Operand> pieces(words.begin(), words.end());
  const Type piece_type = mode.width == 1 ? Type::kU8 : Type::kU16;
  if (mode.width < 4) {
    for (pieces.clear(); pieces.size() < fragment.elements() / step;)
      pieces.push_back(decoder.temporary());
    if (mode.kind == AccessKind::kStore) emit_unpack(decoder, pieces, words, piece_type);
  }
  auto piece = pieces.begin();
  for (uint32_t element = 0; element < fragment.elements(); element += step) {
    const Operand address =
        matrix.addresses(decoder, [&](uint32_t lane) { return fragment.place(lane, element); });
    const auto first = std::exchange(piece, piece + (mode.width + 3) / 4);
    emit_access(decoder, mode, address, {first, piece}).mode.type = fragment.type;
  }
  if (mode.width < 4 && mode.kind == AccessKind::kLoad)
    emit_pack(decoder, words, pieces, piece_type);
}

constexpr InstructionDef kInstructions[] = {
    {"ldmatrix", define_matrix_access<AccessKind::kLoad>},
    {"stmatrix", define_matrix_access<AccessKind::kStore>},
    {"movmatrix", define_movmatrix},
};

}  // namespace

Family matrix_memory_instructions() { return kInstructions; }

void emit_row_access(Decoder& decoder, MemoryMode mode, const Operand& address,
                     const std::vector<Operand>& words, uint32_t count, Type type) {
  mode.width = 16;
  mode.elements = mode.width / ptx::size_bytes(type);
  mode.is_matrix = true;
  Instruction& access = emit_access(decoder, mode, address, words);
  access.run = access_rows;
  access.target = count;
  access.mode.type = type;
}

void define_wmma_access(Decoder& decoder, AccessKind kind) {
  const bool loads = kind == AccessKind::kLoad;
  const MatrixRole role{std::min<uint8_t>(decoder.expect_any({"a", "b", "c", "d"}), 2)};
  const Element element = accept_element(decoder);
  StoredMatrix matrix{
      .fragment = Fragment(role, element, accept_matrix_shape(decoder)).in_whole_bytes(),
      .is_column_major = decoder.expect_any({"row", "col"}) == 1,
      .mode = {.kind = kind, .space = decoder.accept_space(), .is_fragment = true}};
  const Fragment& fragment = matrix.fragment;
  Operand base = decoder.address(decoder.operand(loads ? 1 : 0), matrix.mode);
  if (matrix.mode.tag != 0) base = emit_generic_address(decoder, base, {.space = Space::kShared});
  matrix.base = decoder.temporary(Type::kU64);  // the load may overwrite the register
  emit_extend(decoder, matrix.base, base, base.rows == 1 ? Type::kU32 : Type::kU64);
  matrix.stride = decoder.operand_count() > 2 ? decoder.input(2, Type::kU32)
                                              : decoder.constant(matrix.line_elements());
  if (element.bits < 8 && decoder.operand_count() > 2) {
    const Operand elements = std::exchange(matrix.stride, decoder.temporary());
    emit_lanewise<stride_in_bytes>(decoder, matrix.stride,
                                   {elements, decoder.constant(element.bits)});
  }
  const std::vector<Operand> all_words = fragment_words(decoder, loads ? 0 : 1, fragment, loads);
  const std::span<const Operand> words = std::span(all_words).first(fragment.words());
  emit_whole_warp_sync(decoder);
  emit_matrix_check(decoder, matrix, 4 * all_words.size());
  if (role != MatrixRole::kAccumulator && fragment.element_bytes() == 2 &&
      matrix.mode.space == Space::kShared) {
    emit_tile_loads(decoder, matrix, words);
  } else {
    emit_element_accesses(decoder, matrix, words);
  }
  for (size_t i = words.size(); loads && i < all_words.size(); ++i)
    emit_copy(decoder, all_words[i], words[i % words.size()], Type::kB32);
  emit_whole_warp_sync(decoder);
}

}  // namespace smemkit::sim::isa
