// Prints a digest of what each tensor copy and each `wgmma` makes of scrambled data.
// hopper_layouts.txt is its output on an H100.
#include <cuda.h>

#include <cstring>

#include "digest.cuh"
#include "expect.cuh"
#include "hopper.cuh"

constexpr int kThreads = 128, kTileWords = 10 * 1024, kSums = 40;

__device__ uint32_t* filled_tile(const uint32_t* words, int count) {
  __shared__ __align__(1024) uint32_t tile[kTileWords];
  for (int i = threadIdx.x; i < count; i += kThreads) tile[i] = words[i];
  fence_proxy();
  __syncthreads();
  return tile;
}

constexpr int kCopyWords = 1024;

__global__ void load_box(const __grid_constant__ CUtensorMap map, int3 corner, int offset,
                         int bytes, uint32_t* words) {
  __shared__ uint64_t landed;
  uint32_t* const tile = filled_tile(words, kCopyWords);
  init_and_sync(landed, 1);
  if (threadIdx.x == 0) {
    arrive_expecting(landed, bytes);
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(tile) + offset),
        "l"(&map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(shared_address(&landed))
        : "memory");
  }
  wait(landed, 0);
  for (int i = threadIdx.x; i < kCopyWords; i += kThreads) words[i] = tile[i];
}

__global__ void store_box(const __grid_constant__ CUtensorMap map, int3 corner, int offset,
                          const uint32_t* words) {
  const uint32_t* const tile = filled_tile(words, kCopyWords);
  if (threadIdx.x != 0) return;
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(shared_address(tile) + offset)
      : "memory");
  wait_for_bulk_stores();
}

struct Element {
  const char* name;
  CUtensorMapDataType type;
  int bytes;
  CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
};

// The tensor is 3 matrices of 20 rows. A row has 208 bytes, and the next starts 256 bytes on.
void copy_boxes(Element element, int swizzle, int line_bytes, unsigned row_step) {
  constexpr int kTensorWords = 3 * 20 * 64;
  uint32_t* const tensor = upload(tabulate(kTensorWords, scramble));
  const cuuint64_t extents[] = {208U / element.bytes, 20, 3}, strides[] = {256, 20 * 256};
  const cuuint32_t box[] = {cuuint32_t(line_bytes / element.bytes), 10, 2};
  const cuuint32_t steps[] = {1, row_step, 1};
  CUtensorMap map;
  EXPECT(map_encoder()(&map, element.type, 3, tensor, extents, strides, box, steps,
                       CU_TENSOR_MAP_INTERLEAVE_NONE, CUtensorMapSwizzle(swizzle),
                       CU_TENSOR_MAP_L2_PROMOTION_NONE, element.fill) == CUDA_SUCCESS);
  const int run = 16 / element.bytes, bytes = line_bytes * ((9 + row_step) / row_step) * 2;
  const auto copy = [&](bool stores, int3 corner, int offset) {
    std::printf("%s %s, swizzle %d, lines of %d, step %u, corner %d %d %d, offset %d",
                stores ? "store" : "load", element.name, swizzle, line_bytes, row_step, corner.x,
                corner.y, corner.z, offset);
    uint32_t* const words = upload(tabulate(kCopyWords, [](int i) { return scramble(~i); }));
    if (stores) store_box<<<1, kThreads>>>(map, corner, offset, words);
    if (!stores) load_box<<<1, kThreads>>>(map, corner, offset, bytes, words);
    print_digest(stores ? tensor : words, stores ? kTensorWords : kCopyWords);
  };
  copy(false, {run, 3, 1}, 0);
  copy(false, {-run, -2, -1}, 384);
  copy(false, {12 * run, 15, 2}, 0);
  if (element.type == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 || row_step != 1) return;
  copy(true, {12 * run, 15, 1}, 384);
}

void copy_tensors() {
  constexpr auto kNan = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA;
  const Element half{"f16", CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2};
  for (int swizzle = 0; swizzle < 4; ++swizzle)
    copy_boxes(half, swizzle, swizzle == 0 ? 48 : 16 << swizzle, 1);
  copy_boxes(half, 3, 128, 3);
  copy_boxes({"u8", CU_TENSOR_MAP_DATA_TYPE_UINT8, 1}, 2, 64, 1);
  copy_boxes({"f32 or NaN", CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, kNan}, 3, 128, 1);
  copy_boxes({"f64 or NaN", CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 8, kNan}, 1, 32, 1);
  copy_boxes({"tf32", CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 4}, 3, 128, 1);
}

void copy_narrow_boxes() {
  const Element half{"f16", CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2};
  copy_boxes(half, 3, 64, 1);
  copy_boxes(half, 3, 48, 1);
  copy_boxes(half, 2, 32, 1);
  copy_boxes(half, 1, 16, 1);
}

#define SUMS_4(i) "+r"(d[i]), "+r"(d[(i) + 1]), "+r"(d[(i) + 2]), "+r"(d[(i) + 3])
#define SUMS_20(i) SUMS_4(i), SUMS_4((i) + 4), SUMS_4((i) + 8), SUMS_4((i) + 12), SUMS_4((i) + 16)
#define NAMES_20 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19"
#define NAMES_40 \
  NAMES_20 ",%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39"
#define A_IN_REGISTERS "{%42,%43,%44,%45}"

// Each product is made twice: one that starts the sums, and one that adds to them.
#define PRODUCT(name, form, names, a, rest)                                                \
  __global__ void name(const uint32_t* words, int swizzle, int offset, uint32_t* out) {    \
    const uint32_t* const tile = filled_tile(words, kTileWords);                           \
    const uint4 own = reinterpret_cast<const uint4*>(words)[threadIdx.x];                  \
    const uint64_t base = uint64_t(offset / 128) << 49;                                    \
    uint32_t d[kSums] = {};                                                                \
    asm volatile(                                                                          \
        "wgmma.fence.sync.aligned;"                                                        \
        "wgmma.mma_async.sync.aligned.m64n80" form " {" names "}," a ",%41,0" rest         \
        ";"                                                                                \
        "wgmma.mma_async.sync.aligned.m64n80" form " {" names "}," a ",%41,1" rest         \
        ";"                                                                                \
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"                \
        : SUMS_20(0), SUMS_20(20)                                                          \
        : "l"(describe(tile + offset / 4, 3072, 1024, swizzle) | base),                    \
          "l"(describe(tile + 4096 + offset / 4, 2048, 1024, swizzle) | base), "r"(own.x), \
          "r"(own.y), "r"(own.z), "r"(own.w)                                               \
        : "memory");                                                                       \
    for (int i = 0; i < kSums; ++i) out[i * kThreads + threadIdx.x] = d[i];                \
  }

PRODUCT(f16, "k16.f32.f16.f16", NAMES_40, "%40", ",1,1,0,0")
PRODUCT(f16_a_transposed, "k16.f32.f16.f16", NAMES_40, "%40", ",1,1,1,0")
PRODUCT(f16_half_sums, "k16.f16.f16.f16", NAMES_20, "%40", ",1,1,0,0")
PRODUCT(bf16_b_transposed_negated, "k16.f32.bf16.bf16", NAMES_40, "%40", ",1,-1,0,1")
PRODUCT(bf16_a_in_registers, "k16.f32.bf16.bf16", NAMES_40, A_IN_REGISTERS, ",1,1,1")
PRODUCT(tf32, "k8.f32.tf32.tf32", NAMES_40, "%40", ",1,1")
PRODUCT(tf32_a_in_registers, "k8.f32.tf32.tf32", NAMES_40, A_IN_REGISTERS, ",-1,1")
PRODUCT(s8_u8, "k32.s32.s8.u8", NAMES_40, "%40", "")
PRODUCT(s8_a_in_registers, "k32.s32.s8.s8", NAMES_40, A_IN_REGISTERS, "")

// Every element is 1, 1.5, -1 or -1.5, so that no sum is rounded; or any byte.
struct Values {
  uint32_t ones, free_bits;
};
constexpr Values kF16{0x3C003C00, 0x82008200}, kBf16{0x3F803F80, 0x80408040},
    kTf32{0x3F800000, 0x80400000}, kBytes{0, ~0U};

void multiply(const char* name, decltype(&f16) kernel, Values values, bool is_k_major = true) {
  const uint32_t* const words = upload(
      tabulate(kTileWords, [&](int i) { return values.ones | scramble(i) & values.free_bits; }));
  uint32_t* const out = uninitialized<uint32_t>(kSums * kThreads);
  const auto run = [&](int swizzle, int offset) {
    std::printf("wgmma %s, swizzle %d, offset %d", name, swizzle, offset);
    kernel<<<1, kThreads>>>(words, swizzle, offset, out);
    print_digest(out, kSums * kThreads);
  };
  for (int swizzle = 0; swizzle < 4; ++swizzle) run(swizzle, 0);
  if (is_k_major) run(1, 96);
  if (kernel == f16) run(1, 384);
}

#define NAMED(kernel) #kernel, kernel

void multiply_all() {
  multiply(NAMED(f16), kF16);
  multiply(NAMED(f16_a_transposed), kF16, false);
  multiply(NAMED(f16_half_sums), kF16);
  multiply(NAMED(bf16_b_transposed_negated), kBf16, false);
  multiply(NAMED(bf16_a_in_registers), kBf16, false);
  multiply(NAMED(tf32), kTf32);
  multiply(NAMED(tf32_a_in_registers), kTf32);
  multiply(NAMED(s8_u8), kBytes);
  multiply(NAMED(s8_a_in_registers), kBytes);
}

int main() {
  copy_tensors();
  copy_narrow_boxes();
  multiply_all();
}
