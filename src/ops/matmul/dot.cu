#include <algorithm>
#include <bit>

#include "ops/common/grid.hpp"
#include "ops/matmul/kernels.hpp"
#include "ops/matmul/work_item.cuh"
#include "smemkit/device/launch.cuh"
#include "smemkit/device/thread.cuh"

// The two kernels that have nothing to reuse, and so work one output at a time.
namespace smemkit::gemm {
namespace {

constexpr int kThreads = 256;

/// Numbers a job's outputs in row-major order.
struct Outputs {
  Outputs(const Product& product, const Slices& slices)
      : job(product, slices, {}),
        count(product.batch * product.m * product.n),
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
  Divisor rows;
  Divisor cols;
};

/// Adds runs `first`, `first + step`, ... of `count`, with several loads in flight.
template <int kRun, int kInFlight, class T>
__device__ void add_runs(Accumulator<T>& sum, const T* a, int64_t a_stride, const T* b,
                         int64_t b_stride, int64_t first, int step, int64_t count) {
  using Sum = Accumulator<T>;
  for (; first < count; first += kInFlight * step) {
    Run<T, kRun> from_a[kInFlight] = {};
    Run<T, kRun> from_b[kInFlight] = {};
#pragma unroll
    for (int load = 0; load < kInFlight; ++load) {
      const int64_t run = first + load * step;
      if (run >= count) continue;
      from_a[load] = *reinterpret_cast<const Run<T, kRun>*>(a + run * a_stride);
      from_b[load] = *reinterpret_cast<const Run<T, kRun>*>(b + run * b_stride);
    }
#pragma unroll
    for (int load = 0; load < kInFlight; ++load) {
#pragma unroll
      for (int v = 0; v < kRun; ++v) {
        sum = fma(Sum(from_a[load].values[v]), Sum(from_b[load].values[v]), sum);
      }
    }
  }
}

// The block is (lanes of an output, outputs), and the grid (outputs, slices).
template <class T>
__global__ void __launch_bounds__(kThreads)
    dot_kernel(const __grid_constant__ Outputs outputs, bool wide) {
  constexpr int kRun = 16 / sizeof(T);
  const Product& product = outputs.job.product;
  const Slices& slices = outputs.job.slices;
  const int lanes = blockDim.x;
  const int64_t index = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  const auto offsets = outputs.offsets(min(index, outputs.count - 1));
  const int64_t k_begin = blockIdx.y * slices.depth;
  const int64_t depth = index < outputs.count ? min(slices.depth, product.k - k_begin) : 0;
  const T* a =
      static_cast<const T*>(product.a.data) + offsets.of[0] + k_begin * product.a.col_stride;
  const T* b =
      static_cast<const T*>(product.b.data) + offsets.of[1] + k_begin * product.b.col_stride;

  Accumulator<T> sum = 0;
  const int64_t runs = wide ? depth / kRun : 0;
  add_runs<kRun, 4>(sum, a, kRun, b, kRun, threadIdx.x, lanes, runs);
  add_runs<1, 8>(sum, a, product.a.col_stride, b, product.b.col_stride, runs * kRun + threadIdx.x,
                 lanes, depth);
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(device::kAllLanes, sum, distance);
  }
  if (threadIdx.x != 0 || index >= outputs.count) return;
  with_output_type<T>(outputs.job, [&]<class Out>(Out) {
    static_cast<Out*>(product.out.data)[offsets.of[2] + blockIdx.y * slices.stride] = Out(sum);
  });
}

// The block is (outputs, threads that share an output's slices).
template <class T>
__global__ void __launch_bounds__(kThreads)
    slice_sum_kernel(const __grid_constant__ Outputs outputs, const Accumulator<T>* partials) {
  __shared__ Accumulator<T> shares[kThreads];
  const Slices& slices = outputs.job.slices;
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  Accumulator<T> sum = 0;
  if (index < outputs.count) {
#pragma unroll 8
    for (int slice = threadIdx.y; slice < slices.count; slice += blockDim.y) {
      sum += partials[slice * slices.stride + index];
    }
  }
  shares[device::thread_rank()] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || index >= outputs.count) return;
  for (unsigned share = 1; share < blockDim.y; ++share) {
    sum += shares[share * blockDim.x + threadIdx.x];
  }
  static_cast<T*>(outputs.job.product.out.data)[outputs.offsets(index).of[2]] = T(sum);
}

}  // namespace

void launch_dots(const Product& product, const Slices& slices, Stream stream) {
  const Outputs outputs(product, slices);
  const int lanes = dot_lanes(product);
  const dim3 block(lanes, kThreads / lanes);
  const dim3 grid(grid_of(ceil_div(outputs.count, block.y)), slices.count);
  visit_element(product.dtype, [&]<class T>(T) {
    device::launch(dot_kernel<T>, {grid, block, 0, stream.handle}, outputs, has_wide_dots(product));
  });
}

void launch_slice_sums(const Product& product, const Slices& slices, const void* partials,
                       Stream stream) {
  const Outputs outputs(product, slices);
  const unsigned sharers = std::bit_floor<unsigned>(std::clamp(slices.count / 16, 1, 32));
  const dim3 block(kThreads / sharers, sharers);
  const dim3 grid(grid_of(ceil_div(outputs.count, block.x)));
  visit_element(product.dtype, [&]<class T>(T) {
    device::launch(slice_sum_kernel<T>, {grid, block, 0, stream.handle}, outputs,
                   static_cast<const Accumulator<T>*>(partials));
  });
}

int loaded_architecture() {
  cudaFuncAttributes attributes{};
  device::throw_if_failed(cudaFuncGetAttributes(&attributes, dot_kernel<float>),
                          "inspecting a kernel");
  return attributes.ptxVersion;
}

}  // namespace smemkit::gemm
