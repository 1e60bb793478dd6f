#include <array>
#include <cstdio>
#include <smemkit/array.hpp>
#include <smemkit/device/tile_io.cuh>

namespace device = smemkit::device;

__global__ void transpose(device::MatrixView<int> out, device::MatrixView<const int> in) {
  __shared__ device::Tile<int, 32, 32, device::Padded<1>> tile;
  device::load_tile<128>(tile, in, {0, 0});
  __syncthreads();
  device::store_tile<128>(out, tile.transposed(), {0, 0});
}

int main() {
  std::array<int, 6> values{1, 2, 3, 4, 5, 6};
  const smemkit::View host{values.data(), {6}};
  const smemkit::Array in(host.spec(), smemkit::Device::cuda());
  const smemkit::Array out(host.spec(), smemkit::Device::cuda());
  smemkit::copy(host, in);
  transpose<<<1, 128>>>({static_cast<int*>(out.view().mutable_data()), 3, 2},
                        {static_cast<const int*>(in.view().data()), 2, 3});
  smemkit::copy(out, host);
  smemkit::synchronize(smemkit::Device::cuda());
  for (const int value : values) std::printf("%d ", value);
}
