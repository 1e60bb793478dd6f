// What the self-checking programs share. They return 0 on a GPU too.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#define EXPECT(condition) expect((condition), #condition, __LINE__)

inline void expect(bool holds, const char* text, int line) {
  if (holds) return;
  std::printf("line %d: expected %s\n", line, text);
  std::exit(1);
}

template <class T>
T* uninitialized(size_t count) {
  T* device = nullptr;
  EXPECT(cudaMalloc(&device, count * sizeof(T)) == cudaSuccess);
  return device;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* device = uninitialized<T>(values.size());
  EXPECT(cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyDefault) ==
         cudaSuccess);
  return device;
}

template <class T>
std::vector<T> download(const T* device, size_t count) {
  std::vector<T> values(count);
  EXPECT(cudaMemcpy(values.data(), device, count * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
  return values;
}

template <class F>
auto tabulate(int count, F f) {
  std::vector<decltype(f(0))> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i) values.push_back(f(i));
  return values;
}
