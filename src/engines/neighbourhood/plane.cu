#include <algorithm>

#include "engines/common/arithmetic.hpp"
#include "engines/common/grid.hpp"
#include "engines/common/indexer.hpp"
#include "engines/common/sector.hpp"
#include "engines/common/weight.hpp"
#include "engines/neighbourhood/plane.hpp"
#include "engines/neighbourhood/values.cuh"
#include "smemkit/device/launch.cuh"
#include "smemkit/device/tile_io.cuh"

namespace smemkit {
namespace {

using device::MatrixView;

constexpr int kThreads = 256;

/// A thread computes patches of `kPatchRows` x `kPatchCols` results.
template <class T, int kRowRadius, int kColRadius, bool kNoZeros = false>
struct Config {
  using Element = T;
  using Acc = Working<T>;
  static constexpr int kUp = kRowRadius;
  static constexpr int kLeft = kColRadius;
  static constexpr int kPatchRows = kUp == 0 ? 1 : 4;
  static constexpr int kPatchCols = 16 / sizeof(Acc);
  static constexpr int kRows = kUp == 0 ? 1 : 32;
  static constexpr int kCols = kUp == 0 ? 16384 / sizeof(T) : 32 * kPatchCols;
  static constexpr int kMargin = round_up(kLeft, kSectorBytes / sizeof(T));
  /// Testing so many weights for zero would slow the kernel, so it only gets ones that are not.
  static constexpr bool kDense = kNoZeros;
  using Tile = device::Tile<T, kRows + 2 * kUp, kCols + 2 * kMargin>;
};

template <class C>
struct PlaneFilter {
  MatrixView<typename C::Element> out;
  MatrixView<const typename C::Element> in;
  Indexer<2> plane_offsets;  // From a block's number: in the output and the input.
  Indexer<2> corner;
  typename C::Acc weights[2 * C::kUp + 1][2 * C::kLeft + 1];
  Mode mode;
  typename C::Element cval;
  typename C::Acc divisor;
  typename C::Acc inverse;
};

/// A patch's columns in one row of the tile, with `kLeft` more on each side.
template <class C, class T, class Acc, int kCount>
__device__ __forceinline__ void read_row(Acc (&values)[kCount], const T* first) {
  constexpr int kWidth = C::kPatchCols;
  constexpr bool kWholePacks = C::kLeft % kWidth == 0;
  constexpr int kPacked = kWholePacks ? C::kLeft : 0;
#pragma unroll
  for (int start = -kPacked; start < kWidth + kPacked; start += kWidth) {
    const Pack<T, kWidth> pack = load_pack<kWidth>(first + start);
#pragma unroll
    for (int k = 0; k < kWidth; ++k) values[C::kLeft + start + k] = static_cast<Acc>(pack.at[k]);
  }
  if constexpr (!kWholePacks) {
    // Single values 16 bytes apart would conflict, so they come from the neighbouring lanes.
    const int lane = threadIdx.x % device::kWarpSize;
#pragma unroll
    for (int k = 0; k < C::kLeft; ++k) {
      Acc& left = values[k];
      Acc& right = values[C::kLeft + kWidth + k];
      left = device::shuffle(values[kWidth + k], lane - 1);
      right = device::shuffle(values[C::kLeft + k], lane + 1);
      if (lane == 0) left = static_cast<Acc>(first[k - C::kLeft]);
      if (lane == device::kWarpSize - 1) right = static_cast<Acc>(first[kWidth + k]);
    }
  }
}

template <class C>
__global__ void __launch_bounds__(kThreads)
    plane_kernel(const __grid_constant__ PlaneFilter<C> filter) {
  using T = typename C::Element;
  using Acc = typename C::Acc;
  __shared__ typename C::Tile tile;
  const auto [out_offset, in_offset] = filter.plane_offsets(blockIdx.x).of;
  const auto [first_row, first_col] = filter.corner(blockIdx.x).of;
  MatrixView<const T> in = filter.in;
  MatrixView<T> out = filter.out;
  in.data += in_offset;
  out.data += out_offset;
  device::load_halo<kThreads>(tile, in, {first_row - C::kUp, first_col - C::kMargin}, filter.mode,
                              filter.cval);
  __syncthreads();

  constexpr unsigned kAcross = C::kCols / C::kPatchCols;
#pragma unroll 1
  for (unsigned patch = threadIdx.x; patch < kAcross * C::kRows / C::kPatchRows;
       patch += kThreads) {
    const int row = patch / kAcross * C::kPatchRows;
    const int col = patch % kAcross * C::kPatchCols;
    Pack<Acc, C::kPatchCols> sums[C::kPatchRows] = {};
#pragma unroll
    for (int from = 0; from < C::kPatchRows + 2 * C::kUp; ++from) {
      Acc values[C::kPatchCols + 2 * C::kLeft];
      read_row<C>(values, &tile(row + from, col + C::kMargin));
#pragma unroll
      for (int to = 0; to < C::kPatchRows; ++to) {
        if (from < to || from > to + 2 * C::kUp) continue;
#pragma unroll
        for (int tap = 0; tap <= 2 * C::kLeft; ++tap) {
          const Acc weight = filter.weights[from - to][tap];
          if constexpr (C::kDense) {
#pragma unroll
            for (int k = 0; k < C::kPatchCols; ++k)
              sums[to].at[k] = fma(weight, values[tap + k], sums[to].at[k]);
          } else {
            add_weighted(sums[to].at, weight, values + tap);
          }
        }
      }
    }

    const int64_t cols_left = out.cols - first_col - col;
#pragma unroll
    for (int to = 0; to < C::kPatchRows; ++to) {
      if (first_row + row + to >= out.rows) break;
      const auto results = to_results<T>(sums[to], filter.divisor, filter.inverse);
      T* first = &out(first_row + row + to, first_col + col);
      if (cols_left >= C::kPatchCols) {
        store_pack(first, results);
      } else {
#pragma unroll
        for (int k = 0; k < C::kPatchCols - 1; ++k) {
          if (k < cols_left) first[k] = results.at[k];
        }
      }
    }
  }
}

template <class C>
bool try_config(const Filter& filter, const WeightAt& weight_at, double divisor, Stream stream) {
  using T = typename C::Element;
  const auto along = [](const PerAxis& values, int axis, int64_t absent) {
    return axis < static_cast<int>(values.size()) ? values[axis] : absent;
  };
  const int64_t cols = filter.out.extents[0];
  const int64_t rows = along(filter.out.extents, 1, 1);
  const int64_t row_tiles = ceil_div(rows, C::kRows);
  const int64_t col_tiles = ceil_div(cols, C::kCols);
  if (5 * rows * cols < 4 * row_tiles * C::kRows * col_tiles * C::kCols) return false;

  // For halves, the other kernels are faster unless few tiles lie at an edge, and windows span rows
  // and columns.
  constexpr int64_t kManyTiles = 12;
  if (sizeof(T) == 2 && C::kUp > 0 && (col_tiles < kManyTiles || filter.window[0] == 1))
    return false;

  const int64_t window_rows = along(filter.window, 1, 1);
  const int64_t top = C::kUp - along(filter.before, 1, 0);
  const int64_t left = C::kLeft - filter.before[0];
  if (top < 0 || left < 0 || top + window_rows > 2 * C::kUp + 1 ||
      left + filter.window[0] > 2 * C::kLeft + 1) {
    return false;
  }
  Axes planes = batch_axes(filter, 2);
  const Axes corners{{size_of(planes)}, {row_tiles, {C::kRows, 0}}, {col_tiles, {0, C::kCols}}};
  planes.push_back({row_tiles * col_tiles});
  PlaneFilter<C> plane{
      {static_cast<T*>(filter.out.data), rows, cols, along(filter.out.strides, 1, 0)},
      {static_cast<const T*>(filter.in.data), rows, cols, along(filter.in.strides, 1, 0)},
      Indexer<2>(merged(planes)),
      Indexer<2>(merged(corners)),
      {},
      filter.boundary().mode,
      static_cast<T>(filter.boundary().cval),
      static_cast<typename C::Acc>(divisor),
      1 / static_cast<typename C::Acc>(divisor)};
  // The tile holds the array's own type, in which the constant must be as exact as in the sums.
  using Acc = typename C::Acc;
  if (filter.boundary().mode == Mode::kConstant &&
      static_cast<Acc>(plane.cval) != static_cast<Acc>(filter.boundary().cval))
    return false;
  for (int64_t row = 0; row < window_rows; ++row) {
    for (int64_t col = 0; col < filter.window[0]; ++col) {
      plane.weights[top + row][left + col] = weight_as<Acc>(weight_at(0, row, col));
    }
  }
  const auto has_zero = [](const auto& row) { return std::ranges::count(row, 0) != 0; };
  if (C::kDense && std::ranges::any_of(plane.weights, has_zero)) return false;
  device::launch(plane_kernel<C>, {grid_of(size_of(planes)), kThreads, 0, stream.handle}, plane);
  return true;
}

template <class... Configs>
bool try_configs(const Filter& filter, const WeightAt& weight_at, double divisor, Stream stream) {
  return (try_config<Configs>(filter, weight_at, divisor, stream) || ...);
}

template <class T>
constexpr auto kTrySmallRadii = try_configs<Config<T, 0, 4>, Config<T, 1, 1>, Config<T, 2, 2>>;

}  // namespace

bool try_plane_filter(const Filter& filter, const WeightAt& weight_at, double divisor,
                      Stream stream) {
  if (filter.windowed_rank() > 2 || !filter.is_aligned_and_of_one_type()) return false;
  switch (filter.out.dtype) {
    case DType::kFloat16:
      return kTrySmallRadii<__half>(filter, weight_at, divisor, stream);
    case DType::kBFloat16:
      return kTrySmallRadii<__nv_bfloat16>(filter, weight_at, divisor, stream);
    case DType::kFloat64:
      return kTrySmallRadii<double>(filter, weight_at, divisor, stream);
    default:
      return try_configs<Config<float, 0, 4>, Config<float, 1, 1>, Config<float, 2, 2, true>,
                         Config<float, 2, 2>, Config<float, 3, 3, true>, Config<float, 4, 4, true>>(
          filter, weight_at, divisor, stream);
  }
}

}  // namespace smemkit
