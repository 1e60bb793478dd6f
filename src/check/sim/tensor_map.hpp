// What the simulator keeps in a CUtensorMap's opaque bytes, and the boxes that it describes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "check/ptx/type.hpp"

namespace smemkit::sim {

// Exchanges the 16-byte chunks within each `span` bytes (16 for none) by the number of their
// 128-byte line, as tensor copies and wgmma do.
constexpr uint32_t swizzled(uint32_t offset, uint32_t span) {
  return offset ^ (offset >> 3 & (span - 16));
}

// Sixteen bytes of shared memory, of which those from `begin` to `end` have a place in one sector
// of global memory.
struct Chunk {
  uint32_t offset;
  uint8_t begin, end;
  uint64_t address;  // that the chunk's first byte would have
};

struct TensorMap {
  static constexpr uint32_t kBytes = 128;
  static constexpr uint32_t kMaxRank = 5;
  static constexpr uint16_t kMagic = 0x7E45;
  using Coordinates = std::array<int32_t, kMaxRank>;

  // Those of `tensormap.replace`. The four from kBoxSide on have an axis.
  // clang-format off
  enum class Field : uint8_t {
    kAddress, kRank, kBoxSide, kExtent, kStride, kStep,
    kElement, kSwizzle, kFill, kInterleave, kSwizzleAtom,
  };
  // clang-format on

  uint16_t magic = kMagic;
  uint8_t rank = 1;
  ptx::Type type = ptx::Type::kU8;
  uint16_t swizzle_bytes = 16;
  uint8_t element_bits = 8;
  bool has_gaps : 1 = false;  // in shared memory, each 16 narrow elements take 16 bytes
  bool flushes_subnormals : 1 = false;
  bool fills_with_nan : 1 = false;
  uint64_t callers_word = 0;  // CUTLASS and Triton clear a bit here, so it holds nothing
  uint64_t address = 0;
  std::array<uint64_t, kMaxRank> extents = {1, 1, 1, 1, 1};
  std::array<uint64_t, kMaxRank> strides_bytes{};
  std::array<uint16_t, kMaxRank> sides = {1, 1, 1, 1, 1};  // of the box
  std::array<uint16_t, kMaxRank> steps = {1, 1, 1, 1, 1};  // the first has no effect

  // How many values of a field from kElement on are modelled.
  static uint32_t choices(Field field);
  // `value` is as PTX gives it, and for those fields one of the choices.
  void replace(Field field, uint32_t axis, uint64_t value);
  // The first rule that it breaks, in the words of an assertion; empty if there is none. The
  // functions below need a map that breaks none.
  std::string_view broken_rule() const;

  // How many elements are moved along an axis.
  uint32_t box(uint32_t axis) const {
    return axis == 0 ? sides[0] : (sides[axis] + steps[axis] - 1) / steps[axis];
  }
  uint64_t box_bytes() const { return lines() * box(0) * element_bits / 8; }  // without gaps
  // From one of a box's lines to the next in shared memory. As measured on an H100, a line that is
  // narrower than its swizzle leaves a gap.
  uint32_t pitch_bytes() const { return std::max<uint32_t>(line_bytes(), swizzle_bytes); }
  uint32_t line_bytes() const { return box(0) * (has_gaps ? 8 : element_bits) / 8; }
  uint64_t lines() const;
  // Of the box at `corner`, when it lies at `offset` in shared memory.
  std::vector<Chunk> chunks(const Coordinates& corner, uint32_t offset) const;
};
static_assert(sizeof(TensorMap) <= TensorMap::kBytes && offsetof(TensorMap, callers_word) == 8);

}  // namespace smemkit::sim
