#include <algorithm>
#include <bit>

#include "engines/common/early_launch.cuh"
#include "engines/common/grid.hpp"
#include "engines/matmul/kernels.hpp"
#include "engines/matmul/work_item.cuh"
#include "smemkit/device/launch.cuh"
#include "smemkit/device/thread.cuh"

// The kernels that have nothing to reuse, and so need no tiles.
namespace smemkit::gemm {
namespace {

constexpr int kDotThreads = 256;
// Left to itself (0), the assembler saves registers by waiting for each wide load in turn.
template <DotReading kReading>
constexpr int kLeastDotBlocks = kReading == DotReading::kAcross ? 3 : 0;

/// Numbers a job's outputs in row-major order.
struct Outputs {
  Outputs(const Product& product, const Slices& slices)
      : job(product, slices, {}),
        count(product.batch * product.m * product.n),
        all(count),
        rows(product.m),
        cols(product.n) {}

  /// Where an output's row of `a`, its row of `b` and the output itself are.
  __device__ Indexer<3>::Offsets offsets(int64_t index) const {
    const Product& product = job.product;
    const int64_t line = cols.divide(index);
    const int64_t matrix = rows.divide(line);
    const int64_t row = line - matrix * product.m;
    const int64_t col = index - line * product.n;
    auto offsets = job.batch(matrix);
    offsets.of[0] += row * product.a.row_stride;
    offsets.of[1] += col * product.b.row_stride;
    offsets.of[2] += row * product.out.row_stride + col * product.out.col_stride;
    return offsets;
  }

  Job job;
  int64_t count;
  Divisor all;
  Divisor rows;
  Divisor cols;
};

/// Calls `add` on `count` pairs of chunks, `a_step` and `b_step` elements apart, with several loads
/// in flight.
template <int kChunkA, int kChunkB, class T, class Add>
__device__ __forceinline__ void for_each_pair(const T* a, int64_t a_step, const T* b,
                                              int64_t b_step, int64_t count, Add add) {
  constexpr int kInFlight = kChunkA > 1 ? 4 : 8;
  const auto take = [&]<int kCount> {
    Chunk<T, kChunkA> from_a[kCount];
    Chunk<T, kChunkB> from_b[kCount];
#pragma unroll
    for (int load = 0; load < kCount; ++load, a += a_step, b += b_step) {
      from_a[load] = *reinterpret_cast<const Chunk<T, kChunkA>*>(a);
      from_b[load] = *reinterpret_cast<const Chunk<T, kChunkB>*>(b);
    }
#pragma unroll
    for (int load = 0; load < kCount; ++load) add(from_a[load].values, from_b[load].values);
  };
#pragma unroll 1
  for (; count >= kInFlight; count -= kInFlight) take.template operator()<kInFlight>();
#pragma unroll 1
  for (; count > 0; --count) take.template operator()<1>();
}

// The block is (lanes of an output, outputs). The grid covers one slice after another.
template <class T, DotReading kReading>
__global__ void __launch_bounds__(kDotThreads, kLeastDotBlocks<kReading>)
    dot_kernel(const __grid_constant__ Outputs outputs) {
  using Sum = Accumulator<T>;
  constexpr int kChunk = 16 / sizeof(T);
  constexpr int kColumns = kReading == DotReading::kAcross ? kChunk : 1;
  const Product& product = outputs.job.product;
  const Slices& slices = outputs.job.slices;
  const int lanes = blockDim.x;
  const int64_t index = (int64_t{blockIdx.x} * blockDim.y + threadIdx.y) * kColumns;
  const int64_t slice = outputs.all.divide(index);
  const auto offsets = outputs.offsets(index - slice * outputs.count);
  const int64_t k_begin = slice * slices.depth;
  const int64_t depth = slice < slices.count ? min(slices.depth, product.k - k_begin) : 0;
  const int64_t a_stride = product.a.col_stride;
  const int64_t b_stride = product.b.col_stride;
  const T* a = static_cast<const T*>(product.a.data) + offsets.of[0] + k_begin * a_stride;
  const T* b = static_cast<const T*>(product.b.data) + offsets.of[1] + k_begin * b_stride;
  const auto share_of = [&](int64_t count) {
    return (count - threadIdx.x + lanes - 1) >> (__ffs(lanes) - 1);
  };

  allow_next_kernel();
  Sum sums[kColumns] = {};
  int64_t done = 0;
  if constexpr (kReading == DotReading::kAlongK) {
    done = depth / kChunk * kChunk;
    const int first = threadIdx.x * kChunk;
    for_each_pair<kChunk, kChunk>(a + first, lanes * kChunk, b + first, lanes * kChunk,
                                  share_of(depth / kChunk), [&](const T* x, const T* y) {
#pragma unroll
                                    for (int v = 0; v < kChunk; ++v)
                                      sums[0] = fma(Sum(x[v]), Sum(y[v]), sums[0]);
                                  });
  }
  const int64_t first = done + threadIdx.x;
  for_each_pair<1, kColumns>(a + first * a_stride, lanes * a_stride, b + first * b_stride,
                             lanes * b_stride, share_of(depth - done), [&](const T* x, const T* y) {
#pragma unroll
                               for (int v = 0; v < kColumns; ++v)
                                 sums[v] = fma(Sum(x[0]), Sum(y[v]), sums[v]);
                             });
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    sums[0] += __shfl_xor_sync(device::kAllLanes, sums[0], distance);
  }
  if (threadIdx.x != 0 || slice >= slices.count) return;
  with_output_type<T>(outputs.job, [&]<class Out>(Out) {
    Out* out = static_cast<Out*>(product.out.data) + offsets.of[2] + slice * slices.stride;
#pragma unroll
    for (int v = 0; v < kColumns; ++v) out[v * product.out.col_stride] = Out(sums[v]);
  });
}

// The block is (outputs, threads that share an output's slices).
template <class T>
__global__ void __launch_bounds__(kDotThreads)
    slice_sum_kernel(const __grid_constant__ Outputs outputs, const Accumulator<T>* partials) {
  constexpr int kInFlight = 8;
  __shared__ Accumulator<T> shares[kDotThreads];
  const Slices& slices = outputs.job.slices;
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int64_t place = outputs.offsets(min(index, outputs.count - 1)).of[2];
  wait_for_earlier_kernel();
  Accumulator<T> sum = 0;
  if (index < outputs.count) {
#pragma unroll 1
    for (int slice = threadIdx.y; slice < slices.count;) {
      Accumulator<T> terms[kInFlight];
#pragma unroll
      for (int load = 0; load < kInFlight; ++load, slice += blockDim.y) {
        terms[load] = slice < slices.count ? partials[slice * slices.stride + index] : 0;
      }
#pragma unroll
      for (const Accumulator<T> term : terms) sum += term;
    }
  }
  shares[device::thread_rank()] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || index >= outputs.count) return;
  for (unsigned share = 1; share < blockDim.y; ++share) {
    sum += shares[share * blockDim.x + threadIdx.x];
  }
  static_cast<T*>(outputs.job.product.out.data)[place] = T(sum);
}

}  // namespace

void launch_dots(const Product& product, const Slices& slices, Stream stream) {
  const Outputs outputs(product, slices);
  const DotShape shape = dot_shape(product);
  const dim3 block(shape.lanes, kDotThreads / shape.lanes);
  visit_element(product.dtype, [&]<class T>(T) {
    auto* kernel = dot_kernel<T, DotReading::kSingle>;
    if (shape.reading == DotReading::kAlongK) kernel = dot_kernel<T, DotReading::kAlongK>;
    if (shape.reading == DotReading::kAcross) kernel = dot_kernel<T, DotReading::kAcross>;
    const int columns = shape.reading == DotReading::kAcross ? 16 / sizeof(T) : 1;
    const dim3 grid(grid_of(ceil_div(outputs.count / columns * slices.count, block.y)));
    device::launch(kernel, {grid, block, 0, stream.handle}, outputs);
  });
}

void launch_slice_sums(const Product& product, const Slices& slices, const void* partials,
                       Stream stream) {
  const Outputs outputs(product, slices);
  const unsigned sharers =
      std::bit_floor<unsigned>(std::clamp(slices.count / 16, 1, outputs.count < 32 ? 128 : 32));
  const dim3 block(kDotThreads / sharers, sharers);
  const dim3 grid(grid_of(ceil_div(outputs.count, block.x)));
  visit_element(product.dtype, [&]<class T>(T) {
    launch_early(slice_sum_kernel<T>, {grid, block, 0, stream.handle}, outputs,
                 static_cast<const Accumulator<T>*>(partials));
  });
}

int loaded_architecture() {
  cudaFuncAttributes attributes{};
  device::throw_if_failed(cudaFuncGetAttributes(&attributes, slice_sum_kernel<float>),
                          "inspecting a kernel");
  return attributes.ptxVersion;
}

}  // namespace smemkit::gemm
