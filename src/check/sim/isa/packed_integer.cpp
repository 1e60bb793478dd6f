// Dot products and "video" instructions, on the bytes or half-words of a register.
#include <algorithm>

#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim::isa {
namespace {

// The type of one of `count` parts of a u32 or s32.
Type part_type(Type whole, uint32_t count) {
  if (ptx::is_signed(whole)) return count == 4 ? Type::kS8 : Type::kS16;
  return count == 4 ? Type::kU8 : Type::kU16;
}

Wide part(Type whole, uint32_t count, uint64_t bits, uint32_t index) {
  return integer_value(part_type(whole, count), bits >> 32 / count * index);
}

// The variant is the first byte of b that is used.
template <uint32_t kCount>
uint64_t dot_product(const Mode& mode, const Arguments& x) {
  Wide sum = x[2];
  for (uint32_t i = 0; i < kCount; ++i)
    sum += part(mode.type, kCount, x[0], i) * part(mode.source_type, 4, x[1], mode.variant + i);
  return sum;
}

template <uint32_t kCount>
void define_dot_product(Decoder& decoder) {
  Mode mode{.type = decoder.type(), .source_type = decoder.type()};
  if (kCount == 2) mode.variant = 2 * decoder.expect_any({"lo", "hi"});
  define_per_lane(decoder, dot_product<kCount>, mode, Type::kB32, std::vector(3, Type::kB32));
}

enum Operation : uint8_t { kAdd, kSub, kAverage, kDifference, kMin, kMax };

Wide combine(uint8_t operation, Wide a, Wide b) {
  switch (operation) {
    case kAdd:
      return a + b;
    case kSub:
      return a - b;
    case kAverage:
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case kDifference:
      return a > b ? a - b : b - a;
    default:
      return operation == kMin ? std::min(a, b) : std::max(a, b);
  }
}

template <uint32_t kCount, bool kAccumulates>
uint64_t video(const Mode& mode, const Arguments& x) {
  uint64_t result = kAccumulates ? x[2] : 0;
  for (uint32_t i = 0; i < kCount; ++i) {
    Wide value = combine(mode.variant, part(mode.source_type, kCount, x[0], i),
                         part(mode.source_type, kCount, x[1], i));
    if (mode.saturate) value = clamp_to(part_type(mode.type, kCount), value);
    result += kAccumulates ? value : (value & low_bits(32 / kCount)) << 32 / kCount * i;
  }
  return result;
}

template <Operation kOperation, uint32_t kCount>
void define_video(Decoder& decoder) {
  const Mode mode{.type = decoder.type(),
                  .source_type = decoder.type(),
                  .variant = kOperation,
                  .saturate = decoder.accept("sat")};
  Decoder::require(decoder.type() == mode.source_type);
  define_per_lane(decoder, decoder.accept("add") ? video<kCount, true> : video<kCount, false>, mode,
                  Type::kB32, std::vector(3, Type::kB32));
}

constexpr InstructionDef kInstructions[] = {
    {"dp4a", define_dot_product<4>},
    {"dp2a", define_dot_product<2>},
    {"vadd2", define_video<kAdd, 2>},
    {"vadd4", define_video<kAdd, 4>},
    {"vsub2", define_video<kSub, 2>},
    {"vsub4", define_video<kSub, 4>},
    {"vavrg2", define_video<kAverage, 2>},
    {"vavrg4", define_video<kAverage, 4>},
    {"vabsdiff2", define_video<kDifference, 2>},
    {"vabsdiff4", define_video<kDifference, 4>},
    {"vmin2", define_video<kMin, 2>},
    {"vmin4", define_video<kMin, 4>},
    {"vmax2", define_video<kMax, 2>},
    {"vmax4", define_video<kMax, 4>},
};

}  // namespace

Family packed_integer_instructions() { return kInstructions; }

}  // namespace smemkit::sim::isa
