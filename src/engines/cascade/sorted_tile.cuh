#pragma once

#include "engines/cascade/items.cuh"

// Any rank of a large window. The block sorts its tile once. A thread keeps a pivot in that order,
// with the number of its window's cells below it. When the window moves by one, only the ends of
// its chords change that number, and the pivot walks the short way to the rank.
namespace smemkit::cascade {

/// Sorts the keys in place, and their cells' numbers with them. Every exchange of this bitonic sort
/// puts the lesser key first, so those that reach past the end are simply left out.
template <class Key>
__device__ __forceinline__ void sort_tile(Key* keys, uint16_t* cell_at, int count) {
#pragma unroll 1
  for (int half = 1; half < count; half *= 2) {
#pragma unroll 1
    for (int distance = half; distance > 0; distance /= 2) {
      const int partner = distance == half ? 2 * half - 1 : distance;
#pragma unroll 1
      for (int pair = threadIdx.x; pair + (pair & -distance) < count; pair += blockDim.x) {
        const int low = pair + (pair & -distance);
        const int high = low ^ partner;
        if (high >= count || keys[low] <= keys[high]) continue;
        const Key key = keys[low];
        const uint16_t cell = cell_at[low];
        keys[low] = keys[high];
        cell_at[low] = cell_at[high];
        keys[high] = key;
        cell_at[high] = cell;
      }
      __syncthreads();
    }
  }
}

template <class Key>
class SortedTile {
 public:
  /// The whole block calls. Spoils the pass's source.
  __device__ __forceinline__ explicit SortedTile(const PassInTile<Key>& tile)
      : tile_(tile),
        count_(tile.pass.source.size),
        keys_(tile.cells + tile.pass.source.first),
        cell_at_(reinterpret_cast<uint16_t*>(tile.cells + tile.pass.workspace)),
        place_of_(cell_at_ + count_),
        is_in_window_(reinterpret_cast<bool*>(place_of_ + count_)),
        first_missing_(count_) {
    for (int cell = threadIdx.x; cell < count_; cell += blockDim.x) {
      cell_at_[cell] = cell;
      is_in_window_[cell] = false;
    }
    __syncthreads();
    for_each_chord([&](int offset, int length) {
#pragma unroll 1
      for (int k = threadIdx.x; k < length; k += blockDim.x)
        is_in_window_[offset + k * step()] = true;
    });
    sort_tile(keys_, cell_at_, count_);
    for (int place = threadIdx.x; place < count_; place += blockDim.x)
      place_of_[cell_at_[place]] = place;
    __syncthreads();
#pragma unroll 1
    for (int jump = 1 << 15; jump > 0 && tile.program.selection.has_missing; jump /= 2) {
      if (jump <= first_missing_ && keys_[first_missing_ - jump] == operators::kMissing<Key>)
        first_missing_ -= jump;
    }
  }

  /// Puts the window at cell `first`, and the pivot near its result.
  __device__ __forceinline__ void start(int first) {
    constexpr int kShortWalk = 32;
    const operators::Selection& selection = tile_.program.selection;
    first_ = first;
    pivot_ = below_ = 0;
    present_ = first_missing_ < count_ ? count_below(first_missing_) : tile_.pass.window;
    const int rank = selection.averages ? present_ / 2 : selection.rank;
#pragma unroll 1
    for (int jump = 1 << (31 - __clz(count_)); jump > kShortWalk; jump /= 2) {
      if (pivot_ + jump >= count_) continue;
      if (const int below = count_below(pivot_ + jump); below <= rank) {
        pivot_ += jump;
        below_ = below;
      }
    }
  }

  __device__ __forceinline__ void move_on() {
    for_each_chord([&](int offset, int length) {
      const int leaving = place_of_[first_ + offset];
      const int entering = place_of_[first_ + offset + length * step()];
      below_ += int{entering < pivot_} - int{leaving < pivot_};
      present_ += int{entering < first_missing_} - int{leaving < first_missing_};
    });
    first_ += step();
  }

  __device__ __forceinline__ Key result() {
    return tile_.program.selection.template result<Key>(present_, [&](int rank) {
      while (below_ > rank) below_ -= int{holds(--pivot_)};
      for (bool is_held = holds(pivot_); !is_held || below_ < rank; is_held = holds(++pivot_))
        below_ += int{is_held};
      return keys_[pivot_];
    });
  }

 private:
  [[nodiscard]] __device__ int step() const { return tile_.pass.source_step; }

  template <class Visit>
  __device__ __forceinline__ void for_each_chord(Visit visit) const {
#pragma unroll 1
    for (int word = 0; word < tile_.pass.words; word += 2)
      visit(tile_.word(word), tile_.word(word + 1));
  }

  [[nodiscard]] __device__ __forceinline__ int count_below(int place) const {
    int count = 0;
    for_each_chord([&](int offset, int length) {
      const uint16_t* places = place_of_ + first_ + offset;
#pragma unroll 4
      for (int k = 0; k < length; ++k) count += int{places[k * step()] < place};
    });
    return count;
  }

  [[nodiscard]] __device__ __forceinline__ bool holds(int place) const {
    const auto offset = static_cast<unsigned>(cell_at_[place] - first_);
    return offset < static_cast<unsigned>(tile_.pass.span) && is_in_window_[offset];
  }

  const PassInTile<Key>& tile_;
  int count_;
  Key* keys_;
  uint16_t* cell_at_;
  uint16_t* place_of_;
  bool* is_in_window_;  // By the offset from a window's first cell.
  int first_missing_;

  int first_ = 0;
  int pivot_ = 0;
  int below_ = 0;
  int present_ = 0;
};

template <class Key>
__device__ __forceinline__ void run_sorted_tile(const PassInTile<Key>& tile) {
  const Pass& pass = tile.pass;
  SortedTile<Key> window(tile);
  tile.for_each_item([&](const auto& item) {
    window.start(item.offset + pass.lead);
#pragma unroll 1
    for (int k = 0; k < min(item.results, pass.run); ++k) {
      if (k > 0) window.move_on();
      item.target[k * pass.target_step] = window.result();
    }
  });
}

}  // namespace smemkit::cascade
