#pragma once

#include "engines/cascade/items.cuh"

// Selection in registers. The networks are written as whole sorts and merges, of which the
// compiler keeps only what a result depends on.
namespace smemkit::cascade {

template <class Key, int kCount>
struct Keys {
  Key at[kCount == 0 ? 1 : kCount];

  /// `kTaken` of them, from `kFirst` on and `kStep` apart.
  template <int kFirst, int kTaken, int kStep = 1>
  [[nodiscard]] __device__ __forceinline__ Keys<Key, kTaken> part() const {
    Keys<Key, kTaken> taken{};
#pragma unroll
    for (int k = 0; k < kTaken; ++k) taken.at[k] = at[kFirst + k * kStep];
    return taken;
  }
  [[nodiscard]] __device__ __forceinline__ auto evens() const {
    return part<0, (kCount + 1) / 2, 2>();
  }
  [[nodiscard]] __device__ __forceinline__ auto odds() const { return part<1, kCount / 2, 2>(); }
  [[nodiscard]] __device__ __forceinline__ Key last() const { return at[kCount - 1]; }
};

/// Batcher's odd-even merge of two sorted lists.
template <class Key, int kFirst, int kSecond>
__device__ __forceinline__ Keys<Key, kFirst + kSecond> merged(const Keys<Key, kFirst>& a,
                                                              const Keys<Key, kSecond>& b) {
  if constexpr (kFirst == 0) {
    return b;
  } else if constexpr (kSecond == 0) {
    return a;
  } else if constexpr (kFirst + kSecond == 2) {
    return {{min(a.at[0], b.at[0]), max(a.at[0], b.at[0])}};
  } else {
    constexpr int kOdds = kFirst / 2 + kSecond / 2;
    constexpr int kEvens = kFirst + kSecond - kOdds;
    constexpr int kPairs = kOdds < kEvens ? kOdds : kEvens - 1;
    const auto evens = merged(a.evens(), b.evens());
    const auto odds = merged(a.odds(), b.odds());
    Keys<Key, kFirst + kSecond> all;
    all.at[0] = evens.at[0];
    all.at[kFirst + kSecond - 1] = kOdds == kEvens ? odds.last() : evens.last();
#pragma unroll
    for (int k = 0; k < kPairs; ++k) {
      all.at[2 * k + 1] = min(odds.at[k], evens.at[k + 1]);
      all.at[2 * k + 2] = max(odds.at[k], evens.at[k + 1]);
    }
    return all;
  }
}

template <class Key, int kCount>
__device__ __forceinline__ Keys<Key, kCount> sorted(const Keys<Key, kCount>& keys) {
  if constexpr (kCount == 1) {
    return keys;
  } else {
    constexpr int kHalf = kCount / 2;
    return merged(sorted(keys.template part<0, kHalf>()),
                  sorted(keys.template part<kHalf, kCount - kHalf>()));
  }
}

template <int kLists, class List>
__device__ __forceinline__ auto all_merged(const List* lists) {
  if constexpr (kLists == 1)
    return lists[0];
  else
    return merged(all_merged<kLists - 1>(lists), lists[kLists - 1]);
}

/// The median of two sorted lists together: of all the ways to share the keys up to it between
/// them, the one whose greatest key is least.
template <class Key, int kLong, int kShort>
__device__ __forceinline__ Key median_of(const Keys<Key, kLong>& core, const Keys<Key, kShort>& row,
                                         bool has_missing) {
  constexpr int kRank = (kLong + kShort) / 2;
  Key median = core.at[kRank];
#pragma unroll
  for (int k = 0; k < kShort; ++k) median = min(median, max(core.at[kRank - 1 - k], row.at[k]));
  const Key greatest = max(core.last(), row.last());
  return has_missing && greatest == operators::kMissing<Key> ? greatest : median;
}

/// A thread goes down a column, two results at a time. It sorts each row of their windows once,
/// merges each pair of rows once, and merges the rows that the two share once for both.
template <int kRowCells, int kWindowRows, class Key>
__device__ __forceinline__ void run_box_median(const PassInTile<Key>& tile) {
  constexpr int kPairs = kWindowRows / 2;
  const Pass& pass = tile.pass;
  const bool has_missing = tile.program.selection.has_missing;
  tile.for_each_item([&](const auto& item) {
    const Key* columns[kRowCells];
#pragma unroll
    for (int k = 0; k < kRowCells; ++k)
      columns[k] = tile.source_at(item.offset + tile.word(k)).get();
    const auto sorted_row = [&](int row) {
      Keys<Key, kRowCells> keys;
#pragma unroll
      for (int k = 0; k < kRowCells; ++k) keys.at[k] = columns[k][row * pass.source_step];
      return sorted(keys);
    };

    Keys<Key, kRowCells> tops[kPairs];  // The first rows of windows to come.
    Keys<Key, 2 * kRowCells> pairs[kPairs];
    Keys<Key, kRowCells> odd_row{};
    // The first turns only fill those.
    const int results = min(item.results, pass.run);
#pragma unroll 1
    for (int row = -2 * kPairs; row < results; row += 2) {
      const Keys<Key, kRowCells> even_row = sorted_row(row + kWindowRows - 1);
#pragma unroll
      for (int k = 1; k < kPairs; ++k) pairs[k - 1] = pairs[k];
      pairs[kPairs - 1] = merged(odd_row, even_row);
      odd_row = sorted_row(row + kWindowRows);
      if (row >= 0) {
        const auto core = all_merged<kPairs>(pairs);
        item.target[row * pass.target_step] = median_of(core, tops[0], has_missing);
        item.target[(row + 1) * pass.target_step] = median_of(core, odd_row, has_missing);
      }
#pragma unroll
      for (int k = 1; k < kPairs; ++k) tops[k - 1] = tops[k];
      tops[kPairs - 1] = even_row;
    }
  });
}

/// A thread sorts the whole window of one result.
template <int kMostCells, class Key>
__device__ __forceinline__ void run_sort(const PassInTile<Key>& tile) {
  const operators::Selection& selection = tile.program.selection;
  tile.for_each_item([&](const auto& item) {
    Keys<Key, kMostCells> keys;
    int count = 0;
#pragma unroll
    for (int k = 0; k < kMostCells; ++k) {
      keys.at[k] = k < tile.pass.window ? *tile.source_at(item.offset + tile.word(k)).get()
                                        : operators::kMissing<Key>;
      count += int{keys.at[k] != operators::kMissing<Key>};
    }
    keys = sorted(keys);
    *item.target =
        selection.result<Key>(selection.has_missing ? count : tile.pass.window, [&](int rank) {
          Key key = keys.at[0];
#pragma unroll
          for (int k = 1; k < kMostCells; ++k) key = k == rank ? keys.at[k] : key;
          return key;
        });
  });
}

}  // namespace smemkit::cascade
