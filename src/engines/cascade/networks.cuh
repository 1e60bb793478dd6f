#pragma once

#include <utility>

#include "engines/cascade/merge_network.hpp"
#include "engines/cascade/pairs.cuh"
#include "operators/order_keys.hpp"

// Selection in registers. The networks are written as whole sorts and merges, of which the
// compiler keeps only what a result depends on.
namespace smemkit::cascade {

template <class Key, int kCount>
struct Keys {
  Key at[kCount == 0 ? 1 : kCount];

  /// `kTaken` of them, from `kFirst` on.
  template <int kFirst, int kTaken>
  [[nodiscard]] __device__ __forceinline__ Keys<Key, kTaken> part() const {
    Keys<Key, kTaken> taken;
#pragma unroll
    for (int k = 0; k < kTaken; ++k) taken.at[k] = at[kFirst + k];
    return taken;
  }
  [[nodiscard]] __device__ __forceinline__ Key last() const { return at[kCount - 1]; }
};

template <int kFirst, int kSecond>
inline constexpr MergeNetwork<kFirst, kSecond> kMerge;

/// Lets device code use an entry of a table.
template <int kEntry>
inline constexpr int kWire = kEntry;

template <class Key>
__device__ __forceinline__ void compare(Key& low, Key& high) {
  const Key least = min(low, high);
  high = max(low, high);
  low = least;
}

/// Of two sorted lists.
template <class Key, int kFirst, int kSecond>
__device__ __forceinline__ Keys<Key, kFirst + kSecond> merged(const Keys<Key, kFirst>& a,
                                                              const Keys<Key, kSecond>& b) {
  Key wires[kFirst + kSecond];
#pragma unroll
  for (int k = 0; k < kFirst + kSecond; ++k) wires[k] = k < kFirst ? a.at[k] : b.at[k - kFirst];
  [&]<int... kStep>(std::integer_sequence<int, kStep...>) {
    (compare(wires[kWire<kMerge<kFirst, kSecond>.comparators[kStep].low>],
             wires[kWire<kMerge<kFirst, kSecond>.comparators[kStep].high>]),
     ...);
  }(std::make_integer_sequence<int, kMerge<kFirst, kSecond>.count>{});
  return [&]<int... kRank>(std::integer_sequence<int, kRank...>) {
    return Keys<Key, kFirst + kSecond>{{wires[kWire<kMerge<kFirst, kSecond>.order[kRank]>]...}};
  }(std::make_integer_sequence<int, kFirst + kSecond>{});
}

template <class Key, int kCount>
__device__ __forceinline__ Keys<Key, kCount> sorted(const Keys<Key, kCount>& keys) {
  if constexpr (kCount == 1) {
    return keys;
  } else if constexpr (kCount == 3) {
    // A GPU takes the least or the greatest of three in one instruction.
    const auto [a, b, c] = keys.at;
    const Key least = min(min(a, b), c);
    const Key greatest = max(max(a, b), c);
    return {{least, a + b + c - least - greatest, greatest}};
  } else {
    constexpr int kHalf = kCount / 2;
    return merged(sorted(keys.template part<0, kHalf>()),
                  sorted(keys.template part<kHalf, kCount - kHalf>()));
  }
}

template <int kLists, class Key, int kCount>
__device__ __forceinline__ Keys<Key, kLists * kCount> all_merged(const Keys<Key, kCount>* lists) {
  if constexpr (kLists == 0)
    return {};
  else if constexpr (kLists == 1)
    return lists[0];
  else
    return merged(all_merged<kLists - kLists / 2>(lists),
                  all_merged<kLists / 2>(lists + kLists - kLists / 2));
}

/// Drops the first of some lists, and adds a last.
template <class List, int kLists>
__device__ __forceinline__ void push(List (&lists)[kLists], const List& last) {
#pragma unroll
  for (int k = 1; k < kLists; ++k) lists[k - 1] = lists[k];
  lists[kLists - 1] = last;
}

/// A window whose greatest key is missing has no median.
template <class Key>
__device__ __forceinline__ Key unless_missing(Key median, Key greatest, bool has_missing) {
  if constexpr (kIsPair<Key>) {
    constexpr KeyPair kNearlyMissing{0xfffefffe};
    return {median.bits |
            (max(greatest, kNearlyMissing) - kNearlyMissing).bits * (has_missing ? 0xffff : 0)};
  } else {
    return has_missing && greatest == operators::kMissing<Key> ? greatest : median;
  }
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
  return unless_missing(median, max(core.last(), row.last()), has_missing);
}

/// Goes down the `columns` of a box, whose rows are `pitch` apart, two results at a time. It sorts
/// each row once, merges each pair of rows once, and merges the rows that two windows share once.
template <int kWindowRows, int kRowCells, class Key>
__device__ __forceinline__ void write_box_medians(Key* target, int target_pitch,
                                                  const Key* const (&columns)[kRowCells], int pitch,
                                                  int results, bool has_missing) {
  constexpr int kPairs = (kWindowRows - 1) / 2;
  const auto sorted_row = [&](int row) {
    Keys<Key, kRowCells> keys;
#pragma unroll
    for (int k = 0; k < kRowCells; ++k) keys.at[k] = columns[k][row * pitch];
    return sorted(keys);
  };

  Keys<Key, kRowCells> tops[kWindowRows / 2]{};  // The first rows of windows to come.
  Keys<Key, 2 * kRowCells> pairs[kPairs]{};
  Keys<Key, kRowCells> last{};  // The row that only the second window has.
  const auto write = [&](int row, const auto& core) {
    target[row * target_pitch] = median_of(core, tops[0], has_missing);
    target[(row + 1) * target_pitch] = median_of(core, last, has_missing);
  };
  // The first turns only fill those.
#pragma unroll 1
  for (int row = -kWindowRows / 2 * 2; row < results; row += 2) {
    if constexpr (kWindowRows % 2 == 1) {
      const Keys<Key, kRowCells> shared = sorted_row(row + kWindowRows - 1);
      push(pairs, merged(last, shared));
      last = sorted_row(row + kWindowRows);
      if (row >= 0) write(row, all_merged<kPairs>(pairs));
      push(tops, shared);
    } else {
      constexpr int kEarly = (kPairs + 1) / 2;
      const Keys<Key, kRowCells> shared = sorted_row(max(row + kWindowRows - 1, 0));
      last = sorted_row(row + kWindowRows);
      if (row >= 0) {
        write(row, merged(all_merged<kEarly>(pairs),
                          merged(all_merged<kPairs - kEarly>(pairs + kEarly), shared)));
      }
      push(pairs, merged(shared, last));
      push(tops, last);
    }
  }
}

/// Of an odd number of keys.
template <class Key, int kCount>
__device__ __forceinline__ Key median_of(const Keys<Key, kCount>& keys, bool has_missing) {
  constexpr int kShort = kCount / 2;
  return median_of(sorted(keys.template part<kShort, kCount - kShort>()),
                   sorted(keys.template part<0, kShort>()), has_missing);
}

/// The same for 3 x 3, whose median is the middle one of three: the greatest of its rows' least
/// keys, the middle of their middles, and the least of their greatest.
template <int kResults, class Key>
__device__ __forceinline__ void find_3x3_medians(Key (&medians)[kResults],
                                                 const Key* const (&columns)[3], int pitch,
                                                 bool has_missing) {
  Keys<Key, 3> rows[kResults + 2];
#pragma unroll
  for (int row = 0; row < kResults + 2; ++row) {
    rows[row] = sorted(
        Keys<Key, 3>{{columns[0][row * pitch], columns[1][row * pitch], columns[2][row * pitch]}});
    if (row < 2) continue;
    const auto across = [&](int k) {
      return sorted(Keys<Key, 3>{{rows[row - 2].at[k], rows[row - 1].at[k], rows[row].at[k]}});
    };
    const Keys<Key, 3> greatest = across(2);
    const Key median =
        sorted(Keys<Key, 3>{{across(0).last(), across(1).at[1], greatest.at[0]}}).at[1];
    medians[row - 2] = unless_missing(median, greatest.last(), has_missing);
  }
}

}  // namespace smemkit::cascade
