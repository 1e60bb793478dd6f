#pragma once

#include <cstdint>
#include <type_traits>

#include "engines/matmul/warp_mma.cuh"
#include "engines/matmul/warp_sums.cuh"

// `wgmma` (sm_90a): four warps together multiply 64 rows of one operand tile by all the rows of
// another, straight from shared memory and in the background.
namespace smemkit::gemm {

/// An instruction takes 32 bytes of k, so a tile is this many deep.
inline constexpr int kWarpgroupSteps = 4;

/// Tells `wgmma` where a tile's rows from `first_row` on are, at its `step`th depth.
template <Major kMajor, class Tile>
__device__ __forceinline__ uint64_t describe(const Tile& tile, int first_row, int step) {
  constexpr uint64_t kSwizzle128 = uint64_t{1} << 62;
  constexpr uint64_t kBytesPerEightLines = 1024;
  constexpr uint32_t kBytesPerSquare = kMajor == Major::kRows ? Tile::kDepth * 128 : 16;
  constexpr uint32_t kStepBytes =
      kMajor == Major::kRows ? Tile::kDepth / kWarpgroupSteps * 128 : 32;
  const auto start = static_cast<uint32_t>(__cvta_generic_to_shared(&tile)) + first_row * 128;
  const uint32_t low =
      (start % (1 << 18) >> 4) + (kStepBytes >> 4) * step + (kBytesPerSquare >> 4 << 16);
  return kSwizzle128 | kBytesPerEightLines >> 4 << 32 | low;
}

/// Comes before a batch of `multiply_async`.
__device__ __forceinline__ void begin_products() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/// Makes one group of the products that were started since the last group.
__device__ __forceinline__ void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until at most the newest `kPending` groups are running.
template <int kPending>
__device__ __forceinline__ void wait_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

/// Keeps the compiler from moving a use of the sums across this point, such as above their wait.
template <int kBlocks>
__device__ __forceinline__ void pin(WarpSums<float, 1, kBlocks>& sums) {
#pragma unroll
  for (int index = 0; index < 4 * kBlocks; ++index) {
    asm volatile("" : "+f"(sums.blocks[0][index / 4][index % 4])::"memory");
  }
}

// Inline PTX has to name each register, and only macros can build such lists.
#define SMEMKIT_NAMES_32                                                   \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define SMEMKIT_NAMES_64                                                             \
  SMEMKIT_NAMES_32                                                                   \
  ", "                                                                               \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define SMEMKIT_NAMES_128                                                                      \
  SMEMKIT_NAMES_64                                                                             \
  ", "                                                                                         \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "           \
  "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, "           \
  "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, "     \
  "%111, "                                                                                     \
  "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, " \
  "%127"
#define SMEMKIT_SUMS_4(j) "+f"(d[j][0]), "+f"(d[j][1]), "+f"(d[j][2]), "+f"(d[j][3])
#define SMEMKIT_SUMS_16(j) \
  SMEMKIT_SUMS_4(j), SMEMKIT_SUMS_4((j) + 1), SMEMKIT_SUMS_4((j) + 2), SMEMKIT_SUMS_4((j) + 3)
#define SMEMKIT_SUMS_32(j) SMEMKIT_SUMS_16(j), SMEMKIT_SUMS_16((j) + 4)
#define SMEMKIT_SUMS_64(j) SMEMKIT_SUMS_32(j), SMEMKIT_SUMS_32((j) + 8)
#define SMEMKIT_SUMS_128(j) SMEMKIT_SUMS_64(j), SMEMKIT_SUMS_64((j) + 16)
#define SMEMKIT_WGMMA(shape_and_types, count, tiles, adds, majors)                        \
  asm volatile("{ .reg .pred adds; setp.ne.b32 adds, " adds                               \
               ", 0;"                                                                     \
               "wgmma.mma_async.sync.aligned." shape_and_types " {" SMEMKIT_NAMES_##count \
               "}, " tiles ", adds, 1, 1" majors "; }"                                    \
               : SMEMKIT_SUMS_##count(0)                                                  \
               : "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{kMajorA == Major::kRows}), \
                 "n"(int{kMajorB == Major::kRows}))
#define SMEMKIT_WGMMA_OF_T(shape, count, tiles, adds, majors)             \
  if constexpr (std::is_same_v<T, __half>) {                              \
    SMEMKIT_WGMMA(shape "k16.f32.f16.f16", count, tiles, adds, majors);   \
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {                \
    SMEMKIT_WGMMA(shape "k16.f32.bf16.bf16", count, tiles, adds, majors); \
  } else {                                                                \
    static_assert(kMajorA == Major::kK && kMajorB == Major::kK);          \
    SMEMKIT_WGMMA(shape "k8.f32.tf32.tf32", count, tiles, adds, "");      \
  }

/// Starts sums = a x b, plus the old sums if `accumulate`. Each warp gets 16 of the 64 rows.
template <class T, Major kMajorA, Major kMajorB, int kBlocks>
__device__ __forceinline__ void multiply_async(WarpSums<float, 1, kBlocks>& sums, uint64_t a,
                                               uint64_t b, bool accumulate) {
  auto& d = sums.blocks[0];
  if constexpr (kBlocks == 8) {
    SMEMKIT_WGMMA_OF_T("m64n64", 32, "%32, %33", "%34", ", %35, %36")
  } else if constexpr (kBlocks == 16) {
    SMEMKIT_WGMMA_OF_T("m64n128", 64, "%64, %65", "%66", ", %67, %68")
  } else {
    static_assert(kBlocks == 32);
    SMEMKIT_WGMMA_OF_T("m64n256", 128, "%128, %129", "%130", ", %131, %132")
  }
}

/// The same for tf32, with `a` in registers, which must not change until the product is waited for.
__device__ __forceinline__ void multiply_async(WarpSums<float, 1, 32>& sums,
                                               const Fragment<float>& a, uint64_t b,
                                               bool accumulate) {
  auto& d = sums.blocks[0];
  asm volatile(
      "{ .reg .pred adds; setp.ne.b32 adds, %133, 0;"
      "wgmma.mma_async.sync.aligned.m64n256k8.f32.tf32.tf32 {" SMEMKIT_NAMES_128
      "}, {%128, %129, %130, %131}, %132, adds, 1, 1; }"
      : SMEMKIT_SUMS_128(0)
      : "r"(a.quarters[0]), "r"(a.quarters[1]), "r"(a.quarters[2]), "r"(a.quarters[3]), "l"(b),
        "r"(int{accumulate}));
}

}  // namespace smemkit::gemm
