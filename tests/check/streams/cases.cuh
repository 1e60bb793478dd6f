// What the programs of test_races.py share. `PROGRAM NAME` runs a case with its fault, and
// `PROGRAM NAME fixed` without. The lines that the findings must name end in `// fault`.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

inline std::map<std::string, void (*)(bool)>& cases() {
  static std::map<std::string, void (*)(bool)> all;
  return all;
}

#define CASE(name)                                         \
  void name(bool fixed);                                   \
  const bool name##_is_listed = (cases()[#name] = (name)); \
  void name(bool fixed)
// The same, but the fault is only a warning.
#define WARNING CASE
// It has no fault.
#define CLEAN CASE

#define EXPECT(condition) \
  ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(1)))

constexpr int kCount = 64, kBytes = kCount * sizeof(int), kPageInts = 1024;

__global__ void fill(int* values, int value = 1) { values[threadIdx.x] = value; }
__global__ void copy(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }

inline int* on_device(int count = kCount) {
  int* values;
  cudaMalloc(&values, count * sizeof(int));
  cudaMemset(values, 0, count * sizeof(int));
  cudaDeviceSynchronize();
  return values;
}

inline int* pinned(int count = kCount) {
  int* values;
  cudaMallocHost(&values, count * sizeof(int));
  return values;
}

inline int* managed(int count = kCount) {
  int* values;
  cudaMallocManaged(&values, count * sizeof(int));
  return values;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

inline cudaEvent_t recorded_in(cudaStream_t stream) {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventRecord(event, stream);
  return event;
}

inline volatile int seen;

int main(int count, char** arguments) {
  cases().at(arguments[1])(count > 2);
  return cudaDeviceSynchronize();
}
