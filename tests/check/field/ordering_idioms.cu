// Idioms at the edge of the rules. Without `fixed` each is the idiom, and with it its strict form.
#include "../cases/features/hopper.cuh"
#include "../twins/twins.cuh"

__device__ int lock, turn, found, arrivals, generation;
__device__ unsigned long long statuses[256];

__device__ volatile int& shaky(int& word) { return word; }

// The lock is given back by a volatile write, while others try it.
template <bool kFixed>
__global__ void volatile_unlock(const int* in, int* out) {
  for (bool done = false; !done;) {
    if (atomicCAS(&lock, 0, 1) != 0) continue;
    if (kFixed) __threadfence();
    *const_cast<int*>(in) += 1;
    __threadfence();
    shaky(lock) = 0;
    done = true;
  }
}

template <bool kFixed>
__global__ void taking_turns(const int* in, int* out) {
  while (shaky(turn) != gridDim.x - 1 - blockIdx.x) __nanosleep(20);
  *const_cast<int*>(in) += 1;
  __threadfence();
  shaky(turn) = kFixed ? gridDim.x - blockIdx.x : shaky(turn) + 1;
}

template <bool kFixed>
__global__ void early_exit_flag(const int* in, int* out) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kElements; i += 256) {
    if (shaky(found) != 0) return;
    if (in[i] % 8 == 5) kFixed ? void(atomicExch(&found, 1)) : void(shaky(found) = 1);
  }
}

template <bool kFixed>
__global__ void handmade_grid_barrier(const int* in, int* out) {
  for (int round = 0; round < 3; ++round) {
    out[(round * gridDim.x + blockIdx.x) * 32 + threadIdx.x] =
        round == 0 ? 1 : out[((round - 1) * gridDim.x + (blockIdx.x + 1) % gridDim.x) * 32];
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0 && atomicAdd(&arrivals, 1) == gridDim.x - 1) {
      shaky(arrivals) = 0;
      __threadfence();
      shaky(generation) = round + 1;
    }
    while (shaky(generation) <= round) continue;
    if (kFixed) __threadfence();
    __syncthreads();
  }
}

// A status is a total, with 1 above it for a block's own and 2 for all up to that block.
template <bool kFixed>
__global__ void volatile_look_back(const int* in, int* out) {
  volatile unsigned long long* status = statuses;
  const int block = blockIdx.x;
  unsigned before = 0;
  status[block] = 1ull << 32 | in[block];
  for (int other = block - 1; other >= 0; --other) {
    unsigned long long seen = status[other];
    while (seen >> 32 == 0) seen = status[other];
    before += static_cast<unsigned>(seen);
    if (seen >> 32 == 2) break;
  }
  status[block] = 2ull << 32 | (before + in[block]);
  if (before != block * (block - 1) / 2) __trap();
}

template <bool kFixed>
__global__ void halo_read_is_dropped(const int* in, int* out) {
  __shared__ float tile[64];
  const int t = threadIdx.x, count = in[40];
  if (t < count) tile[t] = in[t];
  if (kFixed) __syncthreads();
  const float value = *static_cast<volatile float*>(&tile[min(t, count - 1)]);
  out[t] = t < count ? __expf(value) * value : 0;
}

template <bool kFixed>
__global__ void bulk_load_of_fresh_data(const int* in, int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ uint64_t full;
  init_and_sync(full, 1);
  out[threadIdx.x] = in[threadIdx.x];
  if (kFixed) asm volatile("fence.proxy.async.global;" ::: "memory");
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) {
    arrive_expecting(full, sizeof tile);
    bulk_load(tile, out, sizeof tile, full);
  }
  wait(full, 0);
  out[32 + threadIdx.x] = tile[threadIdx.x];
}

template <bool kFixed>
__global__ void last_bulk_store_left_pending(const int* in, int* out) {
  __shared__ __align__(16) int tile[2][32];
  for (int half = 0; half < 2; ++half) {
    tile[half][threadIdx.x] = in[threadIdx.x];
    fence_proxy();
    __syncthreads();
    if (threadIdx.x == 0) bulk_store(out + 32 * half, tile[half], sizeof tile[half]);
  }
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kFixed ? 0 : 1) : "memory");
}

// The last barrier only keeps each block's memory alive.
template <bool kFixed>
__global__ void __cluster_dims__(2) relaxed_farewell(const int* in, int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = in[threadIdx.x];
  sync_cluster();
  out[blockIdx.x * 32 + threadIdx.x] = in_block(tile, 1 - blockIdx.x)[threadIdx.x];
  if (kFixed) return sync_cluster();
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(volatile_unlock), {24, 40}},
                   {KERNELS(taking_turns), {40, 1}},
                   {KERNELS(early_exit_flag), {4, 64}},
                   {KERNELS(handmade_grid_barrier), {40, 32}},
                   {KERNELS(volatile_look_back), {256, 1}},
                   {KERNELS(halo_read_is_dropped), {1, 64}},
                   {KERNELS(bulk_load_of_fresh_data), {1, 32}},
                   {KERNELS(last_bulk_store_left_pending), {1, 32}},
                   {KERNELS(relaxed_farewell), {2, 32}}});
}
