#pragma once

#include "engines/common/occupancy.cuh"
#include "engines/common/staged_tile.cuh"
#include "engines/fold/team.cuh"
#include "smemkit/device/arena.cuh"

namespace smemkit {

/// What this block folds: the same rows of some lines, in one strip of columns.
struct BlockPart {
  __device__ explicit BlockPart(const ElementPass& pass) {
    const int tile_cols = pass.in.tile_cols.value();
    const int64_t in_strip = pass.strips.divide(blockIdx.x);
    number = pass.parts.remainder(in_strip);
    first_line = pass.parts.divide(in_strip) * pass.lines_per_tile;
    first_row = number * pass.rows_per_part;
    first_col = (blockIdx.x - in_strip * pass.strips.value()) * tile_cols;
    lines = static_cast<int>(min(pass.lines - first_line, int64_t{pass.lines_per_tile}));
    rows = static_cast<int>(min(pass.length - first_row, pass.rows_per_part));
    cols = static_cast<int>(min(pass.in.cols - first_col, int64_t{tile_cols}));
  }

  /// The tile that has `length` rows of each line, after the part's first `done`.
  [[nodiscard]] __device__ TileBounds tile(const ElementPass& pass, int done, int length) const {
    return {first_line * pass.length + first_row + done, first_col, lines * length, cols};
  }

  int64_t number;  ///< Among the parts of its lines.
  int64_t first_line;
  int64_t first_row;  ///< Within a line.
  int64_t first_col;
  int lines;
  int rows;
  int cols;
};

/// A thread's place in its block's part: it takes every `team.size`-th row of one line's column.
struct Worker {
  __device__ Worker(const ElementPass& pass, const BlockPart& part, int number) : line(number) {
    col = pass.in.tile_cols.split(line);
    const int member = line & ((1 << pass.team_log2) - 1);
    line >>= pass.team_log2;
    team = {1 << pass.team_log2, pass.in.tile_cols.value(), member,
            line < part.lines && col < part.cols};
    swizzle = ((line >> pass.swizzle.shift) * pass.swizzle.scale) & pass.swizzle.mask;
  }

  int line;
  int col;
  int swizzle;
  Team team;
};

/// A worker's elements in one tile. The `k`th is at `first + k * step_bytes`, and is row
/// `first_row + k * team.size` of its line.
struct WorkerElements {
  const char* first;
  int step_bytes;
  int count;
  int64_t first_row;
  int64_t line_index;
};

template <class Op, class State = typename Op::State>
__device__ __forceinline__ State fold_elements(const ElementPass& pass, const Op& op,
                                               const Worker& worker, WorkerElements elements) {
  constexpr int kBatch = 8;
  State state = op.identity();
  const auto take = [&]<int kCount>(int done, std::integral_constant<int, kCount>) {
    // `done` is a multiple of the count, so the swizzle moves whole batches, and within them.
    const int base = done ^ (worker.swizzle & -kCount);
    const auto within = [&](int k) { return k ^ (worker.swizzle & (kCount - 1)); };
    const char* first = elements.first + base * elements.step_bytes;
    typename Op::Element values[kCount];
    read_elements(
        pass.dtype, [&](int k) { return first + within(k) * elements.step_bytes; }, values);
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      if constexpr (operators::TakesIndex<Op>) {
        const int64_t row = elements.first_row + ((base + within(k)) << pass.team_log2);
        const int64_t index = kCount == 1 ? pass.index.of_row(row).of[0] : row * pass.index.step;
        state = operators::append(op, state, values[k], elements.line_index + index);
      } else {
        state = operators::append(op, state, values[k]);
      }
    }
  };
  int done = 0;
  if (!operators::TakesIndex<Op> || pass.index.step >= 0) {
#pragma unroll 1
    for (; done + kBatch <= elements.count; done += kBatch)
      take(done, std::integral_constant<int, kBatch>{});
  }
#pragma unroll 1
  for (; done < elements.count; ++done) take(done, std::integral_constant<int, 1>{});
  return state;
}

constexpr int fold_blocks_per_sm(int state_bytes) {
  return blocks_per_sm(state_bytes <= 8 ? 6 : state_bytes <= 16 ? 5 : 4, kFoldThreads);
}

template <class Op, class State = typename Op::State>
__global__ void __launch_bounds__(kFoldThreads, fold_blocks_per_sm(sizeof(State)))
    fold_kernel(const __grid_constant__ ElementPass pass, Op op, device::Arena<char> arena,
                FoldTarget out) {
  __shared__ TeamStorage<State> storage;
  const BlockPart part(pass);

  // Several rounds happen only with short lines, which are all in the one tile that round 0 loads.
  const int workers = (part.lines * pass.in.tile_cols.value()) << pass.team_log2;
  for (int round = 0; round < workers; round += kFoldThreads) {
    const Worker worker(pass, part, round + threadIdx.x);
    const Team& team = worker.team;
    const int64_t line = part.first_line + worker.line;
    const int64_t col = part.first_col + worker.col;
    int64_t line_index = pass.index.first;
    if constexpr (operators::TakesIndex<Op>)
      line_index += pass.index.of_line(line * pass.in.cols + col).of[0];

    State total = op.identity();
    for (int done = 0; done < part.rows; done += pass.rows_per_tile) {
      const int length = min(part.rows - done, pass.rows_per_tile);
      const StagedTile<kFoldThreads> tile(pass.in, part.tile(pass, done, length), arena.get<0>());
      if (round == 0) {
        if (done > 0) __syncthreads();
        tile.start_load();
        device::wait_copies();
        __syncthreads();
      }
      const WorkerElements elements{
          tile.address(worker.line * length + team.member, worker.col),
          tile.pitch_bytes() << pass.team_log2,
          team.works ? (length - team.member + team.size - 1) >> pass.team_log2 : 0,
          part.first_row + done + team.member, line_index};
      total = op.combine(total, fold_elements(pass, op, worker, elements));
    }

    total = team.combine(op, total, storage);
    if (team.works && team.member == 0) {
      const int64_t position = (line * pass.parts.value() + part.number) * pass.in.cols + col;
      out.put(op, pass.out_offset(position).of[0], total);
    }
  }
}

}  // namespace smemkit
