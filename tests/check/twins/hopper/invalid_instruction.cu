// The faulty kernels may hang a real GPU.
#include "../../cases/features/hopper.cuh"
#include "../twins.cuh"

namespace {

__device__ __forceinline__ void fill(int (&matrix)[512]) {
  for (int i = threadIdx.x; i < 512; i += blockDim.x) matrix[i] = i;
  fence_proxy();
  __syncthreads();
}

}  // namespace

template <bool kFixed>
__global__ void sums_read_before_wait(const int* in, int* out) {
  __shared__ __align__(128) int matrix[512];
  fill(matrix);
  int sums[4] = {};
#pragma unroll 1
  for (int step = 0; step < in[3]; ++step) start_product(sums, matrix);
  if (kFixed) wait_for_products(sums);
  out[threadIdx.x] = sums[0] + sums[3];  // fault
  wait_for_products(sums);
}

template <bool kFixed>
__global__ void sums_scaled_with_no_fence(const int* in, int* out) {
  __shared__ __align__(128) int matrix[512];
  fill(matrix);
  int sums[4] = {};
  start_product(sums, matrix);
  wait_for_products(sums);
  for (int& sum : sums) sum *= in[3];  // fault
  if (kFixed)
    asm volatile("wgmma.fence.sync.aligned;"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]));
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%0, %1, %2, %3}, %4, %4, 1;"
      "wgmma.commit_group.sync.aligned;"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "l"(describe(matrix, 128, 256)));
  wait_for_products(sums);
  out[threadIdx.x] = sums[0];
}

template <bool kFixed>
__global__ void __launch_bounds__(384, 1) producer_keeps_too_many(const int* in, int* out) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kFixed ? 24 : 40));
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");  // fault
  }
  out[threadIdx.x] = 1;
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(sums_read_before_wait), {1, 128}},
                   {KERNELS(sums_scaled_with_no_fence), {1, 128}},
                   {KERNELS(producer_keeps_too_many), {1, 384}}});
}
