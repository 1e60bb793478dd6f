#include "engines/spread/cpu_bits.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "engines/common/arithmetic.hpp"

namespace smemkit::spread {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr Word kInEachByte = 0x0101010101010101;

/// Sets a byte to 1 for each of `count` elements that has a bit of `magnitude`, and otherwise to 0.
template <class Bits>
void flag_elements(const void* elements, int64_t stride, int64_t count, Word magnitude,
                   uint8_t* __restrict flags) {
  const auto* bits = static_cast<const Bits*>(elements);
  const auto meant = static_cast<Bits>(magnitude);
  if (stride == 1) {
    for (int64_t k = 0; k < count; ++k) flags[k] = (bits[k] & meant) != 0;
  } else {
    for (int64_t k = 0; k < count; ++k) flags[k] = (bits[k * stride] & meant) != 0;
  }
}

Word bits_of_flags(Word eight_flags) { return eight_flags * 0x0102040810204080 >> 56; }

Word flags_of_bits(uint8_t bits) {
  return ((bits * kInEachByte & 0x8040201008040201) + 0x7f * kInEachByte) >> 7 & kInEachByte;
}

}  // namespace

BitLayout::BitLayout(const Filter& filter) : extents_(filter.out.extents) {
  int64_t next_pitch = 1;
  int64_t last_bit = 0;
  int64_t reach_bits = 0;
  for (int axis = 0; axis < filter.out.rank(); ++axis) {
    const int64_t after = filter.window[axis] - 1 - filter.before[axis];
    const int64_t padding = std::min(std::max(filter.before[axis], after), extents_[axis] - 1);
    pitches_.push_back(next_pitch);
    last_bit += (extents_[axis] - 1) * next_pitch;
    reach_bits += padding * next_pitch;
    next_pitch *= extents_[axis] + padding;
  }
  margin_words_ = reach_bits / kWordBits + 2;
  blocks_ = ceil_div(last_bit + 1, kBlockWords * kWordBits);
}

/// Calls `visit(offset, bit, count)` for runs of up to a word, which follow the first stride.
template <class Visit>
void BitLayout::for_each_run(const FilterArray& array, Visit visit) const {
  int64_t length = extents_[0];
  int outer = 1;
  while (outer < array.rank() && pitches_[outer] == length &&
         array.strides[outer] == length * array.strides[0])
    length *= extents_[outer++];
  PerAxis index(extents_.size(), 0);
  int64_t offset = 0;
  int64_t bit = margin_words_ * kWordBits;
  for (int axis = 0; axis < array.rank();) {
    for (int64_t done = 0; done < length; done += kWordBits) {
      visit(offset + done * array.strides[0], static_cast<uint64_t>(bit + done),
            std::min<int64_t>(kWordBits, length - done));
    }
    for (axis = outer; axis < array.rank(); ++axis) {
      const bool goes_on = ++index[axis] < extents_[axis];
      const int64_t move = goes_on ? 1 : 1 - extents_[axis];
      offset += move * array.strides[axis];
      bit += move * pitches_[axis];
      if (goes_on) break;
      index[axis] = 0;
    }
  }
}

void BitLayout::pack(const FilterArray& array, bool outside, Word* bits) const {
  constexpr std::array kFlaggers{flag_elements<uint8_t>, flag_elements<uint16_t>,
                                 flag_elements<uint32_t>, flag_elements<uint64_t>};
  const auto flag = kFlaggers[std::countr_zero(size_of(array.dtype))];
  const auto element_bytes = static_cast<int64_t>(size_of(array.dtype));
  // Minus zero is false.
  const Word magnitude = ~Word{0} >> (kWordBits - 8 * element_bytes + is_floating(array.dtype));
  const Word background = outside ? ~Word{0} : 0;
  std::fill_n(bits, words(), background);
  Word flags[kWordBits / 8] = {};
  for_each_run(array, [&](int64_t offset, uint64_t bit, int64_t count) {
    Word run = ~Word{0};
    if (array.data != nullptr) {
      flag(static_cast<const std::byte*>(array.data) + offset * element_bytes, array.strides[0],
           count, magnitude, reinterpret_cast<uint8_t*>(flags));
      run = 0;
      for (int64_t k = 0; 8 * k < count; ++k) run |= bits_of_flags(flags[k]) << 8 * k;
    }
    const Word differing = (run ^ background) & ~Word{0} >> (kWordBits - count);
    bits[bit / kWordBits] ^= differing << bit % kWordBits;
    bits[bit / kWordBits + 1] ^= differing >> 1 >> ~bit % kWordBits;
  });
}

void BitLayout::unpack(const Word* bits, const FilterArray& bools) const {
  const int64_t stride = bools.strides[0];
  for_each_run(bools, [&](int64_t offset, uint64_t bit, int64_t count) {
    const Word* pair = bits + bit / kWordBits;
    Word run = pair[0] >> bit % kWordBits | pair[1] << 1 << ~bit % kWordBits;
    uint8_t* const flags = static_cast<uint8_t*>(bools.data) + offset;
    int64_t done = 0;
    for (; stride == 1 && done + 8 <= count; done += 8, run >>= 8) {
      const Word eight = flags_of_bits(static_cast<uint8_t>(run));
      std::memcpy(flags + done, &eight, sizeof(eight));
    }
    for (; done < count; ++done, run >>= 1) flags[done * stride] = run & 1;
  });
}

}  // namespace smemkit::spread
