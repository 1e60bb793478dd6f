// `misused_calls CASE [fixed]` makes one mistake in its use of CUDA, or avoids it.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <string>

__global__ void fill(int* p) { p[threadIdx.x] = 7; }
__device__ int counter;
bool fixed;
int *data, host[64];
cudaStream_t stream;

struct Buffer {
  Buffer() { cudaMalloc(&pointer, 256); }
  ~Buffer() { cudaFree(pointer); }
  int* pointer;
};

void copied_owner() {
  Buffer first;
  if (!fixed) Buffer second = first;  // NOLINT(performance-unnecessary-copy-initialization)
}

void wrong_free() {
  int* pinned;
  cudaMallocHost(&pinned, 256);
  fixed ? cudaFreeHost(pinned) : cudaFree(pinned);
}

void address_of_symbol() {
  fixed ? cudaMemcpyToSymbol(counter, host, 4) : cudaMemcpyToSymbol(&counter, host, 4);
}

void copy_after_free() {
  if (!fixed) cudaFree(data);
  cudaMemcpy(host, data, 256, cudaMemcpyDeviceToHost);
}

void overlapping_copy() { cudaMemcpy(data, data + (fixed ? 32 : 1), 128, cudaMemcpyDeviceToDevice); }

void destroyed_event() {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventRecord(event, stream);
  if (!fixed) cudaEventDestroy(event);
  cudaStreamWaitEvent(nullptr, event);
}

void stream_after_reset() {
  cudaDeviceReset();
  if (fixed) cudaStreamCreate(&stream);
  cudaStreamSynchronize(stream);
}

template <class Work>
cudaGraphExec_t captured(Work work) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  work();
  if (cudaStreamEndCapture(stream, &graph) != cudaSuccess) std::exit(1);
  cudaGraphInstantiate(&executable, graph);
  return executable;
}

void destroyed_graph() {
  const cudaGraphExec_t executable = captured([] { fill<<<1, 64, 0, stream>>>(data); });
  if (!fixed) cudaGraphExecDestroy(executable);
  cudaGraphLaunch(executable, stream);
}

void allocation_in_capture() {
  captured([] {
    int* scratch = nullptr;
    fixed ? cudaMallocAsync(&scratch, 256, stream) : cudaMalloc(&scratch, 256);
    cudaFreeAsync(scratch, stream);
  });
}

void graph_outlives_buffer() {
  const cudaGraphExec_t executable = captured([] { cudaMemsetAsync(data, 0, 256, stream); });
  if (!fixed) cudaFree(data);
  cudaGraphLaunch(executable, stream);
}

void call_in_host_function() {
  cudaLaunchHostFunc(stream, [](void*) { if (!fixed) cudaFree(data); }, nullptr);
}

void forked_worker() {
  if (fork() != 0) return void(wait(nullptr));
  if (!fixed) cudaMemset(data, 0, 256);
  std::exit(0);
}

void repeated() {
  for (int i = 0; i < 1000; ++i) cudaMemset(data, 0, fixed ? 256 : 1024);
}

void leaked_pinned() {
  int* pinned;
  for (int i = 0; i < 3; ++i) {
    cudaMallocHost(&pinned, 100);
    if (fixed) cudaFreeHost(pinned);
  }
  cudaFree(data);
}

// A static's destructor runs after NVIDIA's runtime has unloaded, and so after any reset.
struct LastOwner {
  ~LastOwner() { cudaFree(pointer); }
  int* pointer = nullptr;
} last_owner;

void freed_at_exit() { last_owner.pointer = data; }

void handled_failures() {
  int value;
  void* huge;
  cudaMalloc(&huge, size_t{1} << 50);
  cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 1);
  cudaFuncSetAttribute(fill, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20);
  for (int i = 0; i < 2; ++i) cudaHostRegister(host, sizeof host, 0);
  cudaHostUnregister(host);
  cudaGraph_t empty;
  cudaGraphExecUpdateResultInfo info;
  cudaGraphCreate(&empty, 0);
  cudaGraphExecUpdate(captured([] { fill<<<1, 64, 0, stream>>>(data); }), empty, &info);
  last_owner.pointer = data;
  cudaDeviceReset();
}

#define CASE(name) {#name, name}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases = {
      CASE(copied_owner), CASE(wrong_free), CASE(address_of_symbol), CASE(copy_after_free),
      CASE(overlapping_copy), CASE(destroyed_event), CASE(stream_after_reset), CASE(destroyed_graph),
      CASE(allocation_in_capture), CASE(graph_outlives_buffer), CASE(call_in_host_function),
      CASE(forked_worker), CASE(repeated), CASE(leaked_pinned), CASE(freed_at_exit),
      CASE(handled_failures)};
  fixed = argc > 2;
  cudaMalloc(&data, 256);
  cudaStreamCreate(&stream);
  fill<<<1, 64>>>(data);
  cudaDeviceSynchronize();
  cases.at(argv[1])();
  cudaDeviceSynchronize();
}
