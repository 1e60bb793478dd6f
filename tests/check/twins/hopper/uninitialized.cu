#include "../../cases/features/hopper.cuh"
#include "../twins.cuh"

template <bool kFixed>
__global__ void mbarrier_never_initialised(const int* in, int* out) {
  __shared__ uint64_t met;
  if (kFixed) init_and_sync(met, 128);
  arrive(met);  // fault
}

template <bool kFixed>
__global__ void operand_half_filled(const int* in, int* out) {
  __shared__ __align__(128) int4 operand[128];
  if (kFixed || threadIdx.x < 64) operand[threadIdx.x] = {1, 2, 3, 4};
  fence_proxy();
  __syncthreads();
  int sums[4] = {};
  start_product(sums, operand);  // fault
  wait_for_products(sums);
  out[threadIdx.x] = sums[0];  // fault
}

template <bool kFixed>
__global__ void half_filled_tile_stored(const int* in, int* out) {
  __shared__ __align__(16) int tile[128];
  if (kFixed || threadIdx.x < 64) tile[threadIdx.x] = 1;
  fence_proxy();
  __syncthreads();
  if (threadIdx.x == 0) bulk_store(out, tile, sizeof tile);  // fault
  wait_for_bulk_stores();
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(mbarrier_never_initialised), {1, 128}},
                   {KERNELS(operand_half_filled), {.block = 128, .results = 128}},
                   {KERNELS(half_filled_tile_stored), {.block = 128, .results = 128}}});
}
