#include "check/sim/tensor_map.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

#include "check/sim/definedness.hpp"

namespace smemkit::sim {

namespace {

using enum ptx::Type;

struct ElementType {
  ptx::Type type;
  uint8_t bits;
  bool flushes_subnormals = false;
  bool has_gaps = false;
};

// By PTX's `.elemtype`.
constexpr ElementType kElementTypes[] = {{kU8, 8},
                                         {kU16, 16},
                                         {kU32, 32},
                                         {kS32, 32},
                                         {kU64, 64},
                                         {kS64, 64},
                                         {kF16, 16},
                                         {kF32, 32},
                                         {kF32, 32, true},
                                         {kF64, 64},
                                         {kBf16, 16},
                                         {kTf32, 32},
                                         {kTf32, 32, true},
                                         {kU8, 4},
                                         {kU8, 4, false, true},
                                         {kU8, 6, false, true}};

}  // namespace

uint32_t TensorMap::choices(Field field) {
  if (field == Field::kElement) return std::size(kElementTypes);
  return field == Field::kSwizzle ? 4 : field == Field::kFill ? 2 : 1;
}

void TensorMap::replace(Field field, uint32_t axis, uint64_t value) {
  const auto small = static_cast<uint16_t>(std::min<uint64_t>(value, UINT16_MAX));
  switch (field) {
    case Field::kAddress:
      address = value;
      break;
    case Field::kRank:
      rank = std::min<uint32_t>(small, kMaxRank) + 1;
      break;
    case Field::kBoxSide:
      sides[axis] = small;
      break;
    case Field::kExtent:
      extents[axis] = value;
      break;
    case Field::kStride:  // the first axis has none
      if (axis + 1 < kMaxRank) strides_bytes[axis + 1] = value;
      break;
    case Field::kStep:
      steps[axis] = small;
      break;
    case Field::kElement:
      type = kElementTypes[value].type;
      element_bits = kElementTypes[value].bits;
      flushes_subnormals = kElementTypes[value].flushes_subnormals;
      has_gaps = kElementTypes[value].has_gaps;
      break;
    case Field::kSwizzle:
      swizzle_bytes = 16 << value;
      break;
    case Field::kFill:
      fills_with_nan = value != 0;
      break;
    default:
      break;
  }
}

std::string_view TensorMap::broken_rule() const {
  const auto is_own = [&](const ElementType& element) {
    return element.type == type && element.bits == element_bits && element.has_gaps == has_gaps;
  };
  if (magic != kMagic || std::ranges::none_of(kElementTypes, is_own) ||
      !std::has_single_bit(swizzle_bytes) || swizzle_bytes < 16 || swizzle_bytes > 128)
    return "the bytes hold a tensor map";
  if (rank - 1U >= kMaxRank) return "the tensor map's rank is from 1 to 5";
  for (uint32_t axis = 0; axis < rank; ++axis) {
    if (sides[axis] - 1U >= 256) return "the tensor map's box has sides from 1 to 256";
    if (steps[axis] - 1U >= 8) return "the tensor map's element strides are from 1 to 8";
    if (extents[axis] > 1 && (strides_bytes[axis] % 16 != 0 || strides_bytes[axis] >> 40 != 0))
      return "the tensor map's strides, in bytes, are multiples of 16 below 2^40";
  }
  if (has_gaps && (sides[0] != 128 || extents[0] % 128 != 0))
    return "a tensor map with gaps has a first side of 128, and a first extent that is a multiple";
  if (box(0) * element_bits % 128 != 0)
    return "the first side of the tensor map's box is a multiple of 16 bytes";
  if (swizzle_bytes != 16 && line_bytes() > swizzle_bytes)
    return "the first side of the tensor map's box is at most the swizzle's bytes";
  return {};
}

uint64_t TensorMap::lines() const {
  uint64_t count = 1;
  for (uint32_t axis = 1; axis < rank; ++axis) count *= box(axis);
  return count;
}

std::vector<Chunk> TensorMap::chunks(const Coordinates& corner, uint32_t offset) const {
  const auto extent_bytes = static_cast<int64_t>(extents[0] * element_bits / 8);
  const int64_t filled = has_gaps ? 2 * element_bits : 16;  // of a chunk's bytes
  std::vector<Chunk> found;
  for (uint64_t line = 0; line < lines(); ++line, offset += pitch_bytes()) {
    uint64_t start = address, rest = line;
    bool is_inside = true;
    for (uint32_t axis = 1; axis < rank; rest /= box(axis++)) {
      const uint64_t index = int64_t{corner[axis]} + rest % box(axis) * steps[axis];
      is_inside &= index < extents[axis];
      start += index * strides_bytes[axis];
    }
    for (uint32_t byte = 0; byte < line_bytes(); byte += 16) {
      const int64_t first = int64_t{corner[0]} * element_bits / 8 + byte / 16 * filled;
      const auto clip = [&](int64_t edge) -> uint8_t {
        return is_inside ? std::clamp<int64_t>(edge - first, 0, filled) : 0;
      };
      Chunk chunk{swizzled(offset + byte, swizzle_bytes), clip(0), clip(extent_bytes),
                  start + first};
      if (const uint8_t in_sector = kSectorBytes - chunk.address % kSectorBytes;
          has_gaps && chunk.begin < in_sector && in_sector < chunk.end) {
        found.push_back({chunk.offset, chunk.begin, in_sector, chunk.address});
        chunk.begin = in_sector;
      }
      found.push_back(chunk);
    }
  }
  return found;
}

}  // namespace smemkit::sim
