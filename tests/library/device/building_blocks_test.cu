#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <vector>

#include "smemkit/array.hpp"
#include "smemkit/device/arena.cuh"
#include "smemkit/device/block_reduce.cuh"
#include "smemkit/device/block_scan.cuh"
#include "smemkit/device/launch.cuh"
#include "smemkit/device/staged_tile.cuh"
#include "smemkit/device/tile_io.cuh"
#include "support/backend_test.hpp"

namespace smemkit::test {
namespace {

using namespace device;

class CudaBuildingBlocks : public testing::Test {
 protected:
  void SetUp() override { skip_unless_usable(Device::cuda()); }
};

template <class T>
class GpuVector {
 public:
  explicit GpuVector(const std::vector<T>& values)
      : array_({dtype_of<T>(), {values.size()}}, Device::cuda()) {
    copy({values.data(), {values.size()}}, array_);
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(array_.view().mutable_data()); }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(array_.view().size());
    copy(array_, {values.data(), {values.size()}});
    synchronize(Device::cuda());
    return values;
  }

 private:
  Array array_;
};

template <class T>
std::vector<T> counting(int size) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), T{1});
  return values;
}

template <class T, class Layout>
__global__ void transpose_tiles(MatrixView<T> out, MatrixView<const T> in) {
  __shared__ Tile<T, 32, 32, Layout> tile;
  const int64_t row = blockIdx.y * 32;
  const int64_t col = blockIdx.x * 32;
  load_tile<128>(tile, in, {row, col});
  __syncthreads();
  store_tile<128>(out, tile.transposed(), {col, row});
}

template <class T, class Layout>
void expect_transposes(int rows, int cols) {
  const std::vector<T> values = counting<T>(rows * cols);
  std::vector<T> expected(values.size());
  for (int index = 0; index < rows * cols; ++index)
    expected[index % cols * rows + index / cols] = values[index];
  const GpuVector<T> in(values);
  const GpuVector<T> out(std::vector<T>(values.size(), 0));
  const MatrixView<T> writable{in.data(), rows, cols};  // Converts to the kernel's const view.
  launch(transpose_tiles<T, Layout>, {dim3((cols + 31) / 32, (rows + 31) / 32), {32, 4}},
         {out.data(), cols, rows}, writable);
  EXPECT_EQ(out.read(), expected) << rows << " x " << cols;
}

TEST_F(CudaBuildingBlocks, AlignedTilesTranspose) { expect_transposes<float, Padded<1>>(64, 96); }

TEST_F(CudaBuildingBlocks, ConflictFreeLayoutsTranspose) {
  for (const auto& [rows, cols] : {std::pair{64, 96}, {36, 68}, {31, 33}, {1, 1}}) {
    expect_transposes<float, Padded<1>>(rows, cols);
    expect_transposes<float, Swizzled<>>(rows, cols);
  }
  for (const auto& [rows, cols] : {std::pair{64, 96}, {31, 33}, {1, 1}})
    expect_transposes<double, Padded<1>>(rows, cols);
}

TEST_F(CudaBuildingBlocks, NarrowEdgesOfDoublesTranspose) {
  expect_transposes<double, Padded<1>>(36, 68);
}

TEST_F(CudaBuildingBlocks, OtherLayoutsTranspose) {
  for (const auto& [rows, cols] : {std::pair{64, 96}, {40, 72}, {31, 33}}) {
    expect_transposes<float, Plain>(rows, cols);
    expect_transposes<uint16_t, Swizzled<16>>(rows, cols);
    expect_transposes<uint8_t, Padded<4>>(rows, cols);
  }
}

__global__ void copy_with_halo(MatrixView<int> out, MatrixView<const int> in, Corner corner,
                               Mode mode) {
  __shared__ Tile<int, 5, 20> tile;
  load_halo<64>(tile, in, corner, mode, -1);
  __syncthreads();
  store_tile<64>(out, tile, {0, 0});
}

TEST_F(CudaBuildingBlocks, HalosFollowEachMode) {
  // Columns -8 to 11 of a row 0 1 2 3, then rows -1 to 3 of three rows. -1 is the constant.
  const std::vector<std::tuple<Mode, std::vector<int>, std::vector<int>>> patterns{
      {Mode::kReflect,
       {0, 1, 2, 3, 3, 2, 1, 0, 0, 1, 2, 3, 3, 2, 1, 0, 0, 1, 2, 3},
       {0, 0, 1, 2, 2}},
      {Mode::kMirror,
       {2, 1, 0, 1, 2, 3, 2, 1, 0, 1, 2, 3, 2, 1, 0, 1, 2, 3, 2, 1},
       {1, 0, 1, 2, 1}},
      {Mode::kNearest,
       {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3},
       {0, 0, 1, 2, 2}},
      {Mode::kWrap, {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3}, {2, 0, 1, 2, 0}},
      {Mode::kConstant,
       {-1, -1, -1, -1, -1, -1, -1, -1, 0, 1, 2, 3, -1, -1, -1, -1, -1, -1, -1, -1},
       {-1, 0, 1, 2, -1}}};
  const GpuVector<int> in(counting<int>(12));
  for (const auto& [mode, cols, rows] : patterns) {
    std::vector<int> expected;
    for (const int row : rows) {
      for (const int col : cols) expected.push_back(row < 0 || col < 0 ? -1 : 1 + 4 * row + col);
    }
    const GpuVector<int> out(std::vector<int>(100));
    launch(copy_with_halo, {1, 64}, {out.data(), 5, 20}, {in.data(), 3, 4}, {-1, -8}, mode);
    EXPECT_EQ(out.read(), expected) << "mode " << static_cast<int>(mode);
  }
}

static_assert(!std::is_convertible_v<MatrixView<const int>, MatrixView<int>>);

/// Has the loads of two tiles in flight at once, and stores them side by side in the other order.
__global__ void swap_halves(MatrixView<int> out, MatrixView<const int> in) {
  __shared__ Tile<int, 4, 8> left;
  __shared__ Tile<int, 4, 8, Padded<1>> right;
  load_tile_async<32>(left, in, {0, 0}, -1);
  load_tile_async<32>(right, in, {0, 8}, -2);
  wait_copies();
  __syncthreads();
  store_tile<32>(out, right, {0, 0});
  store_tile<32>(out, left, {0, 8});
}

TEST_F(CudaBuildingBlocks, AsynchronousLoadsAreThereAfterTheWait) {
  for (const auto& [rows, cols] : {std::pair{4, 16}, {3, 12}, {3, 11}}) {
    std::vector<int> expected;
    for (int index = 0; index < 64; ++index) {
      const int row = index / 16;
      const int col = (index + 8) % 16;
      expected.push_back(row < rows && col < cols ? 1 + row * cols + col : -1 - col / 8);
    }
    const GpuVector<int> in(counting<int>(rows * cols));
    const GpuVector<int> out(std::vector<int>(64));
    launch(swap_halves, {1, 32}, {out.data(), 4, 16}, {in.data(), rows, cols});
    EXPECT_EQ(out.read(), expected) << rows << " x " << cols;
  }
}

template <class T>
__global__ void add_column_numbers(const __grid_constant__ Staging matrix, Arena<char> arena) {
  const Corner corner{blockIdx.y * matrix.tile_rows, blockIdx.x * matrix.tile_cols.value()};
  const StagedTile<64> tile(matrix, corner, arena.get<0>());
  tile.start_load();
  wait_copies();
  __syncthreads();
  for (int row = threadIdx.x; row < tile.bounds().rows; row += 64) {
    for (int col = 0; col < tile.bounds().cols; ++col)
      tile.at<T>(row, col) += static_cast<T>(corner.col + col);
  }
  __syncthreads();
  tile.store();
}

template <class T>
void expect_staged(int shift, int cols, int row_stride, int tile_cols) {
  constexpr int kRows = 21;
  constexpr int kTileRows = 9;
  std::vector<T> expected = counting<T>(shift + kRows * row_stride);
  const GpuVector<T> values(expected);
  for (int index = 0; index < kRows * cols; ++index)
    expected[shift + index / cols * row_stride + index % cols] += static_cast<T>(index % cols);
  const Staging staging(MatrixView<T>{values.data() + shift, kRows, cols, row_stride}, kTileRows,
                        tile_cols);
  const Arena<char> arena{staging.shared_bytes};
  launch(add_column_numbers<T>, {dim3((cols + tile_cols - 1) / tile_cols, 3), 64, arena.bytes()},
         staging, arena);
  EXPECT_EQ(values.read(), expected) << cols << " columns, " << tile_cols << " to a tile";
}

TEST_F(CudaBuildingBlocks, StagedTilesMoveAnyRowsAndNothingBetweenThem) {
  // Aligned, flat, ragged, narrower than a chunk, wider than the matrix, and longer than the block.
  const std::array<int, 4> shapes[] = {{0, 64, 64, 32}, {1, 7, 7, 7},   {3, 50, 53, 19},
                                       {0, 5, 64, 2},   {2, 9, 11, 40}, {1, 600, 601, 590}};
  for (const auto& [shift, cols, row_stride, tile_cols] : shapes) {
    expect_staged<uint8_t>(shift, cols, row_stride, tile_cols);
    expect_staged<double>(shift, cols, row_stride, tile_cols);
  }
}

TEST(StagingSize, RefusesImpossibleTiles) {
  const MatrixView<float> matrix{nullptr, 4, 4};
  EXPECT_THROW(Staging(matrix, 0, 4), Error);
  EXPECT_THROW(Staging(matrix, 4, -1), Error);
  EXPECT_THROW(Staging(matrix, 1 << 16, 1 << 16), Error);
}

/// x -> scale * x + shift. Composing two is associative and does not commute.
struct Affine {
  uint32_t scale;
  uint32_t shift;
};

struct Compose {
  __host__ __device__ Affine operator()(Affine first, Affine second) const {
    return {second.scale * first.scale, second.scale * first.shift + second.shift};
  }
};

__host__ __device__ Affine affine_of(uint32_t thread) {
  return {2 * thread + 3, thread * thread + 1};
}

template <int kThreads>
__global__ void combine(uint32_t* out) {
  __shared__ BlockScanStorage<Affine, kThreads> for_scan;
  __shared__ BlockReduceStorage<Affine, kThreads> for_reduce;
  const int thread = thread_rank();
  const auto scanned = block_scan(affine_of(thread), Compose{}, Affine{1, 0}, for_scan);
  out[thread] = scanned.exclusive.shift;
  out[kThreads + thread] = scanned.inclusive.shift;
  out[2 * kThreads + thread] = scanned.total.shift;
  out[3 * kThreads + thread] = block_reduce(affine_of(thread), Compose{}, for_reduce).shift;
}

template <int kThreads>
void expect_combines(dim3 block) {
  std::vector<uint32_t> expected(4 * kThreads);
  Affine total{1, 0};
  for (int thread = 0; thread < kThreads; ++thread) {
    expected[thread] = total.shift;
    total = Compose{}(total, affine_of(thread));
    expected[kThreads + thread] = total.shift;
  }
  std::fill(expected.begin() + 2 * kThreads, expected.end(), total.shift);
  const GpuVector<uint32_t> out(std::vector<uint32_t>(expected.size(), 0));
  launch(combine<kThreads>, {1, block}, out.data());
  EXPECT_EQ(out.read(), expected) << kThreads << " threads";
}

TEST_F(CudaBuildingBlocks, ScanAndReduceKeepThreadOrder) {
  expect_combines<32>(32);
  expect_combines<96>({8, 4, 3});
  expect_combines<1024>(1024);
}

struct alignas(256) Page {
  int word;
};

using MixedArena = Arena<char, double, Page, float>;

/// Fills every array, then reports whether they are aligned and still hold what was written.
__global__ void fill_arena(int* faults, MixedArena arena) {
  auto [bytes, doubles, pages, floats] = arena;
  for (int k = threadIdx.x; k < arena.length<0>(); k += blockDim.x) bytes[k] = 1;
  for (int k = threadIdx.x; k < arena.length<1>(); k += blockDim.x) doubles[k] = 2;
  for (int k = threadIdx.x; k < arena.length<2>(); k += blockDim.x) pages[k].word = 3;
  for (int k = threadIdx.x; k < arena.length<3>(); k += blockDim.x) floats[k] = 4;
  __syncthreads();
  int wrong =
      __cvta_generic_to_shared(doubles) % 16 != 0 || __cvta_generic_to_shared(pages) % 256 != 0;
  for (int k = threadIdx.x; k < arena.length<0>(); k += blockDim.x) wrong += bytes[k] != 1;
  for (int k = threadIdx.x; k < arena.length<1>(); k += blockDim.x) wrong += doubles[k] != 2;
  for (int k = threadIdx.x; k < arena.length<2>(); k += blockDim.x) wrong += pages[k].word != 3;
  for (int k = threadIdx.x; k < arena.length<3>(); k += blockDim.x) wrong += floats[k] != 4;
  faults[threadIdx.x] = wrong;
}

TEST_F(CudaBuildingBlocks, ArenaKeepsMixedArraysApartAlsoPast48KB) {
  for (const MixedArena& arena :
       {MixedArena{3, 5, 1, 7}, MixedArena{0, 1, 0, 1}, MixedArena{1001, 6000, 2, 1001}}) {
    const GpuVector<int> faults(std::vector<int>(64, -1));
    launch(fill_arena, {1, 64, arena.bytes()}, faults.data(), arena);
    EXPECT_EQ(faults.read(), std::vector<int>(64, 0)) << arena.bytes() << " bytes";
  }
}

TEST_F(CudaBuildingBlocks, LaunchNamesTheSizeAndTheLimit) {
  const MixedArena arena{0, 1 << 20, 0, 0};
  try {
    launch(fill_arena, {1, 64, arena.bytes()}, nullptr, arena);
    ADD_FAILURE() << "it did not throw";
  } catch (const Error& error) {
    const std::string message = error.what();
    EXPECT_NE(message.find(std::to_string(arena.bytes())), std::string::npos) << message;
    EXPECT_NE(message.find(std::to_string(gpu_info().shared_bytes_per_block_opt_in)),
              std::string::npos)
        << message;
  }
}

TEST(ArenaSize, CountsAlignmentAndRefusesImpossibleLengths) {
  EXPECT_EQ((Arena<char, double>{3, 2}.bytes()), 32);
  EXPECT_THROW((Arena<float>{-1}), Error);
  EXPECT_THROW((Arena<char, double>{1, int64_t{1} << 61}), Error);
}

}  // namespace
}  // namespace smemkit::test
