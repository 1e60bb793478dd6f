#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "smemkit/device/operand_tile.cuh"

// The warp-wide tensor-core instructions. Here, `float` elements are multiplied as tf32.
namespace smemkit::gemm {

using device::Major;

/// A warp's share of 16 rows of an operand, one instruction deep, as four quarters. Those of `a`
/// come top, bottom, top, bottom, and those of `b` top, top, bottom, bottom; the first of each
/// pair of tops or bottoms is the shallower.
template <class T>
struct Fragment {
  static constexpr int kDepth = sizeof(T) == 2 ? 16 : 8;
  std::conditional_t<sizeof(T) == 8, double, uint32_t> quarters[4];
};

/// Calls `visit.operator()<a, b>()`. Only `Major::kK` is compiled for `float`.
template <class T, class Visit>
__device__ __forceinline__ void with_majors(Major a, Major b, Visit visit) {
  constexpr Major kRows = sizeof(T) == 4 ? Major::kK : Major::kRows;
  if (sizeof(T) == 4 || (a == Major::kK && b == Major::kK)) {
    visit.template operator()<Major::kK, Major::kK>();
  } else if (a == Major::kK) {
    visit.template operator()<Major::kK, kRows>();
  } else if (b == Major::kK) {
    visit.template operator()<kRows, Major::kK>();
  } else {
    visit.template operator()<kRows, kRows>();
  }
}

enum class Side { kA, kB };

/// Reads the fragments of a warp's rows from operand tiles, without bank conflicts. Tiles of
/// `float` are `Major::kK`.
template <class Tile, Side kSide>
class FragmentReader {
  using T = typename Tile::Element;
  static constexpr int kDepth = Fragment<T>::kDepth;

 public:
  /// `first_row` is a multiple of the number of rows that the warp reads.
  __device__ FragmentReader(Major major, int first_row) {
    const int lane = threadIdx.x % 32;
    if constexpr (sizeof(T) == 8) {
      // Any order of k will do if both operands have it. This one misses all conflicts in either
      // layout.
      lane_offset_ = Tile::offset(major, first_row + lane / 4, lane % 2 * 3 + lane / 2 % 2 * 12);
    } else {
      const int row = first_row + 8 * is_bottom(lane / 8);
      const int k = kDepth / 2 * is_deep(lane / 8);
      lane_offset_ = major == Major::kK ? Tile::offset(major, row + lane % 8, k)
                                        : Tile::offset(major, row, k + lane % 8);
    }
  }

  /// The warp's rows from `16 x block` on, at the tile's `step`th depth.
  template <Major kMajor>
  __device__ __forceinline__ Fragment<T> read(const Tile& tile, int block, int step) const {
    Fragment<T> fragment;
    auto& q = fragment.quarters;
    if constexpr (sizeof(T) == 8) {
#pragma unroll
      for (int quarter = 0; quarter < 4; ++quarter) {
        const int within =
            Tile::offset(kMajor, 8 * is_bottom(quarter), 4 * step + 2 * is_deep(quarter));
        q[quarter] = tile.lines.elements[(lane_offset_ ^ within) + block * 16 * Tile::kDepth];
      }
    } else {
      const T* line =
          &tile.lines.elements[lane_offset_ ^ Tile::offset(kMajor, 16 * block, kDepth * step)];
      const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(line));
      if constexpr (kMajor == Major::kK) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(q[0]), "=r"(q[1]), "=r"(q[2]), "=r"(q[3])
                     : "r"(address)
                     : "memory");
      } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(q[0]), "=r"(q[1]), "=r"(q[2]), "=r"(q[3])
                     : "r"(address)
                     : "memory");
      }
      if constexpr (sizeof(T) == 4) {
#pragma unroll
        for (uint32_t& value : q) {
          asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(value) : "f"(__uint_as_float(value)));
        }
      }
    }
    return fragment;
  }

 private:
  __device__ static int is_bottom(int quarter) {
    return kSide == Side::kA ? quarter % 2 : quarter / 2;
  }
  __device__ static int is_deep(int quarter) {
    return kSide == Side::kA ? quarter / 2 : quarter % 2;
  }

  int lane_offset_;
};

#define SMEMKIT_MMA(shape_and_types, sum, value)                         \
  asm("mma.sync.aligned." shape_and_types                                \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : sum(sums[0]), sum(sums[1]), sum(sums[2]), sum(sums[3])           \
      : value(a[0]), value(a[1]), value(a[2]), value(a[3]), value(b[0]), value(b[1]))

/// Adds `left` times the top (`half` 0) or bottom 8 rows of `right` to a 16 x 8 block.
template <class T, class Sum>
__device__ __forceinline__ void multiply_add(Sum (&sums)[4], const Fragment<T>& left,
                                             const Fragment<T>& right, int half) {
  const auto* a = left.quarters;
  const auto* b = right.quarters + 2 * half;
  if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    SMEMKIT_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f", "r");
  } else if constexpr (std::is_same_v<T, float>) {
    SMEMKIT_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f", "r");
  } else if constexpr (std::is_same_v<T, __half>) {
#if __CUDA_ARCH__ >= 800
    SMEMKIT_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f", "r");
#else
#pragma unroll
    for (int deep = 0; deep < 2; ++deep) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6},"
          " {%0, %1, %2, %3};"
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
          : "r"(a[2 * deep]), "r"(a[2 * deep + 1]), "r"(b[deep]));
    }
#endif
  } else {
#if __CUDA_ARCH__ >= 900
    SMEMKIT_MMA("m16n8k8.row.col.f64.f64.f64.f64", "+d", "d");
#else
#pragma unroll
    for (int quarter = 0; quarter < 4; ++quarter) {
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(sums[quarter % 2 * 2]), "+d"(sums[quarter % 2 * 2 + 1])
          : "d"(a[quarter]), "d"(b[quarter / 2]));
    }
#endif
  }
}

#undef SMEMKIT_MMA

}  // namespace smemkit::gemm
