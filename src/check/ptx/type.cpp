#include "check/ptx/type.hpp"

#include <iterator>

namespace smemkit::ptx {
namespace {

struct TypeRow {
  std::string_view name;
  uint32_t size_bytes;
};

// In the order of Type.
constexpr TypeRow kTypes[] = {
    {"pred", 4},   {"b8", 1},     {"b16", 2},    {"b32", 4},    {"b64", 8},    {"b128", 16},
    {"u8", 1},     {"u16", 2},    {"u32", 4},    {"u64", 8},    {"u16x2", 4},  {"s8", 1},
    {"s16", 2},    {"s32", 4},    {"s64", 8},    {"s16x2", 4},  {"f16", 2},    {"f16x2", 4},
    {"bf16", 2},   {"bf16x2", 4}, {"tf32", 4},   {"f32", 4},    {"f32x2", 8},  {"f64", 8},
    {"e4m3x2", 2}, {"e5m2x2", 2}, {"e2m3x2", 2}, {"e3m2x2", 2}, {"e2m1x2", 1}, {"ue8m0x2", 2}};
static_assert(std::size(kTypes) == static_cast<size_t>(Type::kUe8m0x2) + 1);

}  // namespace

std::optional<Type> find_type(std::string_view name) {
  for (size_t i = 0; i < std::size(kTypes); ++i)
    if (kTypes[i].name == name) return static_cast<Type>(i);
  return std::nullopt;
}

uint32_t size_bytes(Type type) { return kTypes[static_cast<size_t>(type)].size_bytes; }

Type element_type(Type type) {
  switch (type) {
    case Type::kU16x2:
      return Type::kU16;
    case Type::kS16x2:
      return Type::kS16;
    case Type::kF16x2:
      return Type::kF16;
    case Type::kBf16x2:
      return Type::kBf16;
    default:
      return type;
  }
}

std::optional<Space> find_space(std::string_view name) {
  if (name == "global") return Space::kGlobal;
  if (name == "shared" || name == "shared::cta") return Space::kShared;
  if (name == "local") return Space::kLocal;
  if (name == "const") return Space::kConst;
  if (name == "param" || name == "param::entry" || name == "param::func") return Space::kParam;
  if (name == "reg") return Space::kRegister;
  return std::nullopt;
}

}  // namespace smemkit::ptx
