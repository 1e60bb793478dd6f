#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "backend/visit_dtype.hpp"
#include "operators/order_keys.hpp"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace smemkit::operators {

/// Which of a window's sorted keys make its result.
struct Selection {
  /// With fewer keys than this that are not missing, the result is missing.
  int least_count = 1;
  int rank = 0;
  bool has_missing = false;
  /// In place of a rank's key, the result is the bits of the median of the values that are there.
  bool averages = false;
  OrderKeys keys{};
  DType in = DType::kFloat32;
  DType out = DType::kFloat32;

  /// `key_at(k)` is the key of rank `k`, and `count` of them are not missing.
  template <class Key, class KeyAt>
  [[nodiscard]] SMEMKIT_INLINE Key result(int count, KeyAt key_at) const {
    if (count < least_count) return kMissing<Key>;
    const Key low = key_at(averages ? (count - 1) / 2 : rank);
    if (!averages) return low;
    return static_cast<Key>(mean_bits(low, count % 2 == 1 ? low : key_at(count / 2)));
  }

 private:
  template <class Visitor>
  SMEMKIT_INLINE static auto visit_type(DType dtype, Visitor visitor) {
#ifdef __CUDA_ARCH__
    return visit_real<__half, __nv_bfloat16>(dtype, visitor);
#else
    return visit_real<Float16, BFloat16>(dtype, visitor);
#endif
  }

  template <class T>
  using Arithmetic = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

  [[nodiscard, gnu::noinline]] SMEMKIT_HOST_DEVICE uint64_t mean_bits(uint64_t low,
                                                                      uint64_t high) const {
    const uint64_t words[] = {keys.bits(low), keys.bits(high)};
    const double mean = visit_type(in, [&]<class T>(std::type_identity<T>) {
      double halves[2];
      for (int k = 0; k < 2; ++k) {
        T element;
        std::memcpy(static_cast<void*>(&element), &words[k], sizeof(T));
        halves[k] = static_cast<double>(static_cast<Arithmetic<T>>(element));
      }
      return low == high ? halves[0] : halves[0] / 2 + halves[1] / 2;
    });
    return visit_type(out, [&]<class T>(std::type_identity<T>) {
      uint64_t word = 0;
      if constexpr (!std::is_integral_v<T>) {
        const auto element = static_cast<T>(static_cast<Arithmetic<T>>(mean));
        std::memcpy(&word, &element, sizeof(T));
      }
      return word;
    });
  }
};

}  // namespace smemkit::operators
