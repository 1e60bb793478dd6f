#include "check/sim/tensor_map.hpp"

#include <algorithm>

namespace smemkit::sim {

bool TensorMap::is_valid() const {
  return magic == kMagic && rank >= 1 && rank <= kMaxRank && line_bytes() % 16 == 0 &&
         std::ranges::max(box) <= 256 && box_bytes() != 0;
}

uint64_t TensorMap::box_bytes() const {
  uint64_t bytes = element_bytes;
  for (uint32_t axis = 0; axis < rank; ++axis) bytes *= box[axis];
  return bytes;
}

std::vector<Chunk> TensorMap::chunks(const Coordinates& corner, uint32_t offset) const {
  const auto extent_bytes = static_cast<int64_t>(extents[0] * element_bytes);
  std::vector<Chunk> found;
  for (uint64_t line = 0; line < lines(); ++line, offset += pitch_bytes()) {
    uint64_t start = address, rest = line;
    bool is_inside = true;
    for (uint32_t axis = 1; axis < rank; rest /= box[axis++]) {
      const uint64_t index = int64_t{corner[axis]} + rest % box[axis] * steps[axis];
      is_inside &= index < extents[axis];
      start += index * strides_bytes[axis];
    }
    for (uint32_t byte = 0; byte < line_bytes(); byte += 16) {
      const int64_t first = int64_t{corner[0]} * element_bytes + byte;
      const auto clip = [&](int64_t edge) -> uint8_t {
        return is_inside ? std::clamp<int64_t>(edge - first, 0, 16) : 0;
      };
      found.push_back(
          {swizzled(offset + byte, swizzle_bytes), clip(0), clip(extent_bytes), start + first});
    }
  }
  return found;
}

}  // namespace smemkit::sim
