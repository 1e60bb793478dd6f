// Misused and borderline calls of the runtime. runtime_codes.txt is an H100's output.
#include <functional>
#include <thread>

#include "show.cuh"

#define LAUNCHED(...) (__VA_ARGS__, cudaGetLastError())

constexpr auto kUp = cudaMemcpyHostToDevice, kDown = cudaMemcpyDeviceToHost,
               kWithin = cudaMemcpyDeviceToDevice;
constexpr auto kGlobal = cudaStreamCaptureModeGlobal;

__device__ int table[4];
__global__ void idle() {}
__global__ void __launch_bounds__(32, 1, 2) at_most_pairs() {}
__global__ void __cluster_dims__() needs_cluster() {}
__global__ void __cluster_dims__(2) in_pairs() {}
__global__ void __block_size__((32, 1, 1), (2, 1, 1)) sized_pairs(int* p) { atomicAdd(p, 1); }
__global__ void __block_size__((32, 1, 1)) sized(int* p) { atomicAdd(p, 1); }
template <int kCount>
__global__ void hold(const volatile float* in, float* out) {
  float held[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) held[i] = in[i];
  float sum = in[kCount];
#pragma unroll
  for (int i = kCount - 1; i >= 0; --i) sum = sum * held[i] + 1;
  out[threadIdx.x] = sum;
}
__global__ void use_stack(int* p) {
  volatile int local[1000];
  for (int i = 0; i < 1000; ++i) local[i] = i;
  *p = local[*p];
}

char host[1024], *device, *other, *pinned, *spare, *spare_pinned, *pooled;
cudaStream_t stream, side;
cudaEvent_t event, later;
cudaGraph_t graph;
cudaGraphExec_t executable;
cudaStreamCaptureStatus status;
int number;
size_t size;
float milliseconds;

void prepare() {
  cudaMalloc(&device, 256);
  cudaMalloc(&other, 256);
  cudaMallocHost(&pinned, 256);
  cudaMemset(device, 0, 256);
  cudaMemset(other, 0, 256);
  cudaMemcpy(pinned, device, 256, kDown);
  cudaStreamCreate(&stream);
  cudaStreamCreate(&side);
  cudaEventCreate(&event);
  cudaEventCreate(&later);
}

void copies() {
  prepare();
  CALL(cudaMemcpy(device, other, 4, kUp));
  CALL(cudaMemcpy(device, other, 4, kDown));
  CALL(cudaMemcpy(device, host, 4, kWithin));
  CALL(cudaMemcpy(host, device, 4, kWithin));
  CALL(cudaMemcpy(host, host + 8, 4, kDown));
  CALL(cudaMemcpy(host, device, 4, cudaMemcpyHostToHost));
  CALL(cudaMemcpy(device, host, 4, cudaMemcpyHostToHost));
  CALL(cudaMemcpy(pinned, device, 4, kUp));
  CALL(cudaMemcpy(device, pinned, 4, kDown));
  CALL(cudaMemcpy(device, pinned, 4, kWithin));
  CALL(cudaMemcpy(device, host, 4, cudaMemcpyKind(7)));
  CALL(cudaMemcpy(nullptr, nullptr, 0, kUp));
  CALL(cudaMemcpy(device, nullptr, 4, kUp));
  CALL(cudaMemcpy(nullptr, device, 4, kDown));
  CALL(cudaMemcpy(device + 1, host, 256, kUp));
  CALL(cudaMemcpy(host, device, 257, cudaMemcpyDefault));
  CALL(cudaMemcpyAsync(host, device, 257, kDown, stream));
  CALL(cudaMemcpy(device, pinned + 128, 256, kUp));
  CALL(cudaMemcpy2D(device, 64, host, 64, 64, 5, kUp));
  CALL(cudaMemcpy2D(device, 32, host, 64, 64, 1, kUp));
  CALL(cudaMemcpy2D(device, 0, host, 0, 64, 1, kUp));
  CALL(cudaMemcpy2D(device, 64, host, 64, 0, 5, kUp));
  CALL(cudaMemcpyToSymbol(table, host, 4, 0, kDown));
  CALL(cudaMemcpyToSymbol(table, host, 4, 16));
  CALL(cudaMemcpyFromSymbol(host, table, 4, 0, kUp));
  CALL(cudaMemcpyFromSymbol(host, table, 20));
  CALL(cudaMemcpyToSymbol("table", host, 4));
  HANDLED(cudaGetSymbolSize(&size, host));
  CALL(cudaMemcpy(table, host, 4, kUp));
  CALL(cudaMemset(nullptr, 0, 0));
  CALL(cudaMemset(nullptr, 0, 4));
  CALL(cudaMemset(pinned, 0, 4));
  CALL(cudaMemset(device, 0, 257));
  CALL(cudaMemset2D(device, 32, 0, 64, 2));
  CALL(cudaMemset2D(device, 64, 0, 64, 5));
  CALL(cudaFree(other));
  CALL(cudaMemcpy(other, host, 4, kUp));
  CALL(cudaMemset(other, 0, 4));
}

void allocations() {
  prepare();
  void* pointer = nullptr;
  cudaMemPool_t pool;
  CALL(cudaMalloc(nullptr, 4));
  CALL(cudaMalloc(&pointer, 0));
  HANDLED(cudaMalloc(&pointer, size_t{1} << 50));
  CALL(cudaHostAlloc(&pointer, 4, 64));
  CALL(cudaFree(nullptr));
  CALL(cudaFreeHost(nullptr));
  CALL(cudaFreeAsync(nullptr, stream));
  CALL(cudaFree(host));
  CALL(cudaFree(pinned));
  CALL(cudaFreeHost(host));
  CALL(cudaFreeHost(device));
  CALL(cudaFreeHost(pinned + 8));
  CALL(cudaFreeAsync(host, stream));
  CALL((cudaGetSymbolAddress(&pointer, table), cudaFree(pointer)));
  CALL((cudaMallocAsync(&pointer, 4, stream), cudaStreamSynchronize(stream), cudaFree(pointer)));
  CALL((cudaMallocAsync(&pointer, 4, stream), cudaFreeAsync(pointer, stream)));
  CALL(cudaFreeAsync(pointer, stream));
  CALL(cudaFreeAsync(other, stream));
  HANDLED(cudaHostGetDevicePointer(&pointer, host, 0));
  CALL(cudaHostRegister(host, 0, 0));
  CALL(cudaHostRegister(device, 4, 0));
  HANDLED(cudaHostRegister(pinned, 4, 0));
  CALL(cudaHostUnregister(host));
  CALL(cudaHostUnregister(pinned));
  CALL(cudaHostRegister(host + 256, 256, 0));
  HANDLED(cudaHostRegister(host + 256, 256, 0));
  HANDLED(cudaHostRegister(host, 512, 0));
  CALL(cudaFreeHost(host + 256));
  CALL(cudaHostUnregister(host + 264));
  CALL(cudaHostUnregister(host + 256));
  CALL(cudaFreeHost(pinned));
  CALL(cudaFreeHost(pinned));
  CALL((cudaDeviceGetDefaultMemPool(&pool, 0), cudaMemPoolDestroy(pool)));
  CALL(cudaMemPrefetchAsync(device, 4, {cudaMemLocationTypeDevice, 0}, 0, stream));
  CALL(cudaMemAdvise(device, 4, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
  CALL(cudaDeviceReset());
  CALL(cudaFree(device));
}

void CUDART_CB call_cuda(void* code) {
  *static_cast<cudaError_t*>(code) = (blame(__LINE__), cudaStreamQuery(side));
}

void streams() {
  prepare();
  cudaStream_t made;
  cudaEvent_t untimed;
  cudaError_t code{};
  CALL(cudaStreamCreateWithFlags(&made, 8));
  CALL(cudaStreamCreateWithPriority(&made, 0, 1000));
  CALL(cudaStreamCreate(nullptr));
  CALL(cudaStreamDestroy(nullptr));
  CALL(cudaStreamDestroy(cudaStreamPerThread));
  CALL(cudaEventCreateWithFlags(&untimed, 64));
  CALL(cudaEventCreateWithFlags(&untimed, cudaEventInterprocess));
  CALL(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  CALL(cudaEventRecord(nullptr));
  CALL(cudaEventDestroy(nullptr));
  CALL(cudaEventSynchronize(nullptr));
  CALL(cudaStreamWaitEvent(stream, nullptr));
  CALL(cudaStreamWaitEvent(stream, event));
  CALL(cudaStreamWaitEvent(stream, event, 8));
  CALL(cudaEventQuery(event));
  CALL(cudaEventSynchronize(event));
  CALL((cudaEventRecord(event), cudaEventRecord(untimed), cudaDeviceSynchronize()));
  CALL(cudaEventElapsedTime(&milliseconds, event, later));
  CALL(cudaEventElapsedTime(&milliseconds, event, untimed));
  CALL(cudaEventElapsedTime(nullptr, event, event));
  CALL(cudaLaunchHostFunc(stream, nullptr, nullptr));
  HANDLED((cudaLaunchHostFunc(stream, call_cuda, &code), cudaStreamSynchronize(stream), code));
  HANDLED(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 99));
  HANDLED(cudaDeviceGetAttribute(&number, cudaDeviceAttr(9999), 0));
  CALL(cudaSetDevice(-1));
  CALL(cudaSetDeviceFlags(0x1000));
  CALL(cudaDeviceSetLimit(cudaLimit(99), 0));
  CALL(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
}

template <class... Arguments>
cudaError_t in_clusters(unsigned blocks, unsigned grid, unsigned threads,
                        void (*kernel)(Arguments...), Arguments... arguments) {
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {blocks, 1, 1};
  const cudaLaunchConfig_t config{grid, threads, 0, nullptr, &cluster, 1};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

int take_count() {
  cudaMemcpy(&number, device, 4, kDown);
  cudaMemset(device, 0, 4);
  return number;
}

void launches() {
  prepare();
  int* const count = reinterpret_cast<int*>(device);
  cudaFuncAttributes attributes;
  HANDLED(in_clusters(2, 4, 32, at_most_pairs));
  HANDLED(in_clusters(4, 4, 32, at_most_pairs));
  HANDLED(LAUNCHED(at_most_pairs<<<4, 32>>>()));
  HANDLED(in_clusters(2, 4, 32, needs_cluster));
  HANDLED(in_clusters(1, 4, 32, needs_cluster));
  HANDLED(LAUNCHED(needs_cluster<<<4, 32>>>()));
  HANDLED(LAUNCHED(in_pairs<<<3, 32>>>()));
  HANDLED(in_clusters(4, 4, 32, in_pairs));
  HANDLED(in_clusters(16, 16, 32, idle));
  HANDLED(LAUNCHED(sized_pairs<<<3, 1>>>(count)));
  VALUE(take_count());
  HANDLED(LAUNCHED(sized_pairs<<<3, 32>>>(count)));
  VALUE(take_count());
  HANDLED(LAUNCHED(sized_pairs<<<3, 64>>>(count)));
  VALUE(take_count());
  HANDLED(in_clusters(2, 4, 1, sized_pairs, count));
  VALUE(take_count());
  HANDLED(LAUNCHED(sized<<<3, 1>>>(count)));
  VALUE(take_count());
  HANDLED(LAUNCHED(sized<<<3, 16>>>(count)));
  VALUE(take_count());
  VALUE((cudaFuncGetAttributes(&attributes, in_pairs), attributes.requiredClusterWidth));
  VALUE(attributes.clusterDimMustBeSet);
  VALUE((cudaFuncGetAttributes(&attributes, needs_cluster), attributes.clusterDimMustBeSet));
  VALUE((cudaFuncGetAttributes(&attributes, sized), attributes.maxThreadsPerBlock));
  VALUE((cudaFuncGetAttributes(&attributes, use_stack), attributes.localSizeBytes));
  HANDLED(LAUNCHED(use_stack<<<1, 1>>>(count)));
  VALUE((cudaDeviceGetLimit(&size, cudaLimitStackSize), size));
  float *in, *out;
  cudaMalloc(&in, 4096);
  cudaMalloc(&out, 4096);
  cudaMemset(in, 0, 4096);
  for (const auto kernel : {hold<40>, hold<66>, hold<96>, hold<150>}) {
    VALUE((cudaFuncGetAttributes(&attributes, kernel), attributes.numRegs));
    VALUE(attributes.maxThreadsPerBlock);
    VALUE((cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, kernel, 96, 0), number));
    HANDLED(LAUNCHED(kernel<<<1, attributes.maxThreadsPerBlock>>>(in, out)));
    HANDLED(LAUNCHED(kernel<<<1, attributes.maxThreadsPerBlock + 1>>>(in, out)));
  }
  CALL(cudaLaunchKernel(host, 1, 1, nullptr));
  CALL(cudaLaunchKernel(static_cast<const void*>(nullptr), 1, 1, nullptr, 0, nullptr));
  CALL(cudaLaunchKernel(use_stack, 1, 1, nullptr));
  HANDLED(cudaFuncGetAttributes(&attributes, host));
  HANDLED(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, idle, 0, 0));
}

// Makes the call during five kinds of capture, and prints what it and the capture's end return.
#define IN_CAPTURE(...) in_captures(#__VA_ARGS__, __LINE__, [] { return __VA_ARGS__; })

void in_captures(const char* text, int line, cudaError_t (*call)()) {
  const struct {
    cudaStreamCaptureMode mode;
    unsigned flags;
    bool from_other_thread;
  } kinds[] = {{kGlobal, cudaStreamDefault, false},
               {kGlobal, cudaStreamNonBlocking, false},
               {cudaStreamCaptureModeRelaxed, cudaStreamNonBlocking, false},
               {kGlobal, cudaStreamNonBlocking, true},
               {cudaStreamCaptureModeThreadLocal, cudaStreamNonBlocking, true}};
  std::printf("%s:", text);
  for (const auto& [mode, flags, from_other_thread] : kinds) {
    cudaMalloc(&spare, 4);
    cudaMallocHost(&spare_pinned, 4);
    cudaMallocAsync(&pooled, 4, side);
    cudaStreamCreateWithFlags(&stream, flags);
    cudaEventRecord(event, side);
    cudaDeviceSynchronize();
    cudaStreamBeginCapture(stream, mode);
    idle<<<1, 1, 0, stream>>>();
    cudaEventRecord(later, stream);
    cudaError_t code{};
    from_other_thread ? std::thread([&] { code = call(); }).join() : void(code = call());
    if (code != cudaSuccess) blame(line);
    std::printf(" %s", outcome(code).c_str());
    std::printf("%s", outcome(cudaStreamEndCapture(stream, &graph)) == "ok" ? "" : "!");
    cudaStreamDestroy(stream);
  }
  std::puts("");
}

// A macro, so that a finding has the line that uses it.
#define register_briefly() \
  (cudaHostRegister(host, 4, 0) ? cudaGetLastError() : cudaHostUnregister(host))

void during_capture() {
  prepare();
  cudaStreamBeginCapture(stream, kGlobal);
  idle<<<1, 1, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  std::puts(
      "global, and with a non-blocking stream: global, relaxed, another thread's global, "
      "another thread's local; ! marks a capture that is lost");
  IN_CAPTURE(cudaStreamSynchronize(stream));
  IN_CAPTURE(cudaStreamQuery(stream));
  IN_CAPTURE(cudaStreamSynchronize(side));
  IN_CAPTURE(cudaStreamQuery(side));
  IN_CAPTURE(cudaStreamSynchronize(nullptr));
  IN_CAPTURE(cudaDeviceSynchronize());
  IN_CAPTURE(cudaEventSynchronize(event));
  IN_CAPTURE(cudaEventQuery(event));
  IN_CAPTURE(cudaEventElapsedTime(&milliseconds, event, event));
  IN_CAPTURE(cudaEventSynchronize(later));
  IN_CAPTURE(cudaEventQuery(later));
  IN_CAPTURE(cudaEventElapsedTime(&milliseconds, event, later));
  IN_CAPTURE(cudaStreamWaitEvent(stream, event));
  IN_CAPTURE(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
  IN_CAPTURE(cudaStreamWaitEvent(nullptr, later));
  IN_CAPTURE(cudaEventRecord(event, nullptr));
  IN_CAPTURE(cudaMalloc(&spare, 4));
  IN_CAPTURE(cudaMallocHost(&spare, 4));
  IN_CAPTURE(cudaFree(spare));
  IN_CAPTURE(cudaFree(nullptr));
  IN_CAPTURE(cudaFreeHost(spare_pinned));
  IN_CAPTURE(cudaMallocAsync(&spare, 4, stream));
  IN_CAPTURE(cudaMallocAsync(&spare, 4, side));
  IN_CAPTURE(cudaFreeAsync(spare, stream));
  IN_CAPTURE(cudaMemcpy(device, host, 4, kUp));
  IN_CAPTURE(cudaMemcpy(device, other, 4, kWithin));
  IN_CAPTURE(cudaMemcpyToSymbol(table, host, 4));
  IN_CAPTURE(cudaMemset(device, 0, 4));
  IN_CAPTURE(cudaMemsetAsync(device, 0, 4));
  IN_CAPTURE(cudaMemcpyAsync(device, host, 4, kUp, stream));
  IN_CAPTURE(cudaMemcpyAsync(host, device, 4, kDown, side));
  IN_CAPTURE(cudaMemcpyAsync(host, device, 512, kDown, stream));
  IN_CAPTURE(LAUNCHED(idle<<<1, 1>>>()));
  IN_CAPTURE(LAUNCHED(idle<<<1, 1, 0, side>>>()));
  IN_CAPTURE(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  IN_CAPTURE(cudaStreamBeginCapture(stream, kGlobal));
  IN_CAPTURE(cudaGraphLaunch(executable, stream));
  IN_CAPTURE(cudaFreeAsync(pooled, stream));
  IN_CAPTURE(cudaFreeAsync(pooled, side));
  IN_CAPTURE(register_briefly());
  IN_CAPTURE(cudaGraphLaunch(executable, side));
  IN_CAPTURE(cudaMemGetInfo(&size, &size));
  IN_CAPTURE(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
}

cudaError_t begin_and_fork() {
  cudaStreamBeginCapture(stream, kGlobal);
  idle<<<1, 1, 0, stream>>>();
  cudaEventRecord(event, stream);
  return cudaStreamWaitEvent(side, event);
}

void capture_rules() {
  prepare();
  CALL(cudaStreamBeginCapture(nullptr, kGlobal));
  CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(9)));
  CALL(cudaStreamEndCapture(stream, &graph));
  CALL(cudaStreamBeginCapture(cudaStreamPerThread, kGlobal));
  HANDLED(cudaStreamIsCapturing(nullptr, &status));
  CALL(cudaStreamEndCapture(cudaStreamPerThread, &graph));

  CALL(begin_and_fork());
  CALL(cudaStreamEndCapture(stream, &graph));  // the fork has no work
  CALL(cudaEventSynchronize(event));
  CALL(cudaEventQuery(event));
  CALL(cudaStreamWaitEvent(side, event));

  CALL(begin_and_fork());
  idle<<<1, 1, 0, side>>>();
  CALL(cudaStreamEndCapture(stream, &graph));
  VALUE(graph == nullptr);
  VALUE((cudaStreamIsCapturing(side, &status), status));
  CALL(cudaGraphInstantiate(&executable, nullptr));
  CALL(cudaGraphLaunch(nullptr, stream));
  CALL(cudaGraphDestroy(nullptr));
  CALL(cudaGraphExecDestroy(nullptr));

  CALL(begin_and_fork());
  CALL(cudaStreamEndCapture(side, &graph));
  VALUE((cudaStreamIsCapturing(stream, &status), status));
  HANDLED(cudaStreamEndCapture(stream, &graph));

  CALL(cudaStreamBeginCapture(stream, kGlobal));
  CALL(cudaStreamSynchronize(stream));
  VALUE((cudaStreamIsCapturing(stream, &status), status));
  HANDLED(LAUNCHED(idle<<<1, 1, 0, stream>>>()));
  HANDLED(cudaMemsetAsync(device, 0, 4, stream));
  HANDLED(cudaEventRecord(event, stream));
  HANDLED(cudaStreamEndCapture(stream, &graph));
  CALL(LAUNCHED(idle<<<1, 1, 0, stream>>>()));

  CALL(cudaStreamBeginCapture(stream, kGlobal));
  HANDLED(LAUNCHED(idle<<<1, 2000, 0, stream>>>()));
  HANDLED(cudaStreamEndCapture(stream, &graph));

  CALL(cudaStreamBeginCapture(stream, kGlobal));
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  CALL((cudaThreadExchangeStreamCaptureMode(&mode), cudaMalloc(&spare, 4)));
  VALUE(mode);
  VALUE((cudaThreadExchangeStreamCaptureMode(&mode), mode));
  CALL(cudaStreamBeginCapture(side, kGlobal));
  CALL((cudaEventRecord(event, side), cudaStreamWaitEvent(stream, event)));
  HANDLED(cudaStreamEndCapture(side, &graph));
  HANDLED(cudaStreamEndCapture(stream, &graph));

  CALL(cudaStreamBeginCapture(stream, kGlobal));
  CALL(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  idle<<<1, 1, 0, stream>>>();
  CALL(cudaEventRecordWithFlags(later, stream, cudaEventRecordExternal));
  CALL(cudaStreamEndCapture(stream, &graph));
  CALL((cudaGraphInstantiate(&executable, graph), cudaGraphLaunch(executable, stream)));
  CALL(cudaEventSynchronize(later));
  CALL(cudaEventElapsedTime(&milliseconds, event, later));
  CALL(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));

  CALL(cudaStreamBeginCapture(stream, kGlobal));
  std::thread([] { CALL(cudaStreamEndCapture(stream, &graph)); }).join();
  VALUE((cudaStreamIsCapturing(stream, &status), status));
}

int main(int argc, char** argv) {
  return run_group(argc, argv,
                   {{"copies", copies},
                    {"allocations", allocations},
                    {"streams", streams},
                    {"launches", launches},
                    {"during_capture", during_capture},
                    {"capture_rules", capture_rules}});
}
