// The choices that planners make within one kernel. They need no GPU, and no array's memory.

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "engines/fold/plan.hpp"
#include "engines/permute/permute_plan.hpp"
#include "engines/permute/skewed_plan.hpp"
#include "engines/scan/plan.hpp"
#include "engines/slide/gap_tree.hpp"

namespace smemkit {
namespace {

using Kind = StagedMatrix::Kind;

alignas(256) char memory[256];
constexpr int kH100SharedBytes = 227 * 1024;
constexpr int kH100FoldBlocks = 132 * kFoldBlocksPerSm;
constexpr int kTuringSharedBytes = 64 * 1024;

ScanPlan scan_plan(DType dtype, const Dims& shape, int axis, const Dims& strides = {},
                   int shared_bytes = kH100SharedBytes) {
  const View in(memory, dtype, shape, Device::cuda(), strides);
  const View out(memory, dtype == DType::kInt32 ? DType::kInt64 : dtype, shape, Device::cuda());
  return plan_scan({in, out, axis, {operators::Kind::kSum, dtype, out.dtype()}},
                   size_of(out.dtype()) == 8 ? 8 : 4, shared_bytes);
}

TEST(ScanPlanner, CarriesOnlyWhereLinesCrossTiles) {
  EXPECT_TRUE(scan_plan(DType::kFloat32, {450000}, 0).carries);
  EXPECT_EQ(scan_plan(DType::kFloat32, {450000}, 0).carry_levels, 2);
  EXPECT_EQ(scan_plan(DType::kFloat64, {14000, 32}, 0).carry_levels, 3);
  EXPECT_FALSE(scan_plan(DType::kFloat32, {5000}, 0).carries);
  EXPECT_FALSE(scan_plan(DType::kFloat16, {700, 64}, 1).carries);
}

TEST(ScanPlanner, StagesEachLayoutInItsOwnWay) {
  EXPECT_EQ(scan_plan(DType::kFloat32, {9999, 3}, 0).in.kind, Kind::kFlat);
  EXPECT_EQ(scan_plan(DType::kFloat32, {999, 999}, 0).in.kind, Kind::kRows);
  EXPECT_EQ(scan_plan(DType::kFloat32, {99999}, 0, {2}).in.kind, Kind::kScattered);
  EXPECT_TRUE(scan_plan(DType::kFloat32, {99999}, 0).shares_tile);
  EXPECT_FALSE(scan_plan(DType::kFloat32, {99999}, 0, {2}).shares_tile);
}

TEST(ScanPlanner, WidensTilesOfFewRows) {
  const ScanPlan plan = scan_plan(DType::kFloat32, {3, 140001}, 0);
  EXPECT_EQ(plan.groups, 1);
  EXPECT_GT(plan.in.tile_cols.value(), kScanThreads);
}

TEST(ScanPlanner, GivesSmallArraysMoreTilesButCutsNoWholeLine) {
  const ScanPlan lines = scan_plan(DType::kFloat32, {64, 4096}, 1);
  EXPECT_EQ(lines.row_tiles, 64);
  EXPECT_FALSE(lines.carries);
}

TEST(ScanPlanner, GivesStripsAHaloOnlyWhereRowsStartWithinSectors) {
  EXPECT_FALSE(scan_plan(DType::kFloat16, {999, 1008}, 0).has_halo);
  const ScanPlan odd = scan_plan(DType::kFloat16, {999, 1001}, 0);
  EXPECT_EQ(odd.in.tile_cols.value() - odd.strip_cols, 15);
  EXPECT_FALSE(odd.has_halo) << "it is in place";
  EXPECT_EQ(scan_plan(DType::kFloat16, {999, 191}, 0).in.kind, Kind::kFlat);
}

TEST(ScanPlanner, KeepsTheCarriesOfASumUnderAFiftiethOfIt) {
  for (const DType dtype : {DType::kFloat16, DType::kFloat32}) {
    for (int cols = 2; cols < 1200; ++cols) {
      const ScanPlan plan = scan_plan(dtype, {100000, cols}, 0);
      EXPECT_LT(4.0 * 8 / 7, 0.02 * plan.tile_rows * static_cast<double>(size_of(dtype))) << cols;
    }
  }
}

TEST(ScanPlanner, FitsTheSmallestSharedMemory) {
  const ScanPlan plan = scan_plan(DType::kInt32, {99999, 2}, 0, {}, kTuringSharedBytes);
  EXPECT_LT(plan.in.shared_bytes + plan.out.shared_bytes, kTuringSharedBytes - 6 * 1024);
  const ScanPlan smaller = scan_plan(DType::kInt32, {99999, 2}, 0, {}, kTuringSharedBytes / 2);
  EXPECT_LT(smaller.shared_bytes(), kTuringSharedBytes / 2 - 2 * 1024);
  EXPECT_LT(smaller.rows_per_thread, plan.rows_per_thread);
}

ElementPass first_pass(Axes axes, DType dtype = DType::kFloat32, bool* is_last = nullptr) {
  int64_t stride = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    axis->strides[0] = stride;
    stride *= axis->extent;
  }
  const ElementPass pass =
      plan_element_pass({.op = {operators::Kind::kSum, dtype, DType::kFloat32}, .in = memory}, 4,
                        kH100FoldBlocks, axes);
  if (is_last != nullptr) *is_last = is_finished(axes);
  return pass;
}

Axis kept(int64_t extent) { return {extent}; }
Axis reduced(int64_t extent) { return {extent, {}, kFolded}; }

TEST(ReducePlanner, SplitsLongLinesAndPacksShortOnes) {
  EXPECT_GT(first_pass({reduced(100000)}).parts.value(), 1);
  EXPECT_EQ(first_pass({kept(1024), reduced(64)}).lines_per_tile, 128);
  EXPECT_GT(first_pass({reduced(3), kept(20001)}, DType::kUInt8).in.tile_cols.value(),
            kFoldThreads);
}

TEST(ReducePlanner, MakesOneWaveOfAFew) {
  const int64_t blocks = first_pass({reduced(16384), kept(4096)}).blocks;
  EXPECT_LE(blocks, kH100FoldBlocks);
  EXPECT_GT(blocks, kH100FoldBlocks * 9 / 10);
}

TEST(ReducePlanner, GivesEachColumnOfALongLineAThread) {
  EXPECT_LE(first_pass({reduced(2000), kept(336)}, DType::kUInt8).in.tile_cols.value(),
            kFoldThreads);
}

TEST(ReducePlanner, SwizzlesOnlyLinesThatWouldShareBanks) {
  EXPECT_NE(first_pass({kept(1024), reduced(64)}).swizzle.mask, 0);
  EXPECT_EQ(first_pass({kept(1024), reduced(63)}).swizzle.mask, 0);
}

TEST(ReducePlanner, GathersSeparatedAxesOnlyInSmallArrays) {
  bool is_last = false;
  const ElementPass small =
      first_pass({reduced(9), kept(20), reduced(30)}, DType::kFloat32, &is_last);
  EXPECT_TRUE(is_last);
  EXPECT_EQ(small.in.kind, Kind::kScattered);
  const ElementPass large =
      first_pass({reduced(50), kept(20), reduced(60)}, DType::kFloat32, &is_last);
  EXPECT_FALSE(is_last);
  EXPECT_EQ(large.in.kind, Kind::kFlat);
}

TEST(SlidePlanner, AGapIsAFewNodesThatCoverItsTilesOnce) {
  constexpr int64_t kBlocks = 3001;
  for (const int64_t length : {1, 7, 15, 16, 17, 127, 128, 129, 1500, 2999}) {
    const GapTree tree(kBlocks, 1, length);
    std::vector<std::pair<int64_t, int64_t>> tiles_of_node;
    for (int64_t size = 1, level = 0; level <= tree.top_level; ++level, size *= GapTree::kRadix) {
      for (int64_t end = size; end <= kBlocks; end += size)
        tiles_of_node.emplace_back(end - size, end);
    }
    ASSERT_EQ(tree.bytes(4), 8 * std::ssize(tiles_of_node));
    for (int64_t block = 0; block < kBlocks; ++block) {
      std::vector<std::pair<int64_t, int64_t>> parts;
      for (int64_t node = 0; (node = tree.gap_node(block, static_cast<int>(parts.size()))) >= 0;)
        parts.push_back(tiles_of_node.at(node));
      ASSERT_LE(std::ssize(parts), 2 * tree.nodes_in_gap());
      std::ranges::sort(parts);
      int64_t covered = std::max<int64_t>(block - length, 0);
      for (const auto& [first, end] : parts) ASSERT_EQ(first, std::exchange(covered, end));
      ASSERT_EQ(covered, block) << "a gap of " << length;
    }
  }
}

/// The swizzle's mask for a transposed matrix, or -1 if it gets no tile.
int swizzle_of(int word_bytes, int64_t rows, int64_t cols, int64_t col_stride = 1) {
  const auto plan = plan_permute(
      {memory, memory, word_bytes, {{cols, {rows, col_stride}}, {rows, {1, cols * col_stride}}}});
  return plan ? plan->swizzle_mask : -1;
}

TEST(PermutePlanner, ShortInputRowsStillGetATile) {
  const Axes axes{{123, {22 * 59 * 2100, 59}},
                  {22, {59 * 2100, 175 * 123 * 59}},
                  {59, {2100, 1}},
                  {12, {175, 22 * 175 * 123 * 59}},
                  {175, {1, 123 * 59}}};
  EXPECT_TRUE(plan_permute({memory, memory, 1, axes}));
}

/// The rows of halo for a transposed matrix, or -1 if it gets no skewed tiles.
int skewed_halo_of(int word_bytes, int64_t rows, int64_t cols) {
  const auto plan =
      plan_skewed({memory, memory, word_bytes, {{cols, {rows, 1}}, {rows, {1, cols}}}});
  return plan ? plan->halo_rows : -1;
}

TEST(SkewedPlanner, LoadsAHaloAsDeepAsTheColumnsAreSkewed) {
  EXPECT_EQ(skewed_halo_of(4, 12000, 9001), 0);
  EXPECT_EQ(skewed_halo_of(4, 12004, 9001), 4);
  EXPECT_EQ(skewed_halo_of(1, 12001, 9001), 31);
  EXPECT_EQ(skewed_halo_of(4, 101, 9001), 0) << "a tile holds all rows";
}

TEST(SkewedPlanner, LeavesShortAxesToTheGather) {
  EXPECT_EQ(skewed_halo_of(1, 92, 100001), -1);
  EXPECT_EQ(skewed_halo_of(2, 100001, 19), -1);
}

TEST(PermutePlanner, SwizzlesOnlyWhereTheGatherWouldConflict) {
  EXPECT_EQ(swizzle_of(4, 301, 211), 0);
  EXPECT_EQ(swizzle_of(1, 30000, 3), 0);
  EXPECT_GT(swizzle_of(1, 601, 64), 0);
  EXPECT_EQ(swizzle_of(4, 301, 211, 2), -1);
}

}  // namespace
}  // namespace smemkit
