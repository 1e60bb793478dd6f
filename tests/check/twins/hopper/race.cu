#include "../../cases/features/hopper.cuh"
#include "../twins.cuh"

template <bool kFixed>
__global__ void stage_read_before_its_wait(const int* in, int* out) {
  __shared__ __align__(16) int stage[128];
  __shared__ uint64_t full;
  init_and_sync(full, 1);
  if (threadIdx.x == 0) {
    arrive_expecting(full, sizeof stage);
    bulk_load(stage, in, sizeof stage, full);  // fault
  }
  __syncthreads();
  if (kFixed) wait(full, 0);
  out[threadIdx.x] = stage[threadIdx.x];  // fault
}

template <bool kFixed>
__global__ void second_copy_not_expected(const int* in, int* out) {
  __shared__ __align__(16) int a[128], b[128];
  __shared__ uint64_t full;
  init_and_sync(full, 1);
  if (threadIdx.x == 0) {
    arrive_expecting(full, kFixed ? sizeof a + sizeof b : sizeof a);
    bulk_load(a, in, sizeof a, full);
    bulk_load(b, in, sizeof b, full);  // fault
  }
  wait(full, 0);
  out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];  // fault
}

template <bool kFixed>
__global__ void stage_refilled_under_its_readers(const int* in, int* out) {
  __shared__ __align__(16) int stage[128];
  __shared__ uint64_t full;
  init_and_sync(full, 1);
  for (int round = 0; round < 2; ++round) {
    if (threadIdx.x == 0) {
      arrive_expecting(full, sizeof stage);
      bulk_load(stage, in + round * 128, sizeof stage, full);  // fault
    }
    wait(full, round);
    if (!kFixed) __syncthreads();
    out[round * 128 + threadIdx.x] = stage[threadIdx.x];  // fault
    fence_proxy();
    if (kFixed) __syncthreads();
  }
}

template <bool kFixed>
__global__ void stage_refilled_under_wgmma(const int* in, int* out) {
  __shared__ __align__(128) int stage[512];
  __shared__ uint64_t full;
  init_and_sync(full, 1);
  int sums[4] = {};
  for (int round = 0; round < 2; ++round) {
    if (threadIdx.x == 0) {
      arrive_expecting(full, sizeof stage);
      bulk_load(stage, in + round * 512, sizeof stage, full);  // fault
    }
    wait(full, round);
    start_product(sums, stage);  // fault
    if (kFixed) wait_for_products(sums);
    __syncthreads();
  }
  wait_for_products(sums);
  out[threadIdx.x] = sums[0];
}

template <bool kFixed>
__global__ void operand_overwritten_under_wgmma(const int* in, int* out) {
  __shared__ __align__(128) int4 operand[128];
  operand[threadIdx.x] = reinterpret_cast<const int4*>(in)[threadIdx.x];
  fence_proxy();
  __syncthreads();
  int sums[4] = {};
  start_product(sums, operand);  // fault
  if (kFixed) wait_for_products(sums);
  __syncthreads();
  operand[threadIdx.x].x = 0;  // fault
  wait_for_products(sums);
  out[threadIdx.x] = sums[0];
}

template <bool kFixed>
__global__ void no_fence_before_wgmma(const int* in, int* out) {
  __shared__ __align__(128) int4 operand[128];
  operand[threadIdx.x] = reinterpret_cast<const int4*>(in)[threadIdx.x];  // fault
  if (kFixed) fence_proxy();
  __syncthreads();
  int sums[4] = {};
  start_product(sums, operand);  // fault
  wait_for_products(sums);
  out[threadIdx.x] = sums[0];
}

template <bool kFixed>
__global__ void no_fence_before_bulk_store(const int* in, int* out) {
  __shared__ __align__(16) int tile[128];
  tile[threadIdx.x] = in[threadIdx.x];  // fault
  if (kFixed) fence_proxy();
  __syncthreads();
  if (threadIdx.x == 0) bulk_store(out, tile, sizeof tile);  // fault
  wait_for_bulk_stores();
}

template <bool kFixed>
__global__ void tile_reused_under_bulk_store(const int* in, int* out) {
  __shared__ __align__(16) int tile[128];
  for (int first = 0; first < 256; first += 128) {
    tile[threadIdx.x] = in[first + threadIdx.x];  // fault
    fence_proxy();
    __syncthreads();
    if (threadIdx.x == 0) bulk_store(out + first, tile, sizeof tile);  // fault
    if (kFixed) wait_for_bulk_stores();
    __syncthreads();
  }
  wait_for_bulk_stores();
}

template <bool kFixed>
__global__ void mbarrier_used_before_sync(const int* in, int* out) {
  __shared__ uint64_t met;
  if (threadIdx.x == 0) init(met, 128);  // fault
  __syncwarp();
  if (kFixed) __syncthreads();
  arrive(met);  // fault
  wait(met, 0);
}

template <bool kFixed>
__global__ void __cluster_dims__(2) peer_read_after_block_barrier(const int* in, int* out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = 0;
  sync_cluster();
  tile[threadIdx.x] = in[threadIdx.x];  // fault
  kFixed ? sync_cluster() : __syncthreads();
  out[blockIdx.x * 128 + threadIdx.x] = in_block(tile, 1 - blockIdx.x)[threadIdx.x];  // fault
  sync_cluster();
}

template <bool kFixed>
__global__ void __cluster_dims__(2) peer_exits_too_soon(const int* in, int* out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = in[threadIdx.x];
  sync_cluster();
  out[blockIdx.x * 128 + threadIdx.x] = in_block(tile, 1 - blockIdx.x)[threadIdx.x];  // fault
  if (kFixed) sync_cluster();
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(stage_read_before_its_wait), {1, 128}},
                   {KERNELS(second_copy_not_expected), {1, 128}},
                   {KERNELS(stage_refilled_under_its_readers), {1, 128}},
                   {KERNELS(stage_refilled_under_wgmma), {1, 128}},
                   {KERNELS(operand_overwritten_under_wgmma), {1, 128}},
                   {KERNELS(no_fence_before_wgmma), {1, 128}},
                   {KERNELS(no_fence_before_bulk_store), {1, 128}},
                   {KERNELS(tile_reused_under_bulk_store), {1, 128}},
                   {KERNELS(mbarrier_used_before_sync), {1, 128}},
                   {KERNELS(peer_read_after_block_barrier), {2, 128}},
                   {KERNELS(peer_exits_too_soon), {2, 128}}});
}
