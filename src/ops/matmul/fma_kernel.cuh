#pragma once

#include "ops/common/grid.hpp"
#include "ops/matmul/panel_loader.cuh"
#include "smemkit/device/arena.cuh"
#include "smemkit/device/launch.cuh"

// Matmul by fused multiply-adds. `Config` gives a tile (kTileM, kTileN, kDepth), each thread's
// share of it (kThreadM, kThreadN), the tiles per block (kTeams), the panels kept in shared memory
// (kStages, 1 or 2) and the blocks that should fit an SM (kBlocksPerSm).
namespace smemkit::gemm {

template <class Config>
inline constexpr int kTeamThreads =
    Config::kTileM / Config::kThreadM * (Config::kTileN / Config::kThreadN);

template <class T, class Config>
struct FmaStage {
  using LoaderA = PanelLoader<T, Config::kTileM, Config::kDepth, kTeamThreads<Config>>;
  using LoaderB = PanelLoader<T, Config::kTileN, Config::kDepth, kTeamThreads<Config>>;

  typename LoaderA::Panel a;
  typename LoaderB::Panel b;
};

/// One thread's outputs: runs of 16 bytes, spread evenly down and across the tile.
template <class T, class Config>
class RegisterTile {
  using Sum = Accumulator<T>;
  static constexpr int kRun = 16 / sizeof(Sum);
  static constexpr int kRunsDown = Config::kThreadM / kRun;
  static constexpr int kRunsAcross = Config::kThreadN / kRun;
  static constexpr int kRowStep = Config::kTileM / kRunsDown;
  static constexpr int kColStep = Config::kTileN / kRunsAcross;

 public:
  /// A thread's values of both operands for one k.
  struct Factors {
    Run<Sum, kRun> a[kRunsDown];
    Run<Sum, kRun> b[kRunsAcross];
  };

  // Four lanes make a 2 x 2 square, so that each has a neighbour that reads the same run of `a`
  // and one that reads the same of `b`: a warp's 16-byte load then takes 2 wavefronts, not 4.
  __device__ explicit RegisterTile(int thread) {
    constexpr int kSquaresDown = kRowStep / kRun / 2;
    constexpr int kStripSquares = kColStep / kRun / 2 < 4 ? kColStep / kRun / 2 : 4;
    const int square = thread / 4;
    const int strip = square / (kStripSquares * kSquaresDown);
    row_ = (square / kStripSquares % kSquaresDown * 2 + thread / 2 % 2) * kRun;
    col_ = ((strip * kStripSquares + square % kStripSquares) * 2 + thread % 2) * kRun;
  }

  __device__ __forceinline__ Factors read(const FmaStage<T, Config>& stage, int k) const {
    Factors factors;
#pragma unroll
    for (int i = 0; i < kRunsDown; ++i) {
      factors.a[i] = reinterpret_cast<const Run<Sum, kRun>&>(stage.a(k, row_ + i * kRowStep));
    }
#pragma unroll
    for (int j = 0; j < kRunsAcross; ++j) {
      factors.b[j] = reinterpret_cast<const Run<Sum, kRun>&>(stage.b(k, col_ + j * kColStep));
    }
    return factors;
  }

  /// Goes down one column and up the next, so that every step reuses a register of the last.
  __device__ __forceinline__ void add(const Factors& factors) {
#pragma unroll
    for (int j = 0; j < Config::kThreadN; ++j) {
#pragma unroll
      for (int step = 0; step < Config::kThreadM; ++step) {
        const int i = j % 2 == 0 ? step : Config::kThreadM - 1 - step;
        sums_[i][j] = fma(factors.a[i / kRun].values[i % kRun],
                          factors.b[j / kRun].values[j % kRun], sums_[i][j]);
      }
    }
  }

  template <class Out>
  __device__ __forceinline__ void store(const Product& product, const WorkItem& item) const {
    const OutputCorner<Out, kRun> out(product, item.out_offset, item.row + row_, item.col + col_);
#pragma unroll
    for (int down = 0; down < kRunsDown; ++down) {
      // Adding zero copies the sums. Stored directly, they would have to live in aligned groups of
      // four registers, and then most multiply-adds would have a register bank conflict.
      out.template store<kRun, 1, kRunsAcross, kColStep>(down * kRowStep, [&](int i, int j, int v) {
        return sums_[down * kRun + i][j * kRun + v] + Sum{0};
      });
    }
  }

 private:
  int row_;
  int col_;
  Sum sums_[Config::kThreadM][Config::kThreadN] = {};
};

/// A team's shared memory. Where two teams share a warp, the gap keeps them in different banks.
template <class T, class Config>
struct FmaStorage {
  FmaStage<T, Config> stages[Config::kStages];
  char gap[32];
};

struct FmaArguments {
  Job job;
  Reading a;
  Reading b;
  const uint32_t* only_tiles;
};

template <class T, class Config>
__global__ void __launch_bounds__(kTeamThreads<Config>* Config::kTeams, Config::kBlocksPerSm)
    fma_kernel(const __grid_constant__ FmaArguments arguments,
               device::Arena<FmaStorage<T, Config>> arena) {
  using Stage = FmaStage<T, Config>;
  constexpr int kDepth = Config::kDepth;
  const Job& job = arguments.job;
  const Product& product = job.product;
  const int team = Config::kTeams == 1 ? 0 : threadIdx.y;
  Stage* stages = arena.template get<0>()[team].stages;

  // A spare team repeats the last item, because it has to meet the others at their barriers.
  const uint32_t index = blockIdx.x * Config::kTeams + team;
  const auto last = static_cast<uint32_t>(job.item_count() - 1);
  const WorkItem item = work_item<Config::kTileM, Config::kTileN>(job, min(index, last));
  if (Config::kTeams == 1 && arguments.only_tiles != nullptr) {
    const int64_t tile_row = item.batch * job.tiles_m + item.row / Config::kTileM;
    if (arguments.only_tiles[tile_row * job.tiles_n + item.col / Config::kTileN] == 0) return;
  }
  const auto corner = [&](const Matrices& operand, int64_t row) {
    return row * operand.row_stride + item.k_begin * operand.col_stride;
  };
  typename Stage::LoaderA a(product.a, arguments.a, item.a_offset + corner(product.a, item.row),
                            product.m - item.row, threadIdx.x);
  typename Stage::LoaderB b(product.b, arguments.b, item.b_offset + corner(product.b, item.col),
                            product.n - item.col, threadIdx.x);
  RegisterTile<T, Config> tile(threadIdx.x);

  int depth = static_cast<int>(item.depth);
  int panels = static_cast<int>(ceil_div(min(job.slices.depth, product.k), kDepth));
  int current = 0;
  a.fetch(depth);
  b.fetch(depth);
  a.stash(stages[0].a);
  b.stash(stages[0].b);
  __syncthreads();
  auto factors = tile.read(stages[0], 0);
#pragma unroll 1
  do {
    depth -= kDepth;
    if (--panels > 0) {
      a.fetch(depth);
      b.fetch(depth);
    }
#pragma unroll
    for (int k = 1; k < kDepth; ++k) {
      const auto next = tile.read(stages[current], k);
      tile.add(factors);
      factors = next;
    }
    if (panels > 0) {
      current = (current + 1) % Config::kStages;
      if (Config::kStages == 1) __syncthreads();  // the panel is still being read
      a.stash(stages[current].a);
      b.stash(stages[current].b);
      __syncthreads();
    }
    const auto next = tile.read(stages[current], 0);
    tile.add(factors);
    factors = next;
  } while (panels > 0);

  if (index > last) return;
  with_output_type<T>(job, [&]<class Out>(Out) { tile.template store<Out>(product, item); });
}

template <class T, class Config>
void launch_fma_kernel(const Product& product, const Slices& slices, Stream stream,
                       const uint32_t* only_tiles) {
  const auto reading = [](const Matrices& operand) {
    constexpr int kRunBytes = 16 / sizeof(Accumulator<T>) * sizeof(T);
    const bool k_major = is_k_major(operand);
    return Reading{k_major, has_aligned_lines(operand, k_major, sizeof(T), kRunBytes)};
  };
  const Job job(product, slices, {Config::kTileM, Config::kTileN});
  const device::Arena<FmaStorage<T, Config>> arena{Config::kTeams};
  device::launch(fma_kernel<T, Config>,
                 {grid_of(ceil_div(job.item_count(), Config::kTeams)),
                  dim3(kTeamThreads<Config>, Config::kTeams), arena.bytes(), stream.handle},
                 {job, reading(product.a), reading(product.b), only_tiles}, arena);
}

}  // namespace smemkit::gemm
