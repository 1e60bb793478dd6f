// Prints a digest of what tensor reductions, tensor maps that a kernel has made or changed, and a
// cluster's remote stores make of scrambled data. hopper_updates.txt is its output on an H100.
#include "digest.cuh"
#include "hopper.cuh"

// The tensor has 20 rows of 208 bytes, which start 256 bytes apart. A box has 8 rows of 64 bytes.
constexpr int kThreads = 32, kTensorWords = 20 * 64, kTileWords = 256, kBoxBytes = 8 * 64;

CUtensorMap map_of(void* tensor, CUtensorMapDataType type, unsigned element_bytes) {
  const cuuint64_t extents[] = {208 / element_bytes, 20}, strides[] = {256};
  const cuuint32_t box[] = {64 / element_bytes, 8}, steps[] = {1, 1};
  CUtensorMap map;
  EXPECT(map_encoder()(&map, type, 2, tensor, extents, strides, box, steps,
                       CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_64B,
                       CU_TENSOR_MAP_L2_PROMOTION_NONE,
                       CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS);
  return map;
}

uint32_t* scrambled(int words, uint32_t seed, uint32_t mask = ~0U) {
  return upload(tabulate(words, [&](int i) { return scramble(seed + i) & mask; }));
}

__device__ uint32_t* filled_tile(const uint32_t* words) {
  __shared__ __align__(1024) uint32_t tile[kTileWords];
  for (int i = threadIdx.x; i < kTileWords; i += kThreads) tile[i] = words[i];
  fence_proxy();
  __syncthreads();
  return tile;
}

constexpr const char* kUpdates[] = {"add", "min", "max", "inc", "dec", "and", "or", "xor"};

#define REDUCE_BOX(index, name)                                                                  \
  if (update == (index))                                                                         \
  asm volatile("cp.reduce.async.bulk.tensor.2d.global.shared::cta." name                         \
               ".tile.bulk_group [%0, {%1, 15}], [%2]; cp.async.bulk.commit_group;" ::"l"(&map), \
               "r"(column), "r"(shared_address(tile))                                            \
               : "memory")

__global__ void reduce_box(const __grid_constant__ CUtensorMap map, int update, int column,
                           const uint32_t* words) {
  const uint32_t* const tile = filled_tile(words);
  if (threadIdx.x != 0) return;
  REDUCE_BOX(0, "add");
  REDUCE_BOX(1, "min");
  REDUCE_BOX(2, "max");
  REDUCE_BOX(3, "inc");
  REDUCE_BOX(4, "dec");
  REDUCE_BOX(5, "and");
  REDUCE_BOX(6, "or");
  REDUCE_BOX(7, "xor");
  wait_for_bulk_stores();
}

void reduce(const char* name, CUtensorMapDataType type, int bytes,
            std::initializer_list<int> updates, uint32_t mask = ~0U) {
  for (const int update : updates) {
    std::printf("%s %s, mask %08x", kUpdates[update], name, mask);
    uint32_t* const tensor = scrambled(kTensorWords, 0, mask);
    reduce_box<<<1, kThreads>>>(map_of(tensor, type, bytes), update, 160 / bytes,
                                scrambled(kTileWords, 9000, mask));
    print_digest(tensor, kTensorWords);
  }
}

#define TYPE(name) #name, CU_TENSOR_MAP_DATA_TYPE_##name

void reduce_tensors() {
  constexpr uint32_t kNearOne = 0xC1FFFFFF, kTiny = 0x80FFFFFF;
  reduce(TYPE(UINT32), 4, {0, 1, 2, 3, 4, 5, 6, 7});
  reduce(TYPE(INT32), 4, {0, 1, 2, 7});
  reduce(TYPE(UINT64), 8, {0, 1, 2, 5});
  reduce(TYPE(INT64), 8, {1, 2});
  reduce(TYPE(FLOAT16), 2, {0, 1, 2});
  reduce(TYPE(BFLOAT16), 2, {0, 1, 2});
  for (const uint32_t mask : {kNearOne, kTiny}) {
    reduce(TYPE(FLOAT32), 4, {0}, mask);
    reduce(TYPE(FLOAT32_FTZ), 4, {0}, mask);
  }
}

void reduce_rarer_tensors() {
  reduce(TYPE(FLOAT64), 8, {0}, 0xC03FFFFF);
  reduce(TYPE(TFLOAT32), 4, {0}, 0xC1FFFFFF);
}

#define REPLACE(field, operands, ...)                                                           \
  asm volatile("tensormap.replace.tile." field " [%0], " operands ";" ::"l"(map), ##__VA_ARGS__ \
               : "memory")

// A map made from zeros, as Triton makes them. `kElement` is PTX's number for the type.
template <int kElement, int kBytes, int kSwizzle, int kFill>
__device__ void make_map(CUtensorMap* map, void* tensor, int row_step) {
  REPLACE("global_address.b1024.b64", "%1", "l"(tensor));
  REPLACE("rank.b1024.b32", "1");
  REPLACE("box_dim.b1024.b32", "0, %1", "r"(64 / kBytes));
  REPLACE("box_dim.b1024.b32", "1, %1", "r"(8 * row_step));
  REPLACE("global_dim.b1024.b32", "0, %1", "r"(208 / kBytes));
  REPLACE("global_dim.b1024.b32", "1, %1", "r"(20));
  REPLACE("global_stride.b1024.b64", "0, %1", "l"(uint64_t{256}));
  REPLACE("element_stride.b1024.b32", "0, %1", "r"(1));
  REPLACE("element_stride.b1024.b32", "1, %1", "r"(row_step));
  REPLACE("elemtype.b1024.b32", "%1", "n"(kElement));
  REPLACE("interleave_layout.b1024.b32", "0");
  REPLACE("swizzle_mode.b1024.b32", "%1", "n"(kSwizzle));
  REPLACE("fill_mode.b1024.b32", "%1", "n"(kFill));
}

// Another tensor of another shape, as in CUTLASS's grouped products.
__device__ void point_at(CUtensorMap* map, void* tensor) {
  REPLACE("global_address.b1024.b64", "%1", "l"(tensor));
  REPLACE("global_dim.b1024.b32", "1, %1", "r"(17));
  REPLACE("global_stride.b1024.b64", "0, %1", "l"(uint64_t{224}));
}

constexpr const char* kEdits[] = {"changed in global memory",
                                  "changed in shared memory",
                                  "made for u8",
                                  "made for bf16 or NaN",
                                  "made for f64",
                                  "made for tf32, every other row"};
constexpr int kEditedBytes[] = {2, 2, 1, 2, 8, 4};

__global__ void load_edited_box(int edit, CUtensorMap* map, void* tensor, int column,
                                uint32_t* words) {
  __shared__ __align__(128) uint32_t draft_words[kThreads];
  __shared__ uint64_t landed;
  uint32_t* const tile = filled_tile(words);
  draft_words[threadIdx.x] = edit == 1 ? reinterpret_cast<uint32_t*>(map)[threadIdx.x] : 0;
  init_and_sync(landed, 1);
  if (auto* const draft = reinterpret_cast<CUtensorMap*>(draft_words); threadIdx.x == 0) {
    if (edit <= 1) point_at(edit == 0 ? map : draft, tensor);
    if (edit == 2) make_map<0, 1, 0, 0>(draft, tensor, 1);
    if (edit == 3) make_map<10, 2, 2, 1>(draft, tensor, 1);
    if (edit == 4) make_map<9, 8, 3, 0>(draft, tensor, 1);
    if (edit == 5) make_map<11, 4, 2, 0>(draft, tensor, 2);
  }
  __syncwarp();
  if (edit == 0) {
    asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
  } else {
    asm volatile(
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
        "[%0], [%1], 128;" ::"l"(map),
        "r"(shared_address(draft_words))
        : "memory");
  }
  if (threadIdx.x == 0) {
    arrive_expecting(landed, kBoxBytes);
    asm volatile(
        "fence.proxy.tensormap::generic.acquire.gpu [%1], 128;"
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, 13}], [%3];" ::"r"(shared_address(tile)),
        "l"(map), "r"(column), "r"(shared_address(&landed))
        : "memory");
  }
  wait(landed, 0);
  for (int i = threadIdx.x; i < kTileWords; i += kThreads) words[i] = tile[i];
}

void edit_maps() {
  for (int edit = 0; edit < 6; ++edit) {
    std::printf("a map %s", kEdits[edit]);
    const CUtensorMap first =
        map_of(scrambled(kTensorWords, 1), CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2);
    uint32_t* const words = scrambled(kTileWords, 9000);
    load_edited_box<<<1, kThreads>>>(edit, upload(std::vector{first}), scrambled(kTensorWords, 0),
                                     160 / kEditedBytes[edit], words);
    print_digest(words, kTileWords);
  }
}

#define COMPLETION ".mbarrier::complete_tx::bytes."
#define REMOTE(index, name, value, bytes)                                                \
  if (form == (index))                                                                   \
  asm volatile(name " [%0], " value ", [%1];" ::"r"(to + threadIdx.x % lanes * (bytes)), \
               "r"(barrier), "r"(own.x), "r"(own.y), "r"(own.z), "r"(own.w),             \
               "l"(uint64_t{own.x} << 32 | own.y)                                        \
               : "memory")
#define STORE(index, type, value, bytes) \
  REMOTE(index, "st.async.weak.shared::cluster" COMPLETION type, value, bytes)
#define REDUCE(index, type, value, bytes) \
  REMOTE(index, "red.async.relaxed.cluster.shared::cluster" COMPLETION type, value, bytes)
#define REDUCE_BULK(index, type)                                                  \
  if (form == (index) && threadIdx.x < 2)                                         \
  asm volatile("cp.reduce.async.bulk.shared::cluster.shared::cta" COMPLETION type \
               " [%0], [%1], 256, [%2];" ::"r"(to),                               \
               "r"(shared_address(tile + 128 + 64 * threadIdx.x)), "r"(barrier)   \
               : "memory")

struct Remote {
  const char* name;
  int lane_bytes, lanes = kThreads;  // with fewer lanes than a warp has, several share a place
};
constexpr Remote kRemotes[] = {{"st.async.b32", 4},         {"st.async.b64", 8},
                               {"st.async.v4.b32", 16},     {"red.async.add.u64", 8, 4},
                               {"red.async.min.s32", 4, 4}, {"red.async.inc.u32", 4},
                               {"red.async.xor.b32", 4, 4}, {"bulk add.u32", 16},
                               {"bulk max.s32", 16},        {"bulk add.u64", 16}};

__global__ void __cluster_dims__(2) write_to_peer(int form, int bytes, int lanes, uint32_t* words) {
  __shared__ uint64_t landed;
  words += blockIdx.x * kTileWords;
  const uint32_t* const tile = filled_tile(words);
  const uint4 own = reinterpret_cast<const uint4*>(words)[63 - threadIdx.x];
  init_and_sync(landed, 1);
  if (threadIdx.x == 0) arrive_expecting(landed, bytes);
  sync_cluster();
  const uint32_t to = shared_address(in_block(const_cast<uint32_t*>(tile), 1 - blockIdx.x));
  const uint32_t barrier = shared_address(in_block(&landed, 1 - blockIdx.x));
  STORE(0, "b32", "%2", 4);
  STORE(1, "b64", "%6", 8);
  STORE(2, "v4.b32", "{%2, %3, %4, %5}", 16);
  REDUCE(3, "add.u64", "%6", 8);
  REDUCE(4, "min.s32", "%2", 4);
  REDUCE(5, "inc.u32", "%2", 4);
  REDUCE(6, "xor.b32", "%2", 4);
  REDUCE_BULK(7, "add.u32");
  REDUCE_BULK(8, "max.s32");
  REDUCE_BULK(9, "add.u64");
  wait(landed, 0);
  for (int i = threadIdx.x; i < kTileWords; i += kThreads) words[i] = tile[i];
  sync_cluster();
}

void write_to_peers() {
  for (int form = 0; const Remote& remote : kRemotes) {
    std::printf("%s", remote.name);
    uint32_t* const words = scrambled(2 * kTileWords, 0);
    write_to_peer<<<2, kThreads>>>(form++, kThreads * remote.lane_bytes, remote.lanes, words);
    print_digest(words, 2 * kTileWords);
  }
}

int main() {
  reduce_tensors();
  edit_maps();
  write_to_peers();
  reduce_rarer_tensors();
}
