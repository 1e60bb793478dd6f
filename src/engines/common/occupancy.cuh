#pragma once

namespace smemkit {

/// For `__launch_bounds__`: the `wanted` blocks per SM, or as many as this architecture can hold.
constexpr int blocks_per_sm(int wanted, [[maybe_unused]] int threads) {
#if __CUDA_ARCH__ == 750
  return wanted * threads > 1024 ? 1024 / threads : wanted;
#else
  return wanted;
#endif
}

}  // namespace smemkit
