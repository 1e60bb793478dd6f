// Does what its arguments say, in order, so that one build serves many of the driver's tests.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void fill(int* out) { out[threadIdx.x] = threadIdx.x; }

__global__ void scatter(int* out) { out[threadIdx.x * 32] = threadIdx.x; }

// Races, then counts to `steps`.
__global__ void race(int* out, long long steps) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = tile[63 - threadIdx.x];
  __syncthreads();
  for (long long i = 0; i != steps; ++i) atomicAdd(&tile[threadIdx.x], 1);
}

__global__ void count_for_ever(unsigned* out) {
  for (unsigned i = 0;; ++i) atomicExch(out, i);
}

__global__ void unsupported_instruction(int* out, cudaSurfaceObject_t surface) {
  asm("suld.b.1d.b32.trap {%0}, [%1, {%2}];" : "=r"(*out) : "l"(surface), "r"(0));
}

int main(int argc, char** argv) {
  int* out = nullptr;
  cudaMalloc(&out, 4096);
  cudaMemset(out, 0, 4096);
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    if (step == "fill") {
      fill<<<1, 32>>>(out);
    } else if (step == "scatter") {
      scatter<<<1, 32>>>(out);
    } else if (step == "race" || step == "endless-race") {
      race<<<1, 64>>>(out, step == "race" ? 0 : -1);
    } else if (step == "endless") {
      count_for_ever<<<1, 1>>>(reinterpret_cast<unsigned*>(out));
    } else if (step == "host-pointer") {
      fill<<<1, 32>>>(&argc);
    } else if (step == "unsupported-instruction") {
      unsupported_instruction<<<1, 1>>>(out, 0);
    } else if (step == "unsupported-call") {
      cudaIpcMemHandle_t handle;
      cudaIpcGetMemHandle(&handle, out);
    } else if (step == "crash") {
      std::raise(SIGSEGV);
    } else if (step == "fail") {
      return 7;
    } else if (step == "ignore-signals") {
      std::signal(SIGINT, SIG_IGN);
      std::signal(SIGTERM, SIG_IGN);
    } else if (step == "hang") {
      for (;;) pause();
    } else if (step == "detach") {  // prints the id of a child that would live for ever
      const pid_t child = fork();
      if (child == 0)
        for (setsid();;) pause();
      std::printf("%d\n", child);
    } else if (step == "reuse-descriptors") {
      closefrom(STDERR_FILENO + 1);
      for (int k = 0; k < 8; ++k) std::fopen("results.txt", "a");
    } else if (step == "cat") {
      for (int c = std::getchar(); c != EOF; c = std::getchar()) std::putchar(c);
    } else if (step == "pwd") {
      char folder[4096];
      std::puts(getcwd(folder, sizeof folder));
    } else if (step == "device") {
      cudaDeviceProp device;
      cudaGetDeviceProperties(&device, 0);
      std::printf("%d.%d\n", device.major, device.minor);
    } else {
      std::puts(argv[i]);
    }
    std::fflush(stdout);
    cudaDeviceSynchronize();
  }
}
