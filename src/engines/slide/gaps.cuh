#pragma once

#include "engines/slide/line_team.cuh"
#include "engines/slide/tile.cuh"

// A tile's two parts in the GapTree.
namespace smemkit {

/// Calls `work(line, team)` for each of a tile's lines, in whole warps.
template <class Op, class T, class Work>
__device__ __forceinline__ void for_each_team(const SlideJob& job, const Op& op,
                                              const SlideTile<T>& tile, int size_log2, Work work) {
  const int size = 1 << size_log2;
#pragma unroll 1
  for (int rank = threadIdx.x; (rank & -device::kWarpSize) < job.tile_lines * size;
       rank += blockDim.x) {
    const int line = rank >> size_log2;
    work(line, LineTeam<Op>{{op},
                            job.gaps,
                            tile.first_line() + line,
                            line < job.tile_lines && tile.has_line(line),
                            size,
                            rank & (size - 1)});
  }
}

/// Publishes the total of the tile after the gap, from those of its runs.
template <class Op, class T, class State>
__device__ __forceinline__ void publish_total(const SlideJob& job, const Op& op,
                                              const SlideTile<T>& tile,
                                              const Stored<State>* run_totals) {
  for_each_team(job, op, tile, job.publishing_team_log2, [&](int line, const LineTeam<Op>& team) {
    State total = op.identity();
#pragma unroll 1
    for (int run = team.member; team.works && run < job.tile_runs; run += team.size) {
      const Stored<State> stored =
          run_totals[job.total_runs.number({line, job.tile_runs - 1 + run})];
      total = team.combine(total, stored.state);
    }
    team.publish(tile.block(), team.joined(total));
  });
}

/// Gives each line the state of its gap.
template <class Op, class T, class State>
__device__ __forceinline__ void collect_gaps(const SlideJob& job, const Op& op,
                                             const SlideTile<T>& tile, Stored<State>* gaps) {
  for_each_team(job, op, tile, job.collecting_team_log2, [&](int line, const LineTeam<Op>& team) {
    const State gap = team.joined(team.share_of_gap(tile.block()));
    if (team.member == 0 && line < job.tile_lines) gaps[line] = {gap};
  });
}

}  // namespace smemkit
