#include <algorithm>

#include "engines/common/indexer.hpp"
#include "engines/common/operators.cuh"
#include "engines/neighbourhood/any_type.cuh"
#include "engines/slide/laps.hpp"
#include "smemkit/device/block_reduce.cuh"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

struct Lines {
  struct Array {
    void* data;
    DType dtype;
    int64_t stride;
  };

  Array in;
  Array rest;
  Array out;
  Indexer<3> offsets;
  int64_t count;
  int64_t length;
};

/// `shares` are the laps over the window's size, with the constant's share already multiplied out.
template <int kThreads>
__global__ void __launch_bounds__(kThreads)
    laps_kernel(const __grid_constant__ Lines lines, Laps shares) {
  __shared__ device::BlockReduceStorage<double, kThreads> storage;
  for (int64_t line = blockIdx.x; line < lines.count; line += gridDim.x) {
    const auto [in_offset, rest_offset, out_offset] = lines.offsets(line).of;
    double sum = 0;
    for (int64_t index = threadIdx.x; index < lines.length; index += kThreads) {
      double share = index == 0 ? shares.first : shares.inner;
      if (index == lines.length - 1) share = shares.last + (index == 0 ? shares.first : 0);
      if (share != 0)
        sum += share *
               load_as<double>(lines.in.data, lines.in.dtype, in_offset + index * lines.in.stride);
    }
    sum = device::block_reduce(sum, Sum{}, storage) + shares.constant;
    for (int64_t index = threadIdx.x; index < lines.length; index += kThreads) {
      const auto rest = load_as<double>(lines.rest.data, lines.rest.dtype,
                                        rest_offset + index * lines.rest.stride);
      store_as(lines.out.data, lines.out.dtype, out_offset + index * lines.out.stride, sum + rest);
    }
    __syncthreads();
  }
}

}  // namespace

Laps take_laps(Filter& filter, int axis) {
  const int64_t length = filter.in.extents[axis];
  int64_t& window = filter.window[axis];
  int64_t& before = filter.before[axis];
  constexpr int64_t kCheapAnyway = 64;
  if (window <= 2 * length + kCheapAnyway) return {};

  if (filter.mode == Mode::kConstant || filter.mode == Mode::kNearest || length == 1) {
    const int64_t early = std::max<int64_t>(before - length, 0);
    const int64_t late = std::max<int64_t>(window - 1 - before - length, 0);
    before -= early;
    window -= early + late;
    if (filter.mode == Mode::kConstant) return {.constant = static_cast<double>(early + late)};
    return {.first = static_cast<double>(early), .last = static_cast<double>(late)};
  }
  const int inner = filter.mode == Mode::kWrap ? 1 : 2;
  const int ends = filter.mode == Mode::kReflect ? 2 : 1;
  const int64_t period = inner * (length - 2) + 2 * ends;
  const int64_t laps = (window - 2) / period;
  window -= laps * period;
  before %= period;
  return {static_cast<double>(laps * ends), static_cast<double>(laps * inner),
          static_cast<double>(laps * ends)};
}

void add_laps(const Filter& filter, const FilterArray& rest, int axis, const Laps& laps,
              const Queue& queue) {
  Axes others;
  for (int other = filter.in.rank() - 1; other >= 0; --other) {
    if (other == axis) continue;
    others.push_back({filter.in.extents[other],
                      {filter.in.strides[other], rest.strides[other], filter.out.strides[other]}});
  }
  const auto along = [&](const FilterArray& array) {
    return Lines::Array{array.data, array.dtype, array.strides[axis]};
  };
  const Lines lines{along(filter.in),   along(rest),     along(filter.out),
                    Indexer<3>(others), size_of(others), filter.in.extents[axis]};
  const auto size = static_cast<double>(filter.window[axis]);
  const Laps shares{laps.first / size, laps.inner / size, laps.last / size,
                    laps.constant == 0 ? 0 : laps.constant / size * filter.cval};
  const auto grid = static_cast<unsigned>(std::min<int64_t>(lines.count, 1 << 20));
  if (lines.length <= 1024) {
    device::launch(laps_kernel<32>, {grid, 32, 0, queue.stream.handle}, lines, shares);
  } else {
    device::launch(laps_kernel<1024>, {grid, 1024, 0, queue.stream.handle}, lines, shares);
  }
}

}  // namespace smemkit
