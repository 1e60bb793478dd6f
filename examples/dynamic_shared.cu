// One gather, out[t] = values[order[t]], with its tiles sized at compile time and at launch.
#include "example.cuh"

constexpr int kMaxCount = 1024;

__global__ void gather_static(const double* values, const int* order, double* out) {
  __shared__ double value_tile[kMaxCount];  // room for the largest case, every time
  __shared__ int order_tile[kMaxCount];
  const int t = threadIdx.x;
  value_tile[t] = values[t];
  order_tile[t] = order[t];
  __syncthreads();
  out[t] = value_tile[order_tile[t]];
}

__global__ void gather_dynamic(const double* values, const int* order, double* out) {
  extern __shared__ double buffer[];  // its size is the launch's third argument
  double* value_tile = buffer;        // the widest type goes first, so that all are aligned
  int* order_tile = reinterpret_cast<int*>(value_tile + blockDim.x);
  const int t = threadIdx.x;
  value_tile[t] = values[t];
  order_tile[t] = order[t];
  __syncthreads();
  out[t] = value_tile[order_tile[t]];
}

int main() {
  constexpr int kCount = 31;
  Array<double> values(kCount, [](int i) { return i + 0.5; }), fixed(kCount), sized(kCount);
  Array<int> order(kCount, [](int i) { return kCount - 1 - i; });
  gather_static<<<1, kCount>>>(values, order, fixed);
  gather_dynamic<<<1, kCount, kCount * (sizeof(double) + sizeof(int))>>>(values, order, sized);
  const auto expected = [&](int i) { return values[order[i]]; };
  return verify("static", fixed, expected) && verify("dynamic", sized, expected) ? 0 : 1;
}
