#pragma once

#include <cstdint>
#include <cstring>

#include "smemkit/api.hpp"

namespace smemkit {

/// The 64-bit words that hold a state in a slot. Each gives up a bit to say that it is ready.
SMEMKIT_HOST_DEVICE constexpr int carry_words(int state_bytes) { return state_bytes / 8 + 1; }

#ifdef __CUDACC__
/// A state as one block hands it to another. Each word has its own ready flag, so no fence is
/// needed. The bit that the flag displaces goes in the last word.
template <class State>
class CarrySlot {
 public:
  CarrySlot() = default;
  __device__ __forceinline__ explicit CarrySlot(State state) : words_{} {
    memcpy(words_, &state, sizeof(State));
    words_[kLast] = words_[kLast] << 32 | 1;
#pragma unroll
    for (int word = 0; word < kLast; ++word) {
      words_[kLast] |= (words_[word] & 1) << (word + 1);
      words_[word] |= 1;
    }
  }

  __device__ __forceinline__ void store(CarrySlot* global) const {
#pragma unroll
    for (int word = 0; word <= kLast; ++word) {
      asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(global->words_ + word),
                   "l"(words_[word])
                   : "memory");
    }
  }

  __device__ __forceinline__ void load(const CarrySlot* global) {
#pragma unroll
    for (int word = 0; word <= kLast; ++word) {
      asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
                   : "=l"(words_[word])
                   : "l"(global->words_ + word)
                   : "memory");
    }
  }

  [[nodiscard]] __device__ __forceinline__ bool is_ready() const {
    uint32_t flags = 1;
    for (const uint64_t word : words_) flags &= static_cast<uint32_t>(word);
    return flags != 0;
  }

  [[nodiscard]] __device__ __forceinline__ State state() const {
    uint64_t bits[kLast + 1];
#pragma unroll
    for (int word = 0; word < kLast; ++word)
      bits[word] = words_[word] ^ (~words_[kLast] >> (word + 1) & 1);
    bits[kLast] = words_[kLast] >> 32;
    State state;
    memcpy(&state, bits, sizeof(State));
    return state;
  }

 private:
  static constexpr int kLast = carry_words(sizeof(State)) - 1;

  uint64_t words_[kLast + 1];
};
#endif

}  // namespace smemkit
