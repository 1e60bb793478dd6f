#include "check/sim/shape.hpp"

#include <algorithm>

#include "check/sim/vectorized.hpp"

namespace smemkit::sim {
namespace {

constexpr Row kHashFactors = [] {
  Row factors{};
  uint32_t factor = 1;
  for (uint32_t& each : factors) each = factor *= 0x9E37'79B1;
  return factors;
}();

}  // namespace

Shapes::Shapes(size_t sites)
    : look_up_(vectorized<&look_up>()), shapes_(kCapacity), latest_at_site_(sites) {}

uint32_t Shapes::look_up(Shapes& self, const Row& deltas, LaneMask lanes) {
  uint32_t hash = lanes;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) hash += deltas[lane] * kHashFactors[lane];
  const uint32_t place = (hash ^ hash >> 15) * 0x85EB'CA6B >> 24;
  static_assert(kCapacity == 1 << 8);
  Shape& shape = self.shapes_[place];
  if (matches(shape, deltas, lanes)) return place;

  int32_t least = 0, most = 0;
  uint32_t any_bits = 0, strays = 0;
  const uint32_t step = deltas[1];
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    least = std::min(least, static_cast<int32_t>(deltas[lane]));
    most = std::max(most, static_cast<int32_t>(deltas[lane]));
    any_bits |= deltas[lane];
    strays |= deltas[lane] - lane * step;
  }
  Octet strays_in_octet{};
  for (size_t i = 0; i < kOctetsPerRow; ++i)
    strays_in_octet |= octets(deltas)[i] - deltas[8 * i] - Octet{0, 1, 2, 3, 4, 5, 6, 7} * step;
  blend(shape.deltas, deltas, kAllLanes);
  shape.lanes = lanes;
  shape.least = least;
  shape.most = most;
  shape.any_bits = any_bits;
  shape.step = strays == 0 ? step : Shape::kIrregular;
  shape.step_in_octet = is_zero(strays_in_octet) ? step : Shape::kIrregular;
  shape.serial = (shape.serial / kCapacity + 1) * kCapacity + place;
  return place;
}

}  // namespace smemkit::sim
