// How a warp's addresses lie relative to its first lane's. Kernels use a few shapes over and over
// at shifting addresses, so whatever follows from a shape is worked out once.
#pragma once

#include <cstdint>
#include <vector>

#include "check/sim/instruction.hpp"

namespace smemkit::sim {

struct Shape {
  static constexpr uint32_t kIrregular = ~0U;

  Row deltas{};  // zero in inactive lanes
  LaneMask lanes = 0;
  int32_t least = 0;
  int32_t most = 0;
  uint32_t any_bits = 0;                // of all the deltas
  uint32_t step = kIrregular;           // from each lane to the next
  uint32_t step_in_octet = kIrregular;  // the same, within each eight lanes
  uint64_t serial = 0;                  // never used again for another shape
};

class Shapes {
 public:
  // A shape's serial modulo this is its place in the cache, so observers can keep one alongside.
  static constexpr uint32_t kCapacity = 256;

  explicit Shapes(size_t sites);

  // Valid until the next call.
  const Shape& find(Site site, const Row& deltas, LaneMask lanes) {
    uint8_t& place = latest_at_site_[site];
    if (!matches(shapes_[place], deltas, lanes)) place = look_up_(*this, deltas, lanes);
    return shapes_[place];
  }

 private:
  static bool matches(const Shape& shape, const Row& deltas, LaneMask lanes) {
    Octet differences{};
    for (uint32_t i = 0; i < kOctetsPerRow; ++i)
      differences |= octets(deltas)[i] ^ octets(shape.deltas)[i];
    return is_zero(differences) && lanes == shape.lanes;
  }
  static uint32_t look_up(Shapes& self, const Row& deltas, LaneMask lanes);

  decltype(&look_up) look_up_;
  std::vector<Shape> shapes_;
  std::vector<uint8_t> latest_at_site_;
};

}  // namespace smemkit::sim
