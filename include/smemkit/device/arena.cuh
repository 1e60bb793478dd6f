#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>

#include "smemkit/error.hpp"

namespace smemkit::device {

/// Carves one array per type from a block's dynamic shared memory, each aligned to 16 bytes or to
/// its type, if that is more. Make it on the host, launch with `bytes()`, and pass it to the
/// kernel:
///
///     Arena<float, int> arena{value_count, bin_count};     // host
///     launch(kernel, {grid, block, arena.bytes()}, arena);
///     auto [values, bins] = arena;                         // kernel: a float* and an int*
///
/// The arrays start uninitialised. `launch` reports a size beyond the GPU's limit.
template <class... Types>
class Arena {
 public:
  /// One length per type, in elements. Throws on a negative one, and past 4 GiB.
  template <std::integral... Lengths>
    requires(sizeof...(Lengths) == sizeof...(Types))
  Arena(Lengths... lengths) {
    int index = 0;
    (append<Types>(index++, static_cast<int64_t>(lengths)), ...);
  }

  /// The dynamic shared memory to launch with.
  [[nodiscard]] __host__ __device__ std::size_t bytes() const {
    return std::size_t{end_} + kAlignment - kBaseAlignment;
  }

  /// The number of elements in array `kIndex`.
  template <std::size_t kIndex>
  [[nodiscard]] __host__ __device__ int length() const {
    return static_cast<int>(lengths_[kIndex]);
  }

  /// Array `kIndex` of the calling block.
  template <std::size_t kIndex>
  [[nodiscard]] __device__ auto* get() const {
    extern __shared__ __align__(128) unsigned char smemkit_arena[];
    uint32_t offset = offsets_[kIndex];
    if constexpr (kAlignment > kBaseAlignment) {
      offset += -static_cast<uint32_t>(__cvta_generic_to_shared(smemkit_arena)) % kAlignment;
    }
    return reinterpret_cast<std::tuple_element_t<kIndex, std::tuple<Types...>>*>(smemkit_arena +
                                                                                 offset);
  }

 private:
  // Asynchronous copies are fastest when the banks line up with the cache lines that they fill.
  static constexpr uint32_t kBaseAlignment = 128;
  static constexpr uint32_t kAlignment = std::max({std::size_t{kBaseAlignment}, alignof(Types)...});

  template <class T>
  void append(int index, int64_t length) {
    constexpr int64_t kStep = alignof(T) > 16 ? alignof(T) : 16;
    const int64_t offset = (end_ + kStep - 1) / kStep * kStep;
    if (length < 0 || offset > UINT32_MAX || length > (UINT32_MAX - offset) / int64_t{sizeof(T)}) {
      throw Error(Error::Kind::kInvalidArgument,
                  "Arena: array " + std::to_string(index) + " has length " +
                      std::to_string(length) +
                      "; expected 0 or more, and a size that fits in shared memory");
    }
    offsets_[index] = static_cast<uint32_t>(offset);
    lengths_[index] = static_cast<uint32_t>(length);
    end_ = static_cast<uint32_t>(offset + length * sizeof(T));
  }

  uint32_t offsets_[sizeof...(Types)] = {};
  uint32_t lengths_[sizeof...(Types)] = {};
  uint32_t end_ = 0;
};

}  // namespace smemkit::device

template <class... Types>
struct std::tuple_size<smemkit::device::Arena<Types...>>
    : std::integral_constant<std::size_t, sizeof...(Types)> {};

template <std::size_t kIndex, class... Types>
struct std::tuple_element<kIndex, smemkit::device::Arena<Types...>>
    : std::tuple_element<kIndex, std::tuple<Types*...>> {};
