// The faulty kernels may hang a real GPU.
#include <mma.h>

#include <cuda/barrier>

#include "twins.cuh"

// clang-tidy, unlike nvcc, refuses a shared variable that has a constructor.
#ifdef __clang__
#undef __shared__
#define __shared__  // NOLINT(bugprone-reserved-identifier)
#endif

template <bool kFixed>
__global__ void lanes_leave_before_wmma(const int* in, int* out) {
  using namespace nvcuda::wmma;
  const int rows = in[16];
  if ((kFixed ? threadIdx.x / 32 : threadIdx.x) >= rows) return;
  fragment<accumulator, 16, 16, 16, int> sums;
  fill_fragment(sums, 0);
  store_matrix_sync(out, sums, 16, mem_row_major);  // fault
}

template <bool kFixed>
__global__ void barrier_counted_in_warps(const int* in, int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> met;
  if (threadIdx.x == 0) init(&met, kFixed ? blockDim.x : blockDim.x / 32);  // fault
  __syncthreads();
  static_cast<void>(met.arrive());  // fault
}

template <bool kFixed>
__global__ void named_barrier_of_a_ragged_block(const int* in, int* out) {
  const int threads = kFixed ? (blockDim.x + 31) / 32 * 32 : blockDim.x;
  asm volatile("bar.sync 1, %0;" ::"r"(threads));  // fault
}

template <bool kFixed>
__global__ void atomic_on_own_variable(const int* in, int* out) {
  int own = 0;
  out[0] = 0;
  atomicAdd(in[kFixed ? 0 : 1] != 0 ? &own : out, 1);  // fault
  out[1] = own;
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(lanes_leave_before_wmma), {1, 32}},
                   {KERNELS(barrier_counted_in_warps), {1, 64}},
                   {KERNELS(named_barrier_of_a_ragged_block), {1, 48}},
                   {KERNELS(atomic_on_own_variable), {1, 1}}});
}
