// The host-side chores that the examples share, so that each can show just its kernels.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

inline void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

// Waits for the kernels launched so far, and stops the program if one of them failed.
inline void wait_for_gpu() {
  require(cudaGetLastError());
  require(cudaDeviceSynchronize());
}

// An array in global memory that the host can use too. It converts to a pointer.
template <class T>
class Array {
 public:
  explicit Array(int size) : size_(size) { require(cudaMallocManaged(&data_, size * sizeof(T))); }
  template <class Function>
  Array(int size, Function element) : Array(size) {
    for (int i = 0; i < size; ++i) data_[i] = element(i);
  }
  ~Array() { cudaFree(data_); }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  operator T*() const { return data_; }
  int size() const { return size_; }

 private:
  T* data_ = nullptr;
  int size_;
};

// Waits for the GPU, prints the start of `result`, and tells whether all of it is as expected.
template <class T, class Function>
bool verify(const char* name, const Array<T>& result, Function expected) {
  constexpr int kShown = 8;
  wait_for_gpu();
  int wrong = 0;
  for (int i = 0; i < result.size(); ++i) wrong += result[i] != expected(i);
  std::printf("%s:", name);
  for (int i = 0; i < result.size() && i < kShown; ++i) std::printf(" %g", 1.0 * result[i]);
  std::printf("%s (%s)\n", result.size() > kShown ? " ..." : "", wrong == 0 ? "right" : "wrong");
  return wrong == 0;
}

// An example with a fault runs its cure instead when it is given the argument `cured`.
inline bool wants_cure(int argc, char** argv) {
  if (argc == 1) return false;
  if (argc == 2 && std::strcmp(argv[1], "cured") == 0) return true;
  std::fprintf(stderr, "expected no argument, or `cured`\n");
  std::exit(2);
}
