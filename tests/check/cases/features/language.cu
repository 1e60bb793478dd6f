// Calls, local memory, module variables, structs with padding, and the maths library.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

#include "expect.cuh"

constexpr int kThreads = 48;

__host__ __device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

struct Shape {
  __host__ __device__ virtual int area(int side) const = 0;
};
struct Square : Shape {
  __host__ __device__ int area(int side) const override { return side * side; }
};
struct Triangle : Shape {
  __host__ __device__ int area(int side) const override { return side * side / 2; }
};

struct Record {
  char tag;
  double weight;
  short counts[5];
};

__host__ __device__ __noinline__ Record bump(Record record, int which) {
  ++record.counts[which];
  return record;
}

__host__ __device__ int mixture(int t, const Record& seed) {
  int sorted[7];
  for (int i = 0; i < 7; ++i) {
    int at = i;
    for (; at > 0 && sorted[at - 1] > (t * i) % 11; --at) sorted[at] = sorted[at - 1];
    sorted[at] = (t * i) % 11;
  }
  const Square square;
  const Triangle triangle;
  const Shape* shape = t % 3 == 0 ? static_cast<const Shape*>(&square) : &triangle;
  int sum = sorted[t % 7] + shape->area(t) + fibonacci(t % 9) + bump(seed, t % 5).counts[2] +
            seed.counts[t % 5];
  for (int i = 0; i < t; ++i) {
    if (i % 3 == 0) continue;
    if (sum % 17 == 0) break;
    switch (i % 6) {
      case 1:
        sum += 3;
        break;
      case 2:
        sum ^= 5;
        [[fallthrough]];
      case 4:
        sum *= 3;
        break;
      default:
        sum %= 1009;
    }
  }
  return sum;
}

__device__ int primes[4] = {2, 3, 5, 7};
__device__ int* third_prime = &primes[2];
__constant__ short scales[3];
__managed__ int offset = 1;

__global__ void compute(const __grid_constant__ Record seed, int* out) {
  const int t = threadIdx.x;
  out[t] = mixture(t, seed) + *third_prime * scales[t % 3] + offset;
}

struct alignas(16) Point {
  float x, y, z;
};
struct Pair {
  int key;
  double value;
};

// Nothing writes the padding, and copying it is no fault.
__global__ void reverse_structs(Record* records, Point* points, Pair* pairs) {
  __shared__ Record some_records[kThreads];
  __shared__ Point some_points[kThreads];
  __shared__ Pair some_pairs[kThreads];
  const int t = threadIdx.x;
  some_records[t].tag = t;
  some_records[t].weight = some_pairs[t].value = 0.5 * t;
  for (short& count : some_records[t].counts) count = t;
  some_points[t].x = some_points[t].y = some_points[t].z = some_pairs[t].key = t;
  __syncthreads();
  records[t] = some_records[kThreads - 1 - t];
  points[t] = some_points[kThreads - 1 - t];
  pairs[t] = some_pairs[kThreads - 1 - t];
}

__global__ void copy_records(const Record* in, Record* out) { out[threadIdx.x] = in[threadIdx.x]; }

__host__ __device__ double maths(int t) {
  const double x = 0.37 * t + 0.1;
  const float y = x;
  return sin(x * 1e6) + exp(-x) + log(x) + pow(x, 1.5) + atan2(x, 2.0) + cosf(y) + sqrtf(y) +
         erff(y) + fmodf(y, 0.7F) + tanhf(y);
}

__global__ void evaluate(double* out, float* halves) {
  const int t = threadIdx.x;
  out[t] = maths(t);
  const __half2 pair =
      __hfma2(__floats2half2_rn(t, -t), __float2half2_rn(0.5F), __float2half2_rn(1));
  halves[t] = __low2float(pair) * __high2float(pair) +
              __bfloat162float(__float2bfloat16(t) * __float2bfloat16(2));
}

int main() {
  const short given_scales[3] = {10, -20, 30};
  EXPECT(cudaMemcpyToSymbol(scales, given_scales, sizeof given_scales) == cudaSuccess);
  offset += 100;
  const Record seed{'a', 2.5, {1, 2, 3, 4, 5}};
  int* out = uninitialized<int>(kThreads);
  compute<<<1, kThreads>>>(seed, out);
  EXPECT(download(out, kThreads) == tabulate(kThreads, [&](int t) {
           return mixture(t, seed) + 5 * given_scales[t % 3] + 101;
         }));

  Record* records = uninitialized<Record>(2 * kThreads);
  Point* points = uninitialized<Point>(kThreads);
  Pair* pairs = uninitialized<Pair>(kThreads);
  reverse_structs<<<1, kThreads>>>(records, points, pairs);
  copy_records<<<1, kThreads>>>(records, records + kThreads);
  EXPECT(download(records + kThreads, 1)[0].counts[4] == kThreads - 1);
  EXPECT(download(points, 1)[0].z == kThreads - 1 && download(pairs, 2)[1].key == kThreads - 2);

  double* values = uninitialized<double>(kThreads);
  float* halves = uninitialized<float>(kThreads);
  evaluate<<<1, kThreads>>>(values, halves);
  for (int t = 0; t < kThreads; ++t)
    EXPECT(std::abs(download(values, kThreads)[t] - maths(t)) < 1e-4);
  EXPECT(download(halves, kThreads) ==
         tabulate(kThreads, [](int t) { return 1 - 0.25F * t * t + 2 * t; }));
}
