#pragma once

#include <cstdint>

#include "ops/common/indexer.hpp"
#include "ops/matmul/product.hpp"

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
      : product(whole),
        slices(cut),
        batch(batch_axes(whole)),
        tiles_m(ceil_div(whole.m, tile.m)),
        tiles_n(ceil_div(whole.n, tile.n)) {}

  [[nodiscard]] SMEMKIT_HOST_DEVICE int64_t item_count() const {
    return product.batch * slices.count * tiles_m * tiles_n;
  }

  Product product;
  Slices slices;
  Indexer<3> batch;
  int64_t tiles_m;
  int64_t tiles_n;
};

}  // namespace smemkit::gemm
