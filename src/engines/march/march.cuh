#pragma once

#include <algorithm>

#include "engines/common/arithmetic.hpp"
#include "engines/neighbourhood/layout.hpp"
#include "engines/neighbourhood/values.cuh"
#include "smemkit/device/thread.cuh"

// What the marching kernels share. A thread holds four neighbouring columns.
namespace smemkit {

inline constexpr int kLaneCols = 4;

template <class T>
using Quad = Pack<T, kLaneCols>;

/// What one tile covers along an axis: it holds cells from `first` on, and its results are good
/// from `begin` to `end`.
struct TileSpan {
  int first;
  int begin;
  int end;
};

/// Cuts an axis into tiles of `width` that overlap, as each step spoils one more cell at each end.
/// The array's own ends spoil nothing, unless they wrap round.
class OverlappingTiles {
 public:
  OverlappingTiles(int64_t extent, int width, int halo, Mode mode)
      : extent_(static_cast<int>(extent)),
        step_(width - 2 * halo),
        halo_(halo),
        lead_(mode == Mode::kWrap ? halo : 0),
        count_(std::max(ceil_div(extent_ - 2 * (halo - lead_), step_), 1)) {}

  [[nodiscard]] __host__ __device__ int extent() const { return extent_; }
  [[nodiscard]] __host__ __device__ int count() const { return count_; }

  /// Returns the span of tile `rest % count()`, and leaves the quotient in `rest`.
  __device__ TileSpan split(unsigned& rest) const {
    const int tile = static_cast<int>(rest % count_);
    rest /= count_;
    const int first = tile * step_ - lead_;
    return {first, tile == 0 ? 0 : first + halo_,
            tile == count_ - 1 ? extent_ : first + halo_ + step_};
  }

 private:
  int extent_;
  int step_;
  int halo_;
  int lead_;
  int count_;
};

/// The cells just outside one axis. Wrapping needs no such rule: the tiles load round the ends.
template <class T>
struct Boundary {
  Boundary(const Filter& filter, int axis)
      : mode(filter.boundaries[axis].mode),
        cval(static_cast<T>(filter.boundaries[axis].cval)),
        first(mode == Mode::kWrap ? kNowhere : 0),
        end(mode == Mode::kWrap ? kNowhere : static_cast<int>(filter.out.extents[axis])) {}

  static constexpr int kNowhere = -(1 << 30);

  Mode mode;
  T cval;
  /// The positions that have the boundary just before them.
  int first;
  int end;

  [[nodiscard]] __device__ bool wraps() const { return mode == Mode::kWrap; }

  /// From the cell on the edge and the one inside it.
  [[nodiscard]] __device__ T ghost(T edge, T inner) const {
    return mode == Mode::kConstant ? cval : mode == Mode::kMirror ? inner : edge;
  }

  /// Where to load position `index` from, which is less than `extent` outside. Cells past an end
  /// that does not wrap only have to be readable.
  [[nodiscard]] __device__ int source(int index, int extent) const {
    if (wraps())
      return index < 0 ? index + extent : index >= extent ? min(index - extent, extent - 1) : index;
    return min(max(index, 0), extent - 1);
  }
};

/// A thread's four columns of the array.
template <class T>
class LaneColumns {
 public:
  __device__ LaneColumns(TileSpan span, int lane, int extent, bool aligned, Boundary<T> boundary)
      : col_(span.first + lane * kLaneCols),
        extent_(extent),
        wide_(aligned && col_ >= 0 && col_ + kLaneCols <= extent),
        stored_(col_ >= span.begin ? min(span.end - col_, kLaneCols) : 0),
        boundary_(boundary) {}

  __device__ __forceinline__ Quad<T> load(const T* row) const {
    if (wide_) return load_pack<kLaneCols>(row + col_);
    Quad<T> quad;
#pragma unroll
    for (int k = 0; k < kLaneCols; ++k) quad.at[k] = row[boundary_.source(col_ + k, extent_)];
    return quad;
  }

  /// The same from a source, whose columns may lie any `stride` apart.
  __device__ __forceinline__ Quad<T> load(const T* row, int64_t stride) const {
    if (stride == 1) return load(row);
    Quad<T> quad;
#pragma unroll
    for (int k = 0; k < kLaneCols; ++k)
      quad.at[k] = row[boundary_.source(col_ + k, extent_) * stride];
    return quad;
  }

  /// Starts the same load into shared memory.
  __device__ __forceinline__ void fetch(T* to, const T* row) const {
    if (wide_) {
#pragma unroll
      for (int k = 0; k < kLaneCols; k += 16 / sizeof(T))
        device::copy_async<16>(to + k, row + col_ + k);
      return;
    }
#pragma unroll 1
    for (int k = 0; k < kLaneCols; ++k)
      device::copy_async<sizeof(T)>(to + k, row + boundary_.source(col_ + k, extent_));
  }

  __device__ __forceinline__ void store(T* row, const Quad<T>& quad) const {
    if (wide_ && stored_ == kLaneCols) return store_pack(row + col_, quad);
#pragma unroll
    for (int k = 0; k < kLaneCols; ++k) {
      if (k < stored_) row[col_ + k] = quad.at[k];
    }
  }

  /// The four values between their left and right neighbours. The whole warp calls.
  __device__ __forceinline__ void widen(T (&wide)[kLaneCols + 2], const Quad<T>& quad) const {
    wide[0] = __shfl_up_sync(device::kAllLanes, quad.at[kLaneCols - 1], 1);
    wide[kLaneCols + 1] = __shfl_down_sync(device::kAllLanes, quad.at[0], 1);
#pragma unroll
    for (int k = 0; k < kLaneCols; ++k) wide[k + 1] = quad.at[k];
  }

  [[nodiscard]] __device__ bool is_beside_boundary() const {
    return col_ == boundary_.first || col_ + kLaneCols == boundary_.end;
  }
  [[nodiscard]] __device__ bool is_cut_by_boundary() const {
    return col_ < boundary_.end && col_ + kLaneCols > boundary_.end;
  }

  /// Puts the boundary's cells in place of the two neighbours, if they are outside the array.
  __device__ __forceinline__ void apply_boundary_beside(T (&wide)[kLaneCols + 2]) const {
    if (col_ == boundary_.first) wide[0] = boundary_.ghost(wide[1], wide[2]);
    if (col_ + kLaneCols == boundary_.end)
      wide[kLaneCols + 1] = boundary_.ghost(wide[kLaneCols], wide[kLaneCols - 1]);
  }

  /// The same, and also for one of the four themselves.
  __device__ __forceinline__ void apply_boundary(T (&wide)[kLaneCols + 2]) const {
    apply_boundary_beside(wide);
    if (!is_cut_by_boundary()) return;
#pragma unroll
    for (int k = 2; k <= kLaneCols; ++k) {
      if (col_ + k - 1 == extent_) wide[k] = boundary_.ghost(wide[k - 1], wide[k - 2]);
    }
  }

 private:
  int col_;
  int extent_;
  bool wide_;
  int stored_;
  Boundary<T> boundary_;
};

/// Replaces the row or plane before the first, or after the last, with what the mode puts there.
template <class T>
__device__ __forceinline__ void apply_boundary(Quad<T>& before, const Quad<T>& middle,
                                               Quad<T>& after, int index, Boundary<T> boundary) {
  if (index != boundary.first && index != boundary.end - 1) return;
#pragma unroll
  for (int k = 0; k < kLaneCols; ++k) {
    const T ghost = boundary.ghost(middle.at[k], index == 0 ? after.at[k] : before.at[k]);
    if (index == 0) {
      before.at[k] = ghost;
    } else {
      after.at[k] = ghost;
    }
  }
}

/// What a stencil adds after each step, if anything.
template <class T>
struct MarchSource {
  explicit MarchSource(const Filter& filter) {
    if (!filter.source) return;
    data = static_cast<const T*>(filter.source->data);
    std::copy_n(filter.source->strides.begin(), filter.windowed_rank(), strides);
  }

  const T* data = nullptr;
  int64_t strides[3] = {};
};

inline bool has_aligned_rows(const Filter& filter) {
  return filter.in.has_aligned_rows() && filter.out.has_aligned_rows() &&
         (!filter.source || filter.source->strides[0] != 1 || filter.source->has_aligned_rows());
}

/// How long to make the legs of the marched axis, given `lines` tiles across it and room for
/// `slots` at once. Legs of `longest` dwarf their halos and still balance well; smaller arrays
/// get shorter ones, to fill the GPU.
inline int leg_length(int64_t extent, int steps, int64_t longest, int64_t lines, int64_t slots) {
  const int64_t length = std::clamp<int64_t>(extent * lines / slots, 2 * steps, longest);
  return static_cast<int>(ceil_div(extent, ceil_div(extent, length)));
}

}  // namespace smemkit
