// The faulty kernels hang a real GPU.
#include "../../cases/features/hopper.cuh"
#include "../twins.cuh"

template <bool kFixed>
__global__ void too_many_bytes_expected(const int* in, int* out) {
  __shared__ __align__(16) int stage[128];
  __shared__ uint64_t full;
  init_and_sync(full, 1);
  if (threadIdx.x == 0) {
    arrive_expecting(full, sizeof stage);
    bulk_load(stage, in, kFixed ? sizeof stage : 128, full);
  }
  wait(full, 0);  // fault
  out[threadIdx.x] = stage[threadIdx.x];
}

template <bool kFixed>
__global__ void too_few_bytes_expected(const int* in, int* out) {
  __shared__ __align__(16) int stage[128];
  __shared__ uint64_t full;
  init_and_sync(full, 1);
  if (threadIdx.x == 0) {
    arrive_expecting(full, kFixed ? sizeof stage : 128);
    bulk_load(stage, in, sizeof stage, full);
  }
  wait(full, 0);  // fault
  out[threadIdx.x] = stage[threadIdx.x];
}

template <bool kFixed>
__global__ void parity_never_flips(const int* in, int* out) {
  __shared__ __align__(16) int stages[2][128];
  __shared__ uint64_t full;
  init_and_sync(full, 1);
  for (int round = 0; round < 2; ++round) {
    if (threadIdx.x == 0) {
      arrive_expecting(full, sizeof stages[0]);
      bulk_load(stages[round], in, sizeof stages[0], full);
    }
    wait(full, kFixed ? round : 0);  // fault
    out[round * 128 + threadIdx.x] = stages[round][threadIdx.x];
    __syncthreads();
  }
}

// A stage starts out free, which a wait for the odd phase says.
template <bool kFixed>
__global__ void producer_starts_in_wrong_phase(const int* in, int* out) {
  __shared__ uint64_t empty;
  init_and_sync(empty, 1);
  if (threadIdx.x == 0) wait(empty, kFixed ? 1 : 0);  // fault
  __syncthreads();
  if (threadIdx.x == 32) arrive(empty);
}

template <bool kFixed>
__global__ void arrivals_counted_in_threads(const int* in, int* out) {
  __shared__ uint64_t met;
  init_and_sync(met, kFixed ? 4 : 128);
  if (threadIdx.x % 32 == 0) arrive(met);
  wait(met, 0);  // fault
}

template <bool kFixed>
__global__ void __cluster_dims__(2) one_block_skips_cluster_barrier(const int* in, int* out) {
  __shared__ uint64_t told;
  init_and_sync(told, 1);
  sync_cluster();
  if (kFixed || blockIdx.x == 0) sync_cluster();  // fault
  if (blockIdx.x == 0 && threadIdx.x == 0)
    asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(
        shared_address(in_block(&told, 1))));
  if (blockIdx.x == 1) wait(told, 0);
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(too_many_bytes_expected), {1, 128}},
                   {KERNELS(too_few_bytes_expected), {1, 128}},
                   {KERNELS(parity_never_flips), {1, 128}},
                   {KERNELS(producer_starts_in_wrong_phase), {1, 128}},
                   {KERNELS(arrivals_counted_in_threads), {1, 128}},
                   {KERNELS(one_block_skips_cluster_barrier), {2, 128}}});
}
