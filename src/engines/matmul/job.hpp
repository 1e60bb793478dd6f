#pragma once

#include <cstdint>

#include "engines/common/indexer.hpp"
#include "engines/matmul/product.hpp"

namespace smemkit::gemm {

/// The outputs that one block (or one team of a block's threads) computes.
struct TileShape {
  int m = 1;
  int n = 1;

  friend bool operator==(TileShape, TileShape) = default;
};

/// How k is cut. With more than one slice, a product's `out` holds partial sums of the
/// accumulator's type, with those of neighbouring slices `stride` elements apart.
struct Slices {
  int count = 1;
  int64_t depth = 0;
  int64_t stride = 0;
};

/// What one launch computes: a product, cut into tiles of the output and slices of k.
struct Job {
  Job(const Product& whole, const Slices& cut, TileShape tile)
      : tiles_m(ceil_div(whole.m, tile.m)),
        tiles_n(ceil_div(whole.n, tile.n)),
        item_count(whole.batch * cut.count * tiles_m * tiles_n),
        slices(cut),
        product(whole),
        batch(batch_axes(whole)) {}

  // What every block reads comes first, in few lines of the constant cache.
  int64_t tiles_m;
  int64_t tiles_n;
  int64_t item_count;
  Slices slices;
  Product product;
  Indexer<3> batch;
};

}  // namespace smemkit::gemm
