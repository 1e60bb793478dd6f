#include "twins.cuh"

template <bool kFixed>
__global__ void no_room_for_halo(const int* in, int* out) {
  __shared__ int tile[kFixed ? 65 : 64];
  const int t = threadIdx.x;
  if (t == 0) tile[0] = 0;
  tile[t + 1] = in[t];  // fault
  __syncthreads();
  out[t] = tile[t];
}

template <bool kFixed>
__global__ void index_before_start(const int* in, int* out) {
  __shared__ int first[32], second[32];
  const int t = threadIdx.x;
  first[t] = second[t] = in[t];
  __syncthreads();
  out[t] = first[31 - t] + second[kFixed ? max(t - 1, 0) : t - 1];  // fault
}

template <bool kFixed>
__global__ void dynamic_size_forgotten(const int* in, int* out) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = in[threadIdx.x];  // fault
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x];
}

template <bool kFixed>
__global__ void guard_off_by_one(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (kFixed ? i < kElements : i <= kElements) out[i] = i;  // fault
}

template <bool kFixed>
__global__ void wild_pointer(const int* in, int* out) {
  int* target = kFixed ? out : reinterpret_cast<int*>(size_t{4096} * in[5]);
  target[threadIdx.x] = 1;  // fault
}

template <bool kFixed>
__global__ void local_index_before_start(const int* in, int* out) {
  int first[8], second[8];
  for (int i = 0; i < 8; ++i) first[i] = second[i] = in[i + threadIdx.x];
  const int at = in[threadIdx.x % 8];
  out[threadIdx.x] = first[at] + second[kFixed ? max(at - 1, 0) : at - 1];  // fault
}

template <bool kFixed>
__global__ void shorter_of_two_local_arrays(const int* in, int* out) {
  int few[4], many[12];
  for (int i = 0; i < 4; ++i) few[i] = in[i];
  for (int i = 0; i < 12; ++i) many[i] = in[i + 4];
  const bool is_odd = threadIdx.x % 2 != 0;
  const int* const chosen = is_odd ? few : many;
  out[threadIdx.x] = chosen[in[kFixed && is_odd ? 3 : 5]];  // fault
}

__device__ __noinline__ void count_up(int* list, int length) {
  for (int i = 0; i < length; ++i) list[i] = i;
}

template <bool kFixed>
__global__ void callee_overruns_local_array(const int* in, int* out) {
  int first[4], second[4];
  count_up(second, in[4]);
  count_up(first, in[kFixed ? 4 : 5]);
  out[threadIdx.x] = first[threadIdx.x % 4] + second[threadIdx.x % 4];
}

// Indices are folded into the members' offsets, and the loop counts down from one past the end.
template <bool kFixed>
__global__ void last_member_of_local_struct(const int* in, int* out) {
  struct {
    int length, unused, keys[7], values[7];
  } table;
  int spare[4];
  table.length = in[7];
  for (int i = table.length; i > 0; --i) table.keys[i - 1] = table.values[i - 1] = in[i];
  for (int i = 0; i < 4; ++i) spare[i] = in[i];
  const int last = table.length - kFixed;
  out[threadIdx.x] = table.keys[in[9] - 9] + table.values[last] + spare[in[3]];  // fault
}

int main(int argc, char** argv) {
  return run_twin(argc, argv,
                  {{KERNELS(no_room_for_halo), {1, 64}},
                   {KERNELS(index_before_start), {1, 32}},
                   {KERNELS(dynamic_size_forgotten), {1, 32}, {1, 32, 32 * sizeof(int)}},
                   {KERNELS(guard_off_by_one), {kElements / 256 + 1, 256}},
                   {KERNELS(wild_pointer), {1, 32}},
                   {KERNELS(local_index_before_start), {1, 32}},
                   {KERNELS(shorter_of_two_local_arrays), {1, 32}},
                   {KERNELS(callee_overruns_local_array), {1, 32}},
                   {KERNELS(last_member_of_local_struct), {1, 32}}});
}
