// See linked_main.cu.
__device__ int scale = 1;

__device__ int from_neighbour(int* tile, int value, bool waits) {
  tile[threadIdx.x] = value;
  if (waits) __syncthreads();
  return tile[threadIdx.x ^ 32];
}

static __device__ int offset = 7;
static __device__ __noinline__ int with_offset(int value) { return value + offset; }
static __global__ void add_offset(int* values) {
  values[threadIdx.x] = with_offset(values[threadIdx.x]);
}

void add_own_offset(int* values) { add_offset<<<1, 64>>>(values); }
