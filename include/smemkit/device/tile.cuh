#pragma once

#include <cuda_runtime.h>

// A layout maps (row, col) to an element's offset. `kWide` says that each aligned 16 bytes of a
// row stay together and aligned, so that they can move in one access.
namespace smemkit::device {

/// Row-major, with `kPad` spare elements after each row. With an odd number of 4-byte words per
/// row, a column is spread over all 32 banks.
template <int kPad>
struct Padded {
  template <class T, int kCols>
  struct Map {
    static constexpr int kPitch = kCols + kPad;
    static constexpr bool kWide = kPitch * sizeof(T) % 16 == 0;
    __host__ __device__ static constexpr int offset(int row, int col) { return row * kPitch + col; }
  };
};

/// Row-major with no gaps.
using Plain = Padded<0>;

/// Spreads a column over the banks with no spare memory: each row's units of `kUnitBytes` change
/// places, by an XOR with the row's number. `kRowGroup` rows in a row share one arrangement, for
/// threads that each read that many. A row is a power of two bytes long, or a multiple of 128.
template <int kUnitBytes = 4, int kRowGroup = 1>
struct Swizzled {
  template <class T, int kCols>
  struct Map {
    static constexpr int kPitch = kCols;
    static constexpr unsigned kUnit = kUnitBytes > sizeof(T) ? kUnitBytes / sizeof(T) : 1;
    static constexpr bool kWide = kUnit * sizeof(T) % 16 == 0;
    static constexpr unsigned kRowBytes = kCols * sizeof(T);
    static constexpr unsigned kSpanBytes = kRowBytes < 128 ? kRowBytes : 128;
    static_assert(kRowBytes % kSpanBytes == 0 && 128 % kSpanBytes == 0 &&
                      kSpanBytes % (kUnit * sizeof(T)) == 0,
                  "a swizzled row is a power of two bytes long, or a multiple of 128");
    static constexpr unsigned kUnits = kSpanBytes / (kUnit * sizeof(T));
    // Short rows that lie side by side across the banks already miss each other.
    static constexpr unsigned kRowsPerStep =
        kRowGroup > 128 / kSpanBytes ? kRowGroup : 128 / kSpanBytes;

    __host__ __device__ static constexpr int offset(int row, int col) {
      return row * kCols + (col ^ static_cast<int>(row / kRowsPerStep % kUnits * kUnit));
    }
  };
};

/// A tile seen with rows and columns exchanged.
template <class Base>
struct TransposedTile {
  using Element = typename Base::Element;
  static constexpr int kRows = Base::kCols;
  static constexpr int kCols = Base::kRows;
  static constexpr bool kWide = false;

  Base& base;

  __host__ __device__ auto& operator()(int row, int col) const { return base(col, row); }
};

/// A matrix in shared memory whose type carries its layout. Declare it `__shared__`, or carve it
/// from an `Arena`.
template <class T, int kRowCount, int kColCount, class Layout = Plain>
struct Tile {
  using Element = T;
  using Map = typename Layout::template Map<T, kColCount>;
  static constexpr int kRows = kRowCount;
  static constexpr int kCols = kColCount;
  static constexpr bool kWide = Map::kWide;

  alignas(alignof(T) > 16 ? alignof(T) : 16) T elements[kRows * Map::kPitch];

  __host__ __device__ T& operator()(int row, int col) { return elements[Map::offset(row, col)]; }
  __host__ __device__ const T& operator()(int row, int col) const {
    return elements[Map::offset(row, col)];
  }

  __host__ __device__ TransposedTile<Tile> transposed() { return {*this}; }
  __host__ __device__ TransposedTile<const Tile> transposed() const { return {*this}; }
};

}  // namespace smemkit::device
