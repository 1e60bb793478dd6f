#pragma once

#include "engines/common/indexer.hpp"
#include "engines/slide/gap_tree.hpp"
#include "engines/slide/layout.hpp"

// The second way in which a GPU slides, for lines that lie side by side. A lane takes a line and a
// warp some rows, which it loads straight into registers from where its windows start and where
// they end. Only totals pass through shared memory, so alignment and the window's length cost
// nothing.
namespace smemkit {

inline constexpr int kColumnLanes = 32;
inline constexpr int kMostColumnWarps = 8;

/// The rows of a warp.
constexpr int column_rows(int element_bytes) { return 128 / element_bytes; }

/// A window is `start_length` positions from a tile's start, and the gap.
struct ColumnsPlan {
  int warps;
  int tile_length;
  int start_length;  ///< From `tile_length` to the length of the warps' rows.
  int64_t tiles;
  GapTree gaps;
};

ColumnsPlan plan_columns_with(const SlideLayout& layout, int warps);

/// Whether the lines lie side by side, and 32 bits hold their lengths and strides.
bool suits_columns(const SlideProblem& problem, const SlideLayout& layout);

struct ColumnsArray {
  char* data;
  DType dtype;
  int length;
  int stride_bytes;
};

/// What one launch of the columns kernel is told.
struct ColumnsJob {
  ColumnsPlan plan;
  ColumnsArray in;
  ColumnsArray out;
  Indexer<2> line_offsets;  ///< In bytes, in the input and the output.
  Indexer<2> corner;        ///< A block's first line, and its number along them.
  unsigned blocks;
  int collecting_warps;
  int64_t start;
  int64_t window;
  Mode mode;
  double cval;
  double nothing;  ///< A value that adds nothing to a window.
};

/// Without the memory of its gaps.
ColumnsJob columns_job(const SlideProblem& problem, const SlideLayout& layout,
                       const ColumnsPlan& plan);

}  // namespace smemkit
