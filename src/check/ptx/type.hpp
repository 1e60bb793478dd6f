// PTX's types and state spaces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace smemkit::ptx {

// clang-format off
enum class Type : uint8_t {
  kPred,
  kB8, kB16, kB32, kB64, kB128,
  kU8, kU16, kU32, kU64, kU16x2,
  kS8, kS16, kS32, kS64, kS16x2,
  kF16, kF16x2, kBf16, kBf16x2, kTf32, kF32, kF32x2, kF64,
  kE4m3x2, kE5m2x2, kE2m3x2, kE3m2x2, kE2m1x2, kUe8m0x2,
};
// clang-format on

// `name` has no leading dot.
std::optional<Type> find_type(std::string_view name);

// A predicate counts as four bytes.
uint32_t size_bytes(Type type);

constexpr bool is_bits(Type type) { return type >= Type::kB8 && type <= Type::kB128; }
constexpr bool is_unsigned(Type type) { return type >= Type::kU8 && type <= Type::kU16x2; }
constexpr bool is_signed(Type type) { return type >= Type::kS8 && type <= Type::kS16x2; }
constexpr bool is_float(Type type) { return type >= Type::kF16; }
// A pair of floats that have at most 8 bits each.
constexpr bool is_narrow_pair(Type type) { return type >= Type::kE4m3x2; }

// The type of each 16-bit half of a packed type; any other type is its own.
Type element_type(Type type);
inline bool is_packed(Type type) { return element_type(type) != type; }

enum class Space : uint8_t { kGeneric, kGlobal, kShared, kLocal, kConst, kParam, kRegister };

std::optional<Space> find_space(std::string_view name);

}  // namespace smemkit::ptx
