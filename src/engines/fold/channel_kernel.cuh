#pragma once

#include "engines/common/float_chunks.cuh"
#include "engines/fold/chunk_plan.hpp"

namespace smemkit {

/// Folds the `kChannels` chunks from `in` on, which hold the lines of one chunk of results.
template <class Stored, int kChannels, class Op>
__device__ __forceinline__ uint4 fold_channels(const Op& op, const uint4* in) {
  constexpr int kPerChunk = 16 / sizeof(Stored);
  float values[kChannels][kPerChunk];
#pragma unroll
  for (int k = 0; k < kChannels; ++k) unpack_chunk<Stored>(__ldg(in + k), values[k]);
  float results[kPerChunk];
#pragma unroll
  for (int line = 0; line < kPerChunk; ++line) {
    typename Op::State total = op.identity();
#pragma unroll
    for (int k = line * kChannels; k < (line + 1) * kChannels; ++k)
      total = op.append(total, values[k / kPerChunk][k % kPerChunk]);
    results[line] = op.finish(total);
  }
  return packed_chunk<Stored>(results);
}

template <class Op, int kPerChunk>
__global__ void __launch_bounds__(kChannelThreads) fold_channels_kernel(ChannelPass pass, Op op) {
  const int64_t chunk = int64_t{blockIdx.x} * kChannelThreads + threadIdx.x;
  with_chunk_type<kPerChunk>(pass.dtype, [&]<class Stored>(std::type_identity<Stored>) {
    if ((chunk + 1) * kPerChunk <= pass.results) {
      const uint4* in = static_cast<const uint4*>(pass.in) + chunk * pass.channels;
      static_cast<uint4*>(pass.out)[chunk] = pass.channels == 2 ? fold_channels<Stored, 2>(op, in)
                                             : pass.channels == 3
                                                 ? fold_channels<Stored, 3>(op, in)
                                                 : fold_channels<Stored, 4>(op, in);
      return;
    }
#pragma unroll 1
    for (int64_t line = chunk * kPerChunk; line < pass.results; ++line) {
      const Stored* in = static_cast<const Stored*>(pass.in) + line * pass.channels;
      typename Op::State total = op.identity();
#pragma unroll 1
      for (int k = 0; k < pass.channels; ++k) total = op.append(total, static_cast<float>(in[k]));
      static_cast<Stored*>(pass.out)[line] = static_cast<Stored>(op.finish(total));
    }
  });
}

}  // namespace smemkit
