#pragma once

#include <cstdint>
#include <cstring>

namespace smemkit {

/// How tiles hand their totals to the tiles below them, within one launch.
///
/// Totals form a tree: level 0 has one per tile, level 1 one per 8 tiles, and so on. A tile's carry
/// is up to 7 totals from each level, picked by the octal digits of its number. So the order of
/// additions is the same in every run, and no tile waits for a long chain of others. A total covers
/// only the rows since the last start of a line.
template <class Acc>
class CarryTree {
 public:
  /// `memory` is `bytes(...)` of zeros.
  __host__ __device__ CarryTree(uint64_t* memory, int64_t tiles, int64_t cols)
      : memory_(memory), tiles_(tiles), cols_(cols) {}

  static std::size_t bytes(int64_t tiles, int64_t cols) {
    const int64_t totals = (tiles - 1) * kRadix / (kRadix - 1) + 1;
    return (kFirstTotal + totals * cols * kWords) * sizeof(uint64_t);
  }

  /// The calling block's place in the order that blocks started in. A tile waits only for lower
  /// tickets, whose blocks are therefore running or done.
  __device__ uint32_t draw_ticket() const {
    return atomicAdd(reinterpret_cast<unsigned*>(memory_), 1U);
  }

  /// Publishes the total of one column of `tile`.
  __device__ void publish(int tile, int64_t col, Acc total) const {
    if (tile < tiles_ - 1) write(memory_ + kFirstTotal + (tile * cols_ + col) * kWords, total);
  }

  /// What levels `first_level` to `last_level` add to that column's carry, from `first_tile` on,
  /// where the line that enters the tile began. `restarts` says that a line begins in the tile.
  /// Each level must get one such call, which also publishes the total above it if this tile
  /// completes one. Calls for different levels may wait for each other, so they use different warps.
  template <class Op>
  __device__ __forceinline__ Acc collect(int tile, int first_tile, int64_t col, bool restarts,
                                         int first_level, int last_level, Op op, Acc identity) const {
    Acc carry = identity;
    uint64_t* totals = memory_ + kFirstTotal + col * kWords;
    const int64_t step = cols_ * kWords;
    auto level_size = static_cast<unsigned>(tiles_ - 1);  // Nobody reads the last tile's total.
    bool completes = tile < static_cast<int>(level_size);
    for (int level = 0; level <= last_level && (completes || tile > first_tile); ++level) {
      const int digit = tile & (kRadix - 1);
      completes = completes && digit == kRadix - 1;
      uint64_t* totals_above = totals + level_size * step;
      if (level >= first_level) {
        Acc own;
        const Acc earlier = fold_before(totals + tile * step, step, min(digit, tile - first_tile), completes, own, op, identity);
        if (completes) write(totals_above + (tile >> kDigitBits) * step, restarts ? own : op(earlier, own));
        carry = op(earlier, carry);
      }
      totals = totals_above;
      level_size >>= kDigitBits;
      tile >>= kDigitBits;
      first_tile >>= kDigitBits;
    }
    return carry;
  }

 private:
  static constexpr int kDigitBits = 3;
  static constexpr int kRadix = 1 << kDigitBits;
  static constexpr int kFirstTotal = 16;  // The ticket counter has a cache line to itself.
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

  /// Waits for the `count` totals before `entry` and combines them; with `with_own`, also waits
  /// for the entry's own total.
  template <class Op>
  __device__ __forceinline__ static Acc fold_before(const uint64_t* entry, int64_t step, int count,
                                                    bool with_own, Acc& own, Op op, Acc identity) {
    uint32_t parts[kRadix][kWords];
    for (uint32_t ready = 0; ready == 0;) {
      ready = 1;
      const uint64_t* next = entry;
#pragma unroll
      for (int back = 0; back < kRadix; ++back, next -= step) {
        for (int word = 0; word < kWords; ++word) {
          uint64_t bits = kReady;
          if (back == 0 ? with_own : back <= count) {
            asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(bits) : "l"(next + word) : "memory");
          }
          parts[back][word] = static_cast<uint32_t>(bits);
          ready &= static_cast<uint32_t>(bits >> 32);
        }
      }
    }
    memcpy(&own, parts[0], sizeof(Acc));
    Acc total = identity;
#pragma unroll
    for (int back = 1; back < kRadix; ++back) {
      Acc earlier;
      memcpy(&earlier, parts[back], sizeof(Acc));
      if (back <= count) total = op(earlier, total);
    }
    return total;
  }

  uint64_t* memory_;
  int64_t tiles_;
  int64_t cols_;
};

}  // namespace smemkit
