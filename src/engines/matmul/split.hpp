#pragma once

#include <cstdint>

#include "engines/matmul/plan.hpp"

// Split precision. Each row of an operand is scaled by a power of two, so that its largest value
// lies in [2^14, 2^15), and each value x becomes two float16: high = x rounded, and
// low = (x - high) 2^11 rounded. Then x y = high high + (high low + low high) 2^-11, to 22 bits.
namespace smemkit::gemm {

/// A split row is lines of 128 bytes: this many high parts, and then their low parts.
inline constexpr int kSplitDepth = 32;
inline constexpr int kScaledExponent = 14;
inline constexpr float kLowScale = 2048;

/// The magnitudes in a row, as float32 bits. Both fields only grow, from 0.
struct alignas(8) RowRange {
  uint32_t largest;
  uint32_t negated_smallest;  ///< Minus the smallest that is not zero, modulo 2^32.
};

/// What a kernel needs to undo the scaling, and to say where that does not give float32's result.
struct SplitScales {
  const RowRange* a = nullptr;
  const RowRange* b = nullptr;
  Indexer<2> batch;  ///< From a product to its first rows in `a` and `b`.
  /// One word per `kSplitTile` of the output, row-major: 1 if it needs full precision.
  uint32_t* redo = nullptr;
};

/// Where the parts of split precision's scratch memory begin, in bytes.
struct SplitLayout {
  explicit SplitLayout(const Product& product)
      : halves_per_row(2 * round_up(product.k, kSplitDepth)) {
    const int64_t a_rows = distinct_count(product, product.a) * product.m;
    const int64_t b_rows = distinct_count(product, product.b) * product.n;
    b_halves = a_rows * halves_per_row * 2;
    a_ranges = b_halves + b_rows * halves_per_row * 2;
    b_ranges = a_ranges + a_rows * int64_t{sizeof(RowRange)};
    redo = b_ranges + b_rows * int64_t{sizeof(RowRange)};
    const int64_t tiles = ceil_div(product.m, kSplitTile.m) * ceil_div(product.n, kSplitTile.n);
    bytes = round_up(redo + product.batch * tiles * int64_t{sizeof(uint32_t)}, 16);
  }

  int64_t halves_per_row;
  int64_t b_halves;  ///< Those of `a` come first.
  int64_t a_ranges;
  int64_t b_ranges;
  int64_t redo;
  int64_t bytes;
};

/// A product of split operands: they are float16 with twice the depth, and `out` is float32.
struct SplitProduct {
  Product product;
  SplitScales scales;
};

/// Queues the passes that scale and split both operands into `scratch`.
SplitProduct split_operands(const Product& product, void* scratch, Stream stream);

}  // namespace smemkit::gemm
