#pragma once

#include <cstdint>
#include <cstring>

#include "engines/scan/plan.hpp"
#include "smemkit/device/thread.cuh"

namespace smemkit {

/// How tiles hand their totals to the tiles below them, within one launch.
///
/// Totals form a tree: level 0 has one per tile, level 1 one per `radix` tiles, and so on. A tile's
/// carry is a few totals from each level, picked by the digits of its number. So the order of
/// additions is the same in every run, and no tile waits for a long chain of others. A total covers
/// only the rows since the last start of a line. Tiles wait only for blocks with lower numbers,
/// which GPUs start first.
template <class Acc>
class CarryTree {
 public:
  /// `memory` is `bytes(...)` of zeros.
  CarryTree(uint64_t* memory, int64_t tiles, int64_t cols)
      : memory_(memory), tiles_(tiles), cols_(cols) {}

  static std::size_t bytes(int64_t tiles, int64_t cols) {
    const int radix = 1 << carry_digit_bits(cols);
    return ((tiles - 1) * radix / (radix - 1) + 1) * cols * kWords * sizeof(uint64_t);
  }

  /// Publishes the total of one column of `tile`.
  __device__ void publish(int tile, int64_t col, Acc total) const {
    if (tile < tiles_ - 1) write(memory_ + (tile * cols_ + col) * kWords, total);
  }

  /// What levels `first_level` to `last_level` add to that column's carry, from `first_tile` on,
  /// where the line that enters the tile began. `restarts` says that a line begins in the tile.
  /// Each level must get one such call, which also publishes the total above it if this tile
  /// completes one. Calls for different levels may wait for each other, so they use different
  /// warps. With a single column a whole warp calls, and only lane 0's result counts.
  template <class Op>
  __device__ __forceinline__ Acc collect(int tile, int first_tile, int64_t col, bool restarts,
                                         int first_level, int last_level, Op op,
                                         Acc identity) const {
    const int digit_bits = carry_digit_bits(cols_);
    const int last_digit = (1 << digit_bits) - 1;
    Acc carry = identity;
    uint64_t* totals = memory_ + col * kWords;
    const int64_t step = cols_ * kWords;
    auto level_size = static_cast<unsigned>(tiles_ - 1);  // Nobody reads the last tile's total.
    bool completes = tile < static_cast<int>(level_size);
    for (int level = 0; level <= last_level && (completes || tile > first_tile); ++level) {
      const int digit = tile & last_digit;
      completes = completes && digit == last_digit;
      uint64_t* totals_above = totals + level_size * step;
      if (level >= first_level) {
        const Wanted wanted{totals + tile * step, min(digit, tile - first_tile), completes};
        const auto [earlier, own] = cols_ == 1 ? fold_by_warp(wanted, op, identity)
                                               : fold_alone(wanted, step, op, identity);
        if (completes && (cols_ > 1 || threadIdx.x % device::kWarpSize == 0)) {
          write(totals_above + (tile >> digit_bits) * step, restarts ? own : op(earlier, own));
        }
        carry = op(earlier, carry);
      }
      totals = totals_above;
      level_size >>= digit_bits;
      tile >>= digit_bits;
      first_tile >>= digit_bits;
    }
    return carry;
  }

 private:
  // Each word holds 32 bits of a total beside its own ready flag, so no fence is needed.
  static constexpr int kWords = sizeof(Acc) / 4;
  static constexpr uint64_t kReady = uint64_t{1} << 32;

  __device__ static void write(uint64_t* entry, Acc value) {
    uint32_t parts[kWords];
    memcpy(parts, &value, sizeof(Acc));
    for (int word = 0; word < kWords; ++word) {
      asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(entry + word),
                   "l"(kReady | parts[word])
                   : "memory");
    }
  }

  /// Whether the entry was ready.
  __device__ __forceinline__ static bool read(const uint64_t* entry, Acc& value) {
    uint32_t parts[kWords];
    bool ready = true;
    for (int word = 0; word < kWords; ++word) {
      uint64_t bits = 0;
      asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
                   : "=l"(bits)
                   : "l"(entry + word)
                   : "memory");
      parts[word] = static_cast<uint32_t>(bits);
      ready &= bits >= kReady;
    }
    memcpy(&value, parts, sizeof(Acc));
    return ready;
  }

  /// The `count` totals before `entry`, and with `with_own` also the entry's.
  struct Wanted {
    const uint64_t* entry;
    int count;
    bool with_own;

    [[nodiscard]] __device__ bool includes(int back) const {
      return back == 0 ? with_own : back <= count;
    }
  };

  struct Folded {
    Acc earlier;
    Acc own;
  };

  template <class Op>
  __device__ __forceinline__ static Folded fold_by_warp(Wanted wanted, Op op, Acc identity) {
    const int back = threadIdx.x % device::kWarpSize;
    Acc value = identity;
    for (bool ready = !wanted.includes(back); !__all_sync(device::kAllLanes, ready);) {
      if (!ready) ready = read(wanted.entry - back * kWords, value);
    }
    Acc earlier = back == 0 ? identity : value;
#pragma unroll
    for (int distance = 1; distance < device::kWarpSize; distance *= 2) {
      earlier = op(device::shuffle(earlier, back + distance), earlier);
    }
    return {earlier, value};
  }

  template <class Op>
  __device__ __forceinline__ static Folded fold_alone(Wanted wanted, int64_t step, Op op,
                                                      Acc identity) {
    constexpr int kRadix = 1 << carry_digit_bits(2);
    Acc values[kRadix];
    unsigned missing = (2U << wanted.count) - (wanted.with_own ? 1 : 2);
    for (Acc& value : values) value = identity;
    while (missing != 0) {
      const unsigned asked = missing;
#pragma unroll
      for (int back = 0; back < kRadix; ++back) {
        if ((asked >> back & 1U) != 0 && read(wanted.entry - back * step, values[back]))
          missing ^= 1U << back;
      }
    }
    Acc earlier = identity;
#pragma unroll
    for (int back = 1; back < kRadix; ++back) earlier = op(values[back], earlier);
    return {earlier, values[0]};
  }

  uint64_t* memory_;
  int64_t tiles_;
  int64_t cols_;
};

}  // namespace smemkit
