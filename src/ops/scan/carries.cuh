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

  /// Publishes `total` for one column of `tile`, and returns that column's carry from `first_tile`
  /// on, where the line that enters the tile began. `restarts` says that a line begins in the tile.
  template <class Op>
  __device__ __forceinline__ Acc exchange(int tile, int first_tile, int64_t col, Acc total,
                                          bool restarts, Op op, Acc identity) const {
    Acc carry = identity;
    uint64_t* level = memory_ + kFirstTotal + col * kWords;
    const int64_t step = cols_ * kWords;
    int64_t level_size = tiles_ - 1;  // Nobody reads the last tile's total.
    bool completes = tile < level_size;
    while (completes || tile > first_tile) {
      uint64_t* own = level + tile * step;
      if (completes) publish(own, restarts ? total : op(carry, total));
      const int digit = tile % kRadix;
      carry = prepend(own, step, min(digit, tile - first_tile), carry, op);
      completes = completes && digit == kRadix - 1;
      level += level_size * step;
      level_size /= kRadix;
      tile /= kRadix;
      first_tile /= kRadix;
    }
    return carry;
  }

 private:
  static constexpr int kRadix = 8;
  static constexpr int kFirstTotal = 16;  // The ticket counter has a cache line to itself.
  // Each word holds 32 bits of a total beside its own ready flag, so no fence is needed.
  static constexpr int kWords = sizeof(Acc) / 4;
  static constexpr uint64_t kReady = uint64_t{1} << 32;

  __device__ static void publish(uint64_t* entry, Acc value) {
    uint32_t parts[kWords];
    memcpy(parts, &value, sizeof(Acc));
    for (int word = 0; word < kWords; ++word) {
      asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(entry + word),
                   "l"(kReady | parts[word])
                   : "memory");
    }
  }

  /// Waits for the `count` totals before `own`, and puts them in front of `carry`.
  template <class Op>
  __device__ __forceinline__ static Acc prepend(const uint64_t* own, int64_t step, int count,
                                                Acc carry, Op op) {
    uint32_t parts[kRadix - 1][kWords];
    for (uint32_t ready = 0; ready == 0;) {
      ready = 1;
#pragma unroll
      for (int back = 0; back < kRadix - 1; ++back) {
        for (int word = 0; word < kWords; ++word) {
          uint64_t bits = kReady;
          if (back < count) {
            asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
                         : "=l"(bits)
                         : "l"(own - (back + 1) * step + word)
                         : "memory");
          }
          parts[back][word] = static_cast<uint32_t>(bits);
          ready &= static_cast<uint32_t>(bits >> 32);
        }
      }
    }
#pragma unroll
    for (int back = 0; back < kRadix - 1; ++back) {
      Acc earlier;
      memcpy(&earlier, parts[back], sizeof(Acc));
      if (back < count) carry = op(earlier, carry);
    }
    return carry;
  }

  uint64_t* memory_;
  int64_t tiles_;
  int64_t cols_;
};

}  // namespace smemkit
