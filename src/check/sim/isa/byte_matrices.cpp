// The forms of ldmatrix and stmatrix whose registers hold an element in each byte. In memory a row
// has 16 elements of 8 bits, or packed ones of 6 or 4 and then a gap.
#include <utility>

#include "check/sim/executor.hpp"
#include "check/sim/isa/fragment.hpp"
#include "check/sim/isa/operand_checks.hpp"

namespace smemkit::sim::isa {
namespace {

enum ByteShape : uint8_t { k8x16, k16x16Transposed, k16x8Transposed };

// Bits of a lane's words, counted from the first word.
struct BitPlace {
  uint32_t lane, bit;
};

// Lane r has row r in four words.
BitPlace in_rows(ByteShape shape, uint32_t element_bits, BitPlace in_fragment) {
  const uint32_t word = in_fragment.bit / 32, byte = in_fragment.bit / 8 % 4;
  const uint32_t group = in_fragment.lane / 4, member = in_fragment.lane % 4;
  if (shape == k8x16) return {8 * word + group, (4 * member + byte) * element_bits};
  if (shape == k16x16Transposed)
    return {word / 2 * 16 + 4 * member + byte, (group + word % 2 * 8) * element_bits};
  return {8 * word + 2 * member + byte % 2, (group + byte / 2 * 8) * element_bits};
}

// The variant is the shape, of which only the last is stored, and the target an element's bits.
void rearrange_bytes(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const ByteShape shape{instruction.mode.variant};
  const bool stores = shape == k16x8Transposed;
  const std::span<const Operand> inputs = instruction.inputs(), outputs = instruction.outputs();
  const bool has_undefined = warp.has_undefined_operand(instruction);
  std::array<Row, 4> results{};
  std::vector<Undefined> undefined(has_undefined ? 4 * kWarpSize : 0);
  // Two bits never straddle words.
  for (uint32_t index = 0; index < (stores ? inputs : outputs).size() * 4 * kWarpSize; ++index) {
    BitPlace to{index % kWarpSize, index / kWarpSize * 8};
    BitPlace from = in_rows(shape, instruction.target, to);
    if (stores) std::swap(to, from);
    for (uint32_t done = 0; done < instruction.target; done += 2, to.bit += 2, from.bit += 2) {
      const auto moved = [&](uint32_t bits) { return (bits >> from.bit % 32 & 3) << to.bit % 32; };
      results[to.bit / 32][to.lane] |= moved(warp.row(inputs[from.bit / 32])[from.lane]);
      if (!has_undefined) continue;
      const Undefined source = warp.undefined(inputs[from.bit / 32], from.lane);
      Undefined& target = undefined[to.bit / 32 * kWarpSize + to.lane];
      if (moved(source.bits) != 0) target = {target.bits | moved(source.bits), source.origin};
    }
  }
  for (size_t word = 0; word < outputs.size(); ++word) {
    blend(warp.row(outputs[word]), results[word], lanes);
    for (const uint32_t lane : Each(has_undefined ? lanes : 0))
      warp.set_undefined(outputs[word], lane, undefined[word * kWarpSize + lane]);
  }
}

}  // namespace

void emit_byte_matrix_access(Decoder& decoder, const MemoryMode& mode, const Operand& address,
                             const std::vector<Operand>& fragment, uint32_t matrices) {
  const bool loads = mode.kind == AccessKind::kLoad;
  const ByteShape shape{decoder.expect_any({"m8n16", "m16n16", "m16n8"})};
  const uint32_t element_bits = 8 - 2 * decoder.expect_any({"b8", "b6x16_p32", "b4x16_p64"});
  if (element_bits != 8) decoder.expect({"b8x16"});
  Decoder::require(decoder.accept("trans") == (shape != k8x16) &&
                   loads == (shape != k16x8Transposed) &&
                   fragment.size() == (shape == k16x16Transposed ? 2 : 1) * matrices);
  const std::vector<Operand> rows = {decoder.temporary(), decoder.temporary(), decoder.temporary(),
                                     decoder.temporary()};
  const auto rearrange = [&](const std::vector<Operand>& to, const std::vector<Operand>& from) {
    Instruction& step = decoder.emit(rearrange_bytes, to, from, Dataflow::kCustom);
    step.mode.variant = shape;
    step.target = element_bits;
  };
  if (!loads) rearrange(rows, fragment);
  emit_row_access(decoder, mode, address, rows, 8 * fragment.size(), Type::kB8);
  if (loads) rearrange(fragment, rows);
}

}  // namespace smemkit::sim::isa
