#include "../../cases/features/hopper.cuh"
#include "../twins.cuh"

template <bool kFixed>
__global__ void bulk_copy_overruns_stage(const int* in, int* out) {
  __shared__ __align__(16) int stage[128];
  __shared__ uint64_t full;
  init_and_sync(full, 1);
  constexpr int kBytes = kFixed ? sizeof stage : sizeof stage + 16;
  if (threadIdx.x == 0) {
    arrive_expecting(full, kBytes);
    bulk_load(stage, in, kBytes, full);  // fault
  }
  wait(full, 0);
}

template <bool kFixed>
__global__ void bulk_copy_overruns_allocation(const int* in, int* out) {
  __shared__ __align__(16) int stage[128];
  __shared__ uint64_t full;
  init_and_sync(full, 1);
  if (threadIdx.x == 0) {
    arrive_expecting(full, sizeof stage);
    bulk_load(stage, in + kElements - (kFixed ? 128 : 124), sizeof stage, full);  // fault
  }
  wait(full, 0);
}

template <bool kFixed>
__global__ void __cluster_dims__(2) rank_outside_cluster(const int* in, int* out) {
  __shared__ int tile[128];
  sync_cluster();
  in_block(tile, kFixed ? 1 - blockIdx.x : 1 + blockIdx.x)[threadIdx.x] = 1;  // fault
  sync_cluster();
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(bulk_copy_overruns_stage), {1, 128}},
                   {KERNELS(bulk_copy_overruns_allocation), {1, 128}},
                   {KERNELS(rank_outside_cluster), {2, 128}}});
}
