#include "engines/fold/chunk_plan.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

#include "backend/dtype_traits.hpp"
#include "engines/common/arithmetic.hpp"

namespace smemkit {
namespace {

// A warp's load should cover whole lines of the cache.
constexpr int kLeastNeighbours = 8;

/// Whether every row of `axes`, in `array`, is whole chunks of `per_chunk` elements.
bool lies_in_chunks(const void* data, const Axes& axes, int array, int per_chunk) {
  const auto steps_by_chunks = [&](const Axis& axis) {
    return axis.strides[array] % per_chunk == 0;
  };
  return !axes.empty() && reinterpret_cast<uintptr_t>(data) % kFoldChunkBytes == 0 &&
         axes.back().strides[array] == 1 && axes.back().extent % per_chunk == 0 &&
         std::all_of(axes.begin(), axes.end() - 1, steps_by_chunks);
}

int floor_log2(int64_t count) {
  return std::bit_width(static_cast<uint64_t>(std::max<int64_t>(count, 1))) - 1;
}

/// A team is as large as leaves each member a few loads. Where neighbouring threads take
/// neighbouring bundles, a block also keeps a row of those, and a team costs more to combine.
int team_log2(const ChunkPass& pass) {
  if (!pass.keeps_last_axis)
    return floor_log2(std::min<int64_t>(pass.length / kChunksAtOnce, kFoldThreads));
  const int64_t width = pass.bundles <= 2 * kLeastNeighbours ? pass.bundles : kLeastNeighbours;
  return floor_log2(std::min(pass.length / (4 * kChunksAtOnce), kFoldThreads / width));
}

/// One wave of blocks is best, if they fill the GPU. Else many short ones leave the least idle.
int chunks_per_part(const ChunkPass& pass, int least, int resident_blocks) {
  constexpr int64_t kUsualChunks = 64;
  constexpr int64_t kMostChunks = 256;
  const int team = 1 << pass.team_log2;
  // A merge takes as long as this many more loads.
  if (pass.length <= 4 * kChunksAtOnce * int64_t{team}) return 4 * kChunksAtOnce * team;
  const int64_t groups = pass.bundle_groups.value();
  const int64_t parts_in_wave = resident_blocks / groups;
  int64_t per_thread = kUsualChunks;
  if (10 * parts_in_wave * groups >= 9 * int64_t{resident_blocks}) {
    const int64_t in_wave = ceil_div(pass.length, parts_in_wave * team);
    if (in_wave <= kMostChunks) per_thread = std::max<int64_t>(in_wave, kChunksAtOnce);
  }
  const int64_t parts = ceil_div(pass.length, std::max<int64_t>(per_thread * team, least));
  return static_cast<int>(round_up(ceil_div(pass.length, parts), team));
}

}  // namespace

std::optional<ChannelPass> plan_channel_pass(const FoldProblem& problem, const Axes& axes) {
  const auto addresses =
      reinterpret_cast<uintptr_t>(problem.in) | reinterpret_cast<uintptr_t>(problem.out);
  if (problem.reads_states || problem.writes_states || problem.op.in != problem.op.out ||
      addresses % kFoldChunkBytes != 0 || axes.size() != 2)
    return std::nullopt;
  const Axis& results = axes[0];
  const Axis& line = axes[1];
  if (is_folded(results) || !is_folded(line) || line.extent < 2 || line.extent > 4 ||
      line.strides[FoldProblem::kIn] != 1 || results.strides[FoldProblem::kIn] != line.extent ||
      results.strides[FoldProblem::kOut] != 1)
    return std::nullopt;
  const auto per_block =
      static_cast<int64_t>(kChannelThreads * kFoldChunkBytes / size_of(problem.op.in));
  return ChannelPass{problem.in,     problem.out,
                     problem.op.in,  static_cast<int>(line.extent),
                     results.extent, ceil_div(results.extent, per_block)};
}

std::optional<ChunkPass> plan_chunk_pass(const FoldProblem& problem, int state_bytes, int sm_count,
                                         Axes& axes) {
  const auto element_bytes = static_cast<int>(size_of(problem.op.in));
  const int per_chunk = kFoldChunkBytes / element_bytes;
  if (!is_floating(problem.op.in) ||
      !lies_in_chunks(problem.in, axes, FoldProblem::kIn, per_chunk) || is_finished(axes) ||
      size_of(axes) == 0 || axes.back().extent < kLeastNeighbours * per_chunk)
    return std::nullopt;

  Axes folded;
  Axes kept;
  std::ranges::partition_copy(axes, std::back_inserter(folded), std::back_inserter(kept),
                              is_folded);
  ChunkPass pass{.in = static_cast<const char*>(problem.in),
                 .dtype = problem.op.in,
                 .keeps_last_axis = !is_folded(axes.back())};
  Axes bundles = kept;
  Axis& last = pass.keeps_last_axis ? bundles.back() : folded.back();
  last.extent /= per_chunk;
  last.strides[FoldProblem::kIn] = per_chunk;
  pass.bundles = size_of(bundles);
  pass.length = size_of(folded);
  pass.team_log2 = team_log2(pass);
  if (!pass.keeps_last_axis && 1 << pass.team_log2 < kLeastNeighbours) return std::nullopt;

  pass.bundle_groups = Divisor(ceil_div(pass.bundles, kFoldThreads >> pass.team_log2));
  const int bytes_per_state = pass.keeps_last_axis ? element_bytes : kFoldChunkBytes;
  pass.chunks_per_part = chunks_per_part(pass, kLeastShrinking * state_bytes / bytes_per_state,
                                         sm_count * kChunkFoldBlocksPerSm);
  const int64_t parts = ceil_div(pass.length, pass.chunks_per_part);
  pass.blocks = parts * pass.bundle_groups.value();
  pass.bundle_offset_bytes = Indexer<1>(bundles, FoldProblem::kIn, element_bytes);
  pass.chunk_offset_bytes = Indexer<1>(folded, FoldProblem::kIn, element_bytes);
  pass.out_step = parts == 1 && pass.keeps_last_axis ? kept.back().strides[FoldProblem::kOut] : 1;
  pass.writes_chunks = parts == 1 && !problem.writes_states && problem.op.out == problem.op.in &&
                       lies_in_chunks(problem.out, kept, FoldProblem::kOut, per_chunk);

  axes = kept;
  axes.insert(axes.begin(), {parts, {}, kFolded});
  pass.out_offset = hand_on(axes);
  return pass;
}

}  // namespace smemkit
