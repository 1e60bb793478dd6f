// A warp's 32 lanes: sets of them, and rows that hold one word for each.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace smemkit::sim {

inline constexpr uint32_t kWarpSize = 32;

using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

constexpr LaneMask lane_bit(uint32_t lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, uint32_t lane) { return (lanes >> lane & 1) != 0; }
// `lanes` is not empty.
constexpr uint32_t first_lane(LaneMask lanes) { return std::countr_zero(lanes) % kWarpSize; }
constexpr uint32_t count_lanes(LaneMask lanes) { return std::popcount(lanes); }
// `count` is at most 32.
constexpr uint32_t low_bits(uint32_t count) { return (uint64_t{1} << count) - 1; }

// The indices of a mask's set bits, in rising order: `for (uint32_t lane : Each(lanes))`.
class Each {
 public:
  constexpr explicit Each(uint32_t mask) : mask_(mask) {}
  constexpr Each begin() const { return *this; }
  static constexpr Each end() { return Each(0); }
  constexpr uint32_t operator*() const { return first_lane(mask_); }
  constexpr void operator++() { mask_ &= mask_ - 1; }
  constexpr bool operator==(const Each&) const = default;

 private:
  uint32_t mask_;
};

// A 64-bit value takes two rows, low word first, so a lane's data never leave its own column. A
// predicate is all ones or all zeros.
struct alignas(64) Row : std::array<uint32_t, kWarpSize> {};

// Eight lanes of a row.
using Octet [[gnu::vector_size(32), gnu::may_alias]] = uint32_t;
using LooseOctet [[gnu::vector_size(32), gnu::may_alias, gnu::aligned(1)]] = uint32_t;
inline constexpr uint32_t kOctetsPerRow = 4;
inline Octet* octets(Row& row) { return reinterpret_cast<Octet*>(row.data()); }
inline const Octet* octets(const Row& row) { return reinterpret_cast<const Octet*>(row.data()); }

inline bool is_zero(const Octet& octet) {
  const auto either = __builtin_shufflevector(octet, octet, 0, 1, 2, 3) |
                      __builtin_shufflevector(octet, octet, 4, 5, 6, 7);
  using Pair [[gnu::vector_size(16)]] = uint64_t;
  const auto words = reinterpret_cast<Pair>(either);
  return (words[0] | words[1]) == 0;
}

// Gives `lanes` of a row the octets that `value(octet, index)` writes. The choice is made by
// arithmetic, which every vector unit has, and the stores stay as wide as the loads that follow.
template <class Value>
void assign(Row& to, LaneMask lanes, Value value) {
  using Signed [[gnu::vector_size(32)]] = int32_t;
  if (lanes == kAllLanes) {
    for (uint32_t i = 0; i < kOctetsPerRow; ++i) value(octets(to)[i], i);
    return;
  }
  for (uint32_t i = 0; i < kOctetsPerRow; ++i) {
    const Octet bits = (Octet{1, 2, 4, 8, 16, 32, 64, 128} << 8 * i) & lanes;
    Octet fresh{};
    value(fresh, i);
    octets(to)[i] ^=
        (octets(to)[i] ^ fresh) & reinterpret_cast<Octet>(reinterpret_cast<Signed>(-bits) >> 31);
  }
}

inline void blend(Row& to, const Row& from, LaneMask lanes) {
  assign(to, lanes, [&](Octet& octet, uint32_t i) { octet = octets(from)[i]; });
}

inline void fill(Row& to, uint32_t value, LaneMask lanes) {
  assign(to, lanes, [&](Octet& octet, uint32_t) { octet = (octet & 0) | value; });
}

// The lanes in which a predicate holds.
inline LaneMask true_lanes(const Row& row) {
#if defined(__SSE2__)
  const auto* quads = reinterpret_cast<const __m128i*>(row.data());
  const auto half = [&](int i) -> LaneMask {
    return _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(quads[i], quads[i + 1]),
                                             _mm_packs_epi32(quads[i + 2], quads[i + 3])));
  };
  return half(0) | half(4) << 16;
#else
  LaneMask lanes = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) lanes |= row[lane] >> 31 << lane;
  return lanes;
#endif
}

inline LaneMask lanes_equal_to(const Row& row, uint32_t value) {
  Row equal;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) equal[lane] = row[lane] == value ? ~0U : 0U;
  return true_lanes(equal);
}

}  // namespace smemkit::sim
