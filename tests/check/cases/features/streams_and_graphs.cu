// Host threads, streams and graphs. It is built with a default stream for each thread.
#include <thread>

#include "expect.cuh"

constexpr int kCount = 96, kBytes = kCount * sizeof(int);

__global__ void reverse_and_add(int* values, int addend) {
  __shared__ int tile[kCount];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[kCount - 1 - threadIdx.x] + addend;
}

std::vector<int> counting_from(int first) {
  return tabulate(kCount, [&](int i) { return first + i; });
}

void work_in_a_thread(int addend) {
  cudaStream_t stream;
  cudaEvent_t done;
  EXPECT(cudaStreamCreate(&stream) == cudaSuccess && cudaEventCreate(&done) == cudaSuccess);
  int* const values = upload(counting_from(0));
  for (int round = 0; round < 20; ++round)
    reverse_and_add<<<1, kCount, 0, stream>>>(values, addend);
  cudaEventRecord(done, stream);
  cudaStreamWaitEvent(cudaStreamPerThread, done);
  EXPECT(download(values, kCount) == counting_from(20 * addend));
  EXPECT(cudaGetLastError() == cudaSuccess);
}

// Nothing runs until the graph does, also in a stream that has joined the capture.
void capture() {
  cudaStream_t origin, side;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&origin, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  int *values = upload(counting_from(0)), *copy = upload(counting_from(0));
  cudaGraph_t graph;
  EXPECT(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal) == cudaSuccess);
  reverse_and_add<<<1, kCount, 0, origin>>>(values, 1);
  cudaEventRecord(event, origin);
  cudaStreamWaitEvent(side, event);
  reverse_and_add<<<1, kCount, 0, side>>>(values, 10);
  cudaEventRecord(event, side);
  cudaStreamWaitEvent(origin, event);
  cudaMemcpyAsync(copy, values, kBytes, cudaMemcpyDefault, origin);
  EXPECT(cudaStreamEndCapture(origin, &graph) == cudaSuccess);
  EXPECT(download(values, kCount) == counting_from(0));

  cudaGraphExec_t executable;
  EXPECT(cudaGraphInstantiate(&executable, graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  for (int run = 0; run < 3; ++run) EXPECT(cudaGraphLaunch(executable, origin) == cudaSuccess);
  cudaStreamSynchronize(origin);
  EXPECT(download(copy, kCount) == counting_from(33));
}

void build_by_hand() {
  int *values = uninitialized<int>(kCount), addend = 2;
  void* arguments[] = {&values, &addend};
  const cudaMemsetParams fill{values, 0, 40, sizeof(int), kCount, 1};
  const cudaKernelNodeParams kernel{(void*)reverse_and_add, 1, kCount, 0, arguments};
  cudaGraph_t graph;
  cudaGraphNode_t first, second;
  cudaGraphExec_t executable;
  cudaGraphCreate(&graph, 0);
  EXPECT(cudaGraphAddMemsetNode(&first, graph, nullptr, 0, &fill) == cudaSuccess);
  EXPECT(cudaGraphAddKernelNode(&second, graph, &first, 1, &kernel) == cudaSuccess);
  addend = 5;  // the node has its own copy
  EXPECT(cudaGraphInstantiate(&executable, graph) == cudaSuccess);
  cudaGraphLaunch(executable, nullptr);
  EXPECT(download(values, kCount) == std::vector<int>(kCount, 42));
  EXPECT(cudaGraphExecKernelNodeSetParams(executable, second, &kernel) == cudaSuccess);
  cudaGraphLaunch(executable, nullptr);
  EXPECT(download(values, kCount) == std::vector<int>(kCount, 45));
}

int main() {
  std::vector<std::thread> threads;
  for (int addend = 1; addend <= 4; ++addend) threads.emplace_back(work_in_a_thread, addend);
  for (std::thread& thread : threads) thread.join();
  capture();
  build_by_hand();
}
