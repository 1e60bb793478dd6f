#pragma once

#include <bit>
#include <cstdint>

namespace smemkit {

/// IEEE binary16 for host code, laid out as CUDA's `__half`. Narrowing rounds to nearest even.
struct Float16 {
  uint16_t bits;

  Float16() = default;

  constexpr explicit Float16(float value) : bits(0) {
    const uint32_t word = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = word & 0x7fffffffU;
    const uint32_t normal = (magnitude - 0x38000000U + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    // The last place of 0.5f is the smallest subnormal half, so the addition does the rounding.
    const uint32_t subnormal =
        std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U;
    const uint32_t beyond = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    const uint32_t finite = magnitude < 0x38800000U ? subnormal : normal;
    bits = static_cast<uint16_t>(((word >> 16) & 0x8000U) |
                                 (magnitude >= 0x47800000U ? beyond : finite));
  }

  constexpr explicit operator float() const {
    const uint32_t magnitude = bits & 0x7fffU;
    const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00U ? 0x70000000U : 0x38000000U);
    const uint32_t subnormal =
        std::bit_cast<uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
    return std::bit_cast<float>((uint32_t{bits} & 0x8000U) << 16 |
                                (magnitude < 0x400U ? subnormal : normal));
  }
};

/// bfloat16 for host code, laid out as CUDA's `__nv_bfloat16`. Narrowing rounds to nearest even.
struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;

  constexpr explicit BFloat16(float value) : bits(0) {
    const uint32_t word = std::bit_cast<uint32_t>(value);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<uint16_t>(
        (is_nan ? word | 0x400000U : word + 0x7fffU + ((word >> 16) & 1U)) >> 16);
  }

  constexpr explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace smemkit
