// Launches the kernels form0, form1, ... of a PTX module, on a GPU or under the checker.
// Usage: ptx_runner MODULE LAUNCHES OUTPUTS
// LAUNCHES holds 64-bit words: for each kernel, the numbers of blocks, of a block's threads, of
// input words and of output words, and then the inputs.
#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace {

void check(cudaError_t status, const std::string& what) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s: %s\n", what.c_str(), cudaGetErrorString(status));
  std::exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return std::fputs("usage: ptx_runner MODULE LAUNCHES OUTPUTS\n", stderr), 2;
  std::ostringstream module;
  module << std::ifstream(argv[1]).rdbuf();
  const std::string text = module.str();
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, text.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        argv[1]);

  std::ifstream launches(argv[2], std::ios::binary);
  std::ofstream results(argv[3], std::ios::binary);
  struct {
    uint64_t blocks, threads, inputs, outputs;
  } counts{};
  for (int index = 0; launches.read(reinterpret_cast<char*>(&counts), sizeof counts); ++index) {
    const std::string name = "form" + std::to_string(index);
    std::vector<char> given(8 * counts.inputs), taken(8 * counts.outputs);
    launches.read(given.data(), given.size());
    void *inputs = nullptr, *outputs = nullptr;
    void* arguments[] = {static_cast<void*>(&inputs), static_cast<void*>(&outputs)};
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryGetKernel(&kernel, library, name.c_str()), name);
    check(cudaMalloc(&inputs, given.size()), name);
    check(cudaMalloc(&outputs, taken.size()), name);
    check(cudaMemcpy(inputs, given.data(), given.size(), cudaMemcpyHostToDevice), name);
    check(cudaLaunchKernel(kernel, counts.blocks, counts.threads, arguments, 0, nullptr), name);
    check(cudaMemcpy(taken.data(), outputs, taken.size(), cudaMemcpyDeviceToHost), name);
    results.write(taken.data(), taken.size());
    check(cudaFree(inputs), name);
    check(cudaFree(outputs), name);
  }
}
