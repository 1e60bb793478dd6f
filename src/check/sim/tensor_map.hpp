// What the simulator keeps in a CUtensorMap's opaque bytes, and the boxes that it describes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace smemkit::sim {

// Exchanges the 16-byte chunks within each `span` bytes (16 for none) by the number of their
// 128-byte line, as tensor copies and wgmma do.
constexpr uint32_t swizzled(uint32_t offset, uint32_t span) {
  return offset ^ (offset >> 3 & (span - 16));
}

// Sixteen bytes of shared memory, of which those from `begin` to `end` have a place in global
// memory.
struct Chunk {
  uint32_t offset;
  uint8_t begin, end;
  uint64_t address;  // that the chunk's first byte would have
};

struct TensorMap {
  static constexpr uint32_t kMaxRank = 5;
  static constexpr uint32_t kMagic = 0x7E45'03A9;
  using Coordinates = std::array<int32_t, kMaxRank>;

  uint32_t magic = kMagic;
  uint8_t rank = 1;
  uint8_t element_bytes = 1;
  uint8_t swizzle_bytes = 16;
  bool rounds_to_tf32 : 1 = false;
  bool fills_with_nan : 1 = false;
  uint64_t callers_word = 0;  // CUTLASS and Triton clear a bit here, so it holds nothing
  uint64_t address = 0;
  std::array<uint64_t, kMaxRank> extents{};
  std::array<uint64_t, kMaxRank> strides_bytes{};
  std::array<uint16_t, kMaxRank> box{};  // elements moved along each axis
  std::array<uint8_t, kMaxRank> steps{};

  // Whether the bytes can be a map at all.
  bool is_valid() const;
  uint64_t box_bytes() const;
  // From one of a box's lines to the next in shared memory. As measured on an H100, a line that is
  // narrower than its swizzle leaves a gap.
  uint32_t pitch_bytes() const { return std::max<uint32_t>(line_bytes(), swizzle_bytes); }
  uint32_t line_bytes() const { return box[0] * element_bytes; }
  uint64_t lines() const { return box_bytes() / line_bytes(); }
  // Of the box at `corner`, when it lies at `offset` in shared memory.
  std::vector<Chunk> chunks(const Coordinates& corner, uint32_t offset) const;
};
static_assert(sizeof(TensorMap) <= 128 && offsetof(TensorMap, callers_word) == 8);

}  // namespace smemkit::sim
