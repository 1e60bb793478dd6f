#include "engines/matmul/fma_kernel.cuh"
#include "engines/matmul/kernels.hpp"

namespace smemkit::gemm {
namespace {

struct Largest {
  static constexpr int kTileM = 128, kTileN = 256, kDepth = 8, kThreadM = 8, kThreadN = 16;
  static constexpr int kTeams = 1, kStages = 2, kBlocksPerSm = 1;
};

struct Large {
  static constexpr int kTileM = 128, kTileN = 128, kDepth = 8, kThreadM = 8, kThreadN = 8;
  static constexpr int kTeams = 1, kStages = 2, kBlocksPerSm = 2;
};

/// Tiles for small matrices, of every type.
template <class T, int kSide>
struct Small {
  static constexpr int kTileM = kSide, kTileN = kSide, kDepth = 64 / sizeof(Accumulator<T>);
  static constexpr int kThreadM = kSide == 64 ? 8 : 4, kThreadN = 4;
  static constexpr int kTeams = kSide == 16 ? 4 : 1, kStages = kSide == 16 ? 1 : 2;
  static constexpr int kBlocksPerSm = kSide == 64 ? 3 : 8;
};

}  // namespace

void launch_fma(const Product& product, const Slices& slices, TileShape tile, Stream stream,
                const uint32_t* only_tiles) {
  auto* launch =
      tile.n == 256 ? launch_fma_kernel<float, Largest> : launch_fma_kernel<float, Large>;
  visit_element(product.dtype, [&]<class T>(T) {
    if (tile.n == 64) launch = launch_fma_kernel<T, Small<T, 64>>;
    if (tile.n == 32) launch = launch_fma_kernel<T, Small<T, 32>>;
    if (tile.n == 16) launch = launch_fma_kernel<T, Small<T, 16>>;
  });
  launch(product, slices, stream, only_tiles);
}

}  // namespace smemkit::gemm
