#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <limits>
#include <type_traits>

#include "backend/visit_dtype.hpp"

// The operators of scan and reduce, and the types that they work in.
namespace smemkit {

struct Sum {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

struct Product {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a * b;
  }
};

/// The least or the greatest; a NaN wins.
template <bool kLeast>
struct Extreme {
  template <class T>
  __device__ T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      return kLeast ? min(a, b) : max(a, b);
    } else {
      return (kLeast ? a < b : a > b) || isnan(a) ? a : b;
    }
  }
};
using Min = Extreme<true>;
using Max = Extreme<false>;

template <class Op>
inline constexpr bool kSelects = std::is_same_v<Op, Min> || std::is_same_v<Op, Max>;

/// The type in which `Op` combines elements of type `In`. Integer sums and products are unsigned
/// whatever their sign: the bits are the same, and overflow is defined. In float32, a tree of
/// products near 1 would round down more often than up, by a percent in all over millions of
/// factors.
template <class In, class Op>
using Accumulator = std::conditional_t<
    std::is_integral_v<In>,
    std::conditional_t<kSelects<Op>, std::conditional_t<(sizeof(In) < 4), int32_t, In>, uint64_t>,
    std::conditional_t<std::is_same_v<In, double> ||
                           (std::is_same_v<In, float> && std::is_same_v<Op, Product>),
                       double, float>>;

/// The value that changes nothing, for an array of `dtype` that is read as `In`.
template <class In, class Op>
Accumulator<In, Op> identity_of(DType dtype) {
  using Acc = Accumulator<In, Op>;
  constexpr bool kLeast = std::is_same_v<Op, Min>;
  if constexpr (!kSelects<Op>) {
    return std::is_same_v<Op, Product> ? 1 : 0;
  } else if constexpr (std::is_integral_v<In>) {
    if (dtype == DType::kBool) return kLeast;
    return kLeast ? std::numeric_limits<In>::max() : std::numeric_limits<In>::min();
  } else {
    return kLeast ? std::numeric_limits<Acc>::infinity() : -std::numeric_limits<Acc>::infinity();
  }
}

/// Calls `visitor(std::type_identity<In>{})` with the type that `Op`'s kernels read `dtype` as.
template <class Op, class Visitor>
void visit_input_type(DType dtype, Visitor visitor) {
  visit_real<__half, __nv_bfloat16>(dtype, [&]<class In>(std::type_identity<In>) {
    constexpr bool kSignless = std::is_same_v<In, int64_t> && !kSelects<Op>;
    visitor(std::type_identity<std::conditional_t<kSignless, uint64_t, In>>{});
  });
}

}  // namespace smemkit
