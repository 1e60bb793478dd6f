// Kernels with no `main`, declared in all the ways that --launch must find.
#include <cuda_fp16.h>

#include <cstdio>

#define N 48
#define KERNEL(name) __global__ void __launch_bounds__(N * 2) name

int register_with_a_missing_library();
const int registered = register_with_a_missing_library();
const char* const kNoKernel = R"(__attribute__((global)) void quoted() { })";

KERNEL(scale)(const float* __restrict__ input, float* output, int count, float factor = 2) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < count) output[i] = factor * input[i];
}

extern "C" __global__ void shape() {
  if (threadIdx.x + threadIdx.y + blockIdx.x + blockIdx.y + blockIdx.z == 0)
    printf("shape %d %d %d %d %d\n", gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y);
}

__device__ int total;
static __global__ void add(unsigned amount) { printf("total %d\n", total += amount); }

__global__ void which(int*, int value) { printf("which int %d\n", value); }
__global__ void which(double* reals, double value) { printf("which double %g\n", value); }

namespace math::detail {
template <class T, int kCount = 1>
__global__ void axpy(T a, const T* x, T* y) {
  y[threadIdx.x] = a * x[threadIdx.x + kCount - 1];
  if (threadIdx.x == 0) printf("axpy %d %g\n", int(sizeof(T)), double(a));
}
}  // namespace math::detail

struct Particle {
  float position[3];
  int cell;
};

__global__ void ranges(const half2* halves, const float4* quads, const Particle* particles,
                       const unsigned char* bytes, const float rows[][4], int2 pair) {
  float least = 9, most = -9;
  int most_cell = 0;
  for (int i = 0; i < 64; ++i) {
    for (float value : {float(halves[i].y), quads[i].w, particles[i].position[2], rows[i][3]})
      least = fminf(least, value), most = fmaxf(most, value);
    most_cell = max(most_cell, max(particles[i].cell, int(bytes[i])));
  }
  printf("ranges %g %g %d %d\n", least, most, most_cell, pair.y);
}

__global__ void files(const long long* indices, const half* halves, const float2* pairs) {
  printf("files %lld %g %g\n", indices[2], float(halves[1]), pairs[1].y);
}

__global__ void large_tile(int* last) {
  extern __shared__ int tile[];
  tile[25000] = 3;
  *last = tile[25000];
}

__global__ void accumulate(const float* terms, float* sums) { sums[threadIdx.x] += terms[0]; }
