// Each file here is named after a kind of finding, and holds kernels that have that fault when
// kFixed is false and are correct when it is true. A line that the finding must name is marked
// `// fault`. `PROGRAM KERNEL [fixed]` runs one.
#pragma once

#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <numeric>
#include <vector>

// `in` holds 0, 1, 2, ...; nothing has been written to `out`.
constexpr int kElements = 4096;
using Kernel = void (*)(const int* in, int* out);

struct Shape {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  size_t results = 0;  // how many elements of `out` the host copies back
};

struct Twin {
  const char* name;
  Kernel faulty;
  Kernel fixed;
  Shape shape;
  Shape fixed_shape = shape;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument names a template
#define KERNELS(name) #name, name<false>, name<true>

inline int run_twin(int argc, char** argv, std::initializer_list<Twin> twins) {
  for (const Twin& twin : twins) {
    if (argc < 2 || std::strcmp(argv[1], twin.name) != 0) continue;
    std::vector<int> host(kElements);
    std::iota(host.begin(), host.end(), 0);
    int *in = nullptr, *out = nullptr;
    cudaMalloc(&in, kElements * sizeof(int));
    cudaMalloc(&out, kElements * sizeof(int));
    cudaMemcpy(in, host.data(), kElements * sizeof(int), cudaMemcpyHostToDevice);

    const bool fixed = argc > 2;
    const Shape& shape = fixed ? twin.fixed_shape : twin.shape;
    (fixed ? twin.fixed : twin.faulty)<<<shape.grid, shape.block, shape.shared_bytes>>>(in, out);
    cudaMemcpy(host.data(), out, shape.results * sizeof(int), cudaMemcpyDeviceToHost);
    return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
  }
  std::fprintf(stderr, "expected the name of a kernel, then `fixed` or nothing\n");
  return 2;
}
