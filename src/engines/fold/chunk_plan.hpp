#pragma once

#include <optional>

#include "engines/fold/plan.hpp"

namespace smemkit {

inline constexpr int kChunkFoldBlocksPerSm = 8;
inline constexpr int kChunksAtOnce = 4;

/// A first pass for arrays whose rows are whole chunks, which threads load straight into registers.
///
/// Along the last axis it counts in chunks. If that axis is kept, a chunk holds an element of each
/// of several results, which make a *bundle*; otherwise a bundle is one result. A block takes one
/// of the parts of some neighbouring bundles, with a team of threads for each.
struct ChunkPass {
  const char* in;
  DType dtype;
  bool keeps_last_axis;
  int64_t bundles;
  int64_t length;  ///< The chunks of one bundle.
  int chunks_per_part;
  int team_log2;
  Divisor bundle_groups;
  int64_t blocks;
  Indexer<1> bundle_offset_bytes;
  Indexer<1> chunk_offset_bytes;
  Indexer<1> out_offset;  ///< By `part * results + result`.
  int64_t out_step;       ///< Between the results of a bundle.
  bool writes_chunks;     ///< A bundle's results are one chunk of the input's type.
};

/// Hands `axes` on, as `plan_element_pass` does. Where tiles suit the problem better, it returns
/// nothing and leaves them alone.
std::optional<ChunkPass> plan_chunk_pass(const FoldProblem& problem, int state_bytes, int sm_count,
                                         Axes& axes);

inline constexpr int kChannelThreads = 256;

/// The only pass for a dense array of lines of 2 to 4 elements, whose results have its type.
struct ChannelPass {
  const void* in;
  void* out;
  DType dtype;
  int channels;
  int64_t results;
  int64_t blocks;
};

std::optional<ChannelPass> plan_channel_pass(const FoldProblem& problem, const Axes& axes);

}  // namespace smemkit
