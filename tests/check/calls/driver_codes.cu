// Calls of the driver, right and wrong. driver_codes.txt is an H100's output.
#include <cuda.h>
#include <dlfcn.h>

#include <cstring>
#include <thread>

#include "show.cuh"

constexpr char kPtx[] = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .u32 counter[3] = {5, 6, 7};
.visible .func helper() { ret; }
.visible .entry store(.param .u32 value, .param .u64 to) {
  .reg .u32 v; .reg .u64 p;
  ld.param.u32 v, [value]; ld.param.u64 p, [to]; st.global.u32 [p], v; ret;
})";
constexpr char kCaller[] = R"(
.version 8.0
.target sm_80
.address_size 64
.extern .func (.param .u32 r) answer();
.visible .entry store(.param .u32 value, .param .u64 to) {
  .reg .u32 v; .reg .u64 p; .param .u32 r;
  call (r), answer, (); ld.param.u32 v, [r]; ld.param.u64 p, [to]; st.global.u32 [p], v; ret;
})";
constexpr char kCallee[] = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .func (.param .u32 r) answer() { st.param.u32 [r], 42; ret; })";

CUcontext start() {
  CUcontext context;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  return context;
}

CUfunction load_store(const void* code = kPtx) {
  CUmodule module;
  CUfunction function;
  cuModuleLoadData(&module, code);
  cuModuleGetFunction(&function, module, "store");
  return function;
}

CUresult launch(CUfunction function, unsigned value, CUdeviceptr to, CUstream stream = nullptr) {
  void* arguments[] = {&value, &to};
  const CUresult code = cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
  if (code != CUDA_SUCCESS) blame(__LINE__ - 1);
  return code;
}

unsigned word_at(CUdeviceptr address) {
  unsigned word = 0;
  cuCtxSynchronize();
  cuMemcpyDtoH(&word, address, sizeof word);
  return word;
}

CUcontext current() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

int primary_is_active() {
  unsigned flags;
  int is_active = -1;
  cuDevicePrimaryCtxGetState(0, &flags, &is_active);
  return is_active;
}

void before_a_context() {
  int number;
  CUcontext context;
  CUdeviceptr pointer;
  CUstream stream;
  CUevent event;
  CUmodule module;
  CUlibrary library;
  CUkernel kernel;
  CUfunction function;
  CUmemoryPool pool;
  size_t free, total;
  const char* text;
  CALL(cuDriverGetVersion(&number));
  HANDLED(cuDeviceGetCount(&number));
  HANDLED(cuCtxGetCurrent(&context));
  CALL(cuGetErrorName(CUDA_ERROR_INVALID_CONTEXT, &text));
  std::puts(text);
  CALL(cuGetErrorString(CUDA_ERROR_INVALID_CONTEXT, &text));
  std::puts(text);
  HANDLED(cuGetErrorName(CUresult(12), &text));
  CALL(cuInit(1));
  CALL(cuInit(0));
  VALUE(primary_is_active());
  VALUE(current() == nullptr);
  HANDLED(cuCtxGetDevice(&number));
  HANDLED(cuCtxPopCurrent(&context));
  HANDLED(cuDeviceGetAttribute(&number, CUdevice_attribute(9999), 0));
  HANDLED(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99));
  CALL(cuMemAlloc(&pointer, 4));
  CALL(cuMemGetInfo(&free, &total));
  CALL(cuStreamCreate(&stream, 0));
  CALL(cuStreamSynchronize(nullptr));
  CALL(cuEventCreate(&event, 0));
  CALL(cuCtxSynchronize());
  CALL(cuModuleLoadData(&module, kPtx));
  CALL(cuLibraryLoadData(&library, kPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  CALL(cuLibraryGetKernel(&kernel, library, "store"));
  CALL(cuKernelGetFunction(&function, kernel));
  CALL(cuDeviceGetMemPool(&pool, 0));
  CALL(cuDevicePrimaryCtxRelease(0));
  VALUE(current() == nullptr);
  CALL(cudaFree(nullptr));
  VALUE(current() == nullptr);
  VALUE(primary_is_active());
}

void contexts() {
  const CUcontext primary = start();
  CUcontext own, other;
  CUdeviceptr kept, lost;
  CUstream stream;
  unsigned flags;
  CALL(cuMemAlloc(&kept, 4));
  CALL(cuCtxCreate(&own, nullptr, 1U << 20, 0));
  CALL(cuCtxCreate(&own, nullptr, CU_CTX_SCHED_YIELD, 0));
  VALUE(current() == own);
  VALUE((cuCtxGetFlags(&flags), flags & CU_CTX_SCHED_MASK));
  CALL(cuMemAlloc(&lost, 4));
  CALL(cuStreamCreate(&stream, 0));
  VALUE((cuCtxPopCurrent(&other), other == own));
  VALUE(current() == primary);
  VALUE((cuStreamGetCtx(stream, &other), other == own));
  VALUE((cuPointerGetAttribute(&other, CU_POINTER_ATTRIBUTE_CONTEXT, lost), other == own));
  CALL(cuCtxPushCurrent(nullptr));
  CALL(cuCtxPushCurrent(own));
  CALL(cuCtxDestroy(nullptr));
  CALL(cuCtxDestroy(own));
  VALUE(current() == primary);
  CALL(cuMemsetD32(lost, 1, 1));
  CALL(cuMemsetD32(kept, 1, 1));
  CALL(cuCtxDestroy(primary));
  CALL(cuDevicePrimaryCtxRelease(0));
  VALUE(primary_is_active());
  VALUE(current() == primary);
  CALL(cuMemAlloc(&lost, 4));
  VALUE((cuDevicePrimaryCtxRetain(&other, 0), other == primary));
  CALL(cuMemsetD32(kept, 1, 1));
  CALL(cuMemAlloc(&kept, 4));
  CALL(cuDevicePrimaryCtxReset(0));
  VALUE(primary_is_active());
  CALL(cuMemAlloc(&kept, 4));
}

void other_thread() {
  start();
  CUdeviceptr pointer, spare;
  CUstream stream;
  CUevent event;
  void* pinned;
  unsigned word = 0;
  const CUfunction function = load_store();
  cuMemAlloc(&pointer, 4);
  cuMemAlloc(&spare, 4);
  cuMemAllocHost(&pinned, 4);
  cuStreamCreate(&stream, 0);
  cuEventCreate(&event, 0);
  std::thread([&] {
    VALUE(current() == nullptr);
    CALL(cuMemcpyHtoD(pointer, &word, 4));
    CALL(cuMemcpyHtoDAsync(pointer, &word, 4, stream));
    HANDLED(launch(function, 1, pointer));
    CALL(launch(function, 1, pointer, stream));
    CALL(cuEventRecord(event, stream));
    CALL(cuEventSynchronize(event));
    CALL(cuStreamSynchronize(stream));
    CALL(cuMemFree(spare));
    CALL(cuMemFreeHost(pinned));
    CALL(cuEventDestroy(event));
    CALL(cuStreamDestroy(stream));
  }).join();
}

void driver_memory() {
  start();
  CUdeviceptr device, managed, base, same;
  size_t pitch, bytes;
  unsigned number, host[8] = {1, 2, 3, 4, 5, 6, 7, 8}, back[8] = {};
  void* pinned;
  CALL(cuMemAllocPitch(&device, &pitch, 16, 2, 3));
  CALL(cuMemAllocPitch(&device, &pitch, 16, 2, 4));
  VALUE(pitch);
  CALL(cuMemAllocManaged(&managed, 0, CU_MEM_ATTACH_GLOBAL));
  CALL(cuMemAllocManaged(&managed, 64, 0));
  CALL(cuMemAllocManaged(&managed, 64, CU_MEM_ATTACH_GLOBAL));
  CALL(cuMemHostAlloc(&pinned, 64, 64));
  CALL(cuMemHostAlloc(&pinned, 64, CU_MEMHOSTALLOC_PORTABLE));
  VALUE((cuMemHostGetFlags(&number, pinned), number));
  VALUE((cuMemHostGetDevicePointer(&same, pinned, 0), same == CUdeviceptr(pinned)));
  CALL(cuMemsetD32(device + 2, 0, 1));
  CALL(cuMemsetD16(device, 0x1234, 2));
  VALUE(word_at(device));
  CALL(cuMemsetD2D32(device, pitch, 99, 2, 2));
  VALUE(word_at(device + pitch + 4));
  CALL(cuMemsetD2D32(device, 4, 99, 2, 2));
  CALL(cuMemsetD32(device, 0, pitch));
  CUDA_MEMCPY2D up = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                      .srcHost = host,
                      .srcPitch = 16,
                      .dstXInBytes = 4,
                      .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                      .dstDevice = device,
                      .dstPitch = pitch,
                      .WidthInBytes = 12,
                      .Height = 2};
  CALL(cuMemcpy2D(&up));
  VALUE(word_at(device + pitch + 12));
  CALL((up.srcPitch = 8, cuMemcpy2D(&up)));
  const CUDA_MEMCPY3D down = {.srcZ = 1,
                              .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                              .srcDevice = device,
                              .srcPitch = pitch,
                              .srcHeight = 1,
                              .dstMemoryType = CU_MEMORYTYPE_HOST,
                              .dstHost = back,
                              .dstPitch = 16,
                              .dstHeight = 1,
                              .WidthInBytes = 16,
                              .Height = 1,
                              .Depth = 1};
  CALL(cuMemcpy3D(&down));
  VALUE(back[0] * 100 + back[1]);
  CALL(cuMemcpyDtoD(managed, device, 16));
  VALUE(word_at(managed + 8));
  CALL(cuMemcpyDtoD(managed, CUdeviceptr(host), 16));
  CALL(cudaMemcpyPeerAsync((void*)managed, 0, (char*)device + pitch, 0, 16));
  VALUE(word_at(managed + 8));
  CALL(cudaMemcpyPeerAsync((void*)managed, 0, (void*)device, 99, 16));
  VALUE((cuMemGetAddressRange(&base, &bytes, device + 9), base == device ? bytes : 0));
  HANDLED(cuMemGetAddressRange(&base, &bytes, CUdeviceptr(host)));
  for (const CUdeviceptr pointer : {device, managed, CUdeviceptr(pinned), CUdeviceptr(host)}) {
    unsigned type = 9, is_managed = 9;
    int ordinal = 9;
    CUdeviceptr on_host = 9, on_device = 9;
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_HOST_POINTER,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
    void* answers[] = {&type, &is_managed, &ordinal, &on_host, &on_device};
    CALL(cuPointerGetAttributes(5, asked, answers, pointer));
    std::printf("%u %u %d %d %d\n", type, is_managed, ordinal, on_host == pointer,
                on_device == pointer);
    HANDLED(cuPointerGetAttribute(&same, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, pointer));
    HANDLED(cuPointerGetAttribute(&same, CU_POINTER_ATTRIBUTE_HOST_POINTER, pointer));
  }
  CALL(cuMemFree(0));
  CALL(cuMemFree(CUdeviceptr(pinned)));
  CALL(cuMemFreeHost((void*)device));
  CALL(cuMemHostUnregister(host));
  CALL(cuMemAllocAsync(&same, 0, nullptr));
  VALUE(cudaGetLastError());
}

void virtual_memory() {
  start();
  const CUfunction store = load_store();
  const CUmemLocation gpu = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = gpu};
  const CUmemAccessDesc both = {gpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t page;
  CUdeviceptr range;
  CUmemGenericAllocationHandle one, two, again;
  unsigned long long flags;
  CALL(cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  VALUE(page);
  CALL(cuMemAddressReserve(&range, 0, 0, 0, 0));
  CALL(cuMemAddressReserve(&range, 4096, 0, 0, 0));
  CALL(cuMemAddressReserve(&range, page, 3, 0, 0));
  CALL(cuMemAddressReserve(&range, size_t{32} << 30, 0, 0, 0));
  CALL(cuMemCreate(&one, 4096, &kind, 0));
  HANDLED(cuMemCreate(&one, size_t{1} << 40, &kind, 0));
  CALL(cuMemCreate(&one, page, &kind, 0));
  CALL(cuMemCreate(&two, 2 * page, &kind, 0));
  CALL(cuMemSetAccess(range, page, &both, 1));
  CALL(cuMemMap(range + 4096, page, 0, one, 0));
  CALL(cuMemMap(range, 2 * page, 0, one, 0));
  CALL(cuMemMap(range, page, 0, two, 0));
  CALL(cuMemMap(range, page, page, two, 0));
  CALL(cuMemMap(range + (size_t{32} << 30), page, 0, one, 0));
  CALL(cuMemMap(range, page, 0, one, 0));
  CALL(cuMemMap(range, 2 * page, 0, two, 0));
  VALUE((cuMemGetAccess(&flags, &gpu, range), flags));
  CALL(cuMemsetD32(range, 1, 1));
  CALL(cuMemMap(range + page, 2 * page, 0, two, 0));
  CALL(cuMemSetAccess(range, 2 * page, &both, 1));
  CALL(cuMemSetAccess(range, 4 * page, &both, 1));
  CALL(cuMemSetAccess(range, 3 * page, &both, 1));
  VALUE((cuMemGetAccess(&flags, &gpu, range), flags));
  CALL(cuMemsetD32(range + page - 4, 7, 2));
  CALL(cuMemsetD32(range + 3 * page - 4, 7, 2));
  CALL(launch(store, 8, range + 2 * page));
  VALUE(word_at(range + 2 * page));
  VALUE((cuMemRetainAllocationHandle(&again, (void*)(range + page)), again == two));
  CALL(cuMemRelease(again));
  CALL(cuMemRelease(two));
  VALUE(word_at(range + page));
  CALL(cuMemFree(range));
  CALL(cuMemUnmap(range + page, page));
  CALL(cuMemUnmap(range, page));
  CALL(cuMemUnmap(range, page));
  CALL(cuMemsetD32(range, 1, 1));
  CALL(cuMemMap(range + 8 * page, page, 0, one, 0));
  CALL(cuMemSetAccess(range + 8 * page, page, &both, 1));
  VALUE(word_at(range + 9 * page - 4));
  CALL(cuMemAddressFree(range, size_t{32} << 30));
  CALL(cuMemUnmap(range + page, 2 * page));
  CALL(cuMemUnmap(range + 8 * page, page));
  CALL(cuMemRelease(one));
  CALL(cuMemAddressFree(range, page));
  CALL(cuMemAddressFree(range, size_t{32} << 30));
  CALL(cuMemAddressFree(range, size_t{32} << 30));
}

void modules() {
  start();
  CUmodule module, owner;
  CUfunction function, again;
  CUdeviceptr counter;
  size_t offset, bytes;
  unsigned count;
  int value;
  const char* name;
  HANDLED(cuModuleLoad(&module, "/no/such/file.ptx"));
  CALL(cuModuleLoadData(&module, nullptr));
  CALL(cuModuleLoadData(&module, kPtx));
  HANDLED(cuModuleGetFunction(&function, module, "helper"));
  CALL(cuModuleGetFunction(&function, nullptr, "store"));
  CALL(cuModuleGetFunction(&function, module, "store"));
  VALUE((cuModuleGetFunction(&again, module, "store"), again == function));
  VALUE((cuModuleGetFunctionCount(&count, module), count));
  VALUE((cuFuncGetModule(&owner, function), owner == module));
  // NOLINTNEXTLINE(bugprone-suspicious-string-compare)
  VALUE((cuFuncGetName(&name, function), std::strcmp(name, "store")));
  HANDLED(cuModuleGetGlobal(&counter, &bytes, module, "absent"));
  VALUE((cuModuleGetGlobal(&counter, &bytes, module, "counter"), bytes));
  VALUE(word_at(counter + 4));
  VALUE((cuFuncGetParamInfo(function, 1, &offset, &bytes), offset * 100 + bytes));
  HANDLED(cuFuncGetParamInfo(function, 2, &offset, &bytes));
  HANDLED(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS, 32));
  HANDLED(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20));
  CALL(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 16));
  for (const int attribute : {0, 1, 3, 5, 6, 8, 9, 10, 14})
    VALUE((cuFuncGetAttribute(&value, CUfunction_attribute(attribute), again), value));
  VALUE((cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, function, 64, 1 << 16), value));

  struct {
    unsigned value;
    CUdeviceptr to;
  } packed = {11, counter};
  bytes = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  void* arguments[] = {&packed.value, &packed.to};
  CALL(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  VALUE(word_at(counter));
  CALL(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));
  CALL(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  HANDLED(cuLaunchKernel(function, 0, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  CALL(cuLaunchKernelEx(nullptr, function, arguments, nullptr));

  CUlinkState linker;
  void* linked;
  CALL(cuLinkCreate(0, nullptr, nullptr, &linker));
  for (const char* unit : {kCaller, kCallee})
    // NOLINTNEXTLINE(modernize-use-nullptr): the recording has this text
    CALL(cuLinkAddData(linker, CU_JIT_INPUT_PTX, (void*)unit, std::strlen(unit) + 1, "", 0, 0, 0));
  CALL(cuLinkComplete(linker, &linked, &bytes));
  CALL(launch(load_store(linked), 0, counter));
  VALUE(word_at(counter));
  CALL(cuLinkDestroy(linker));
  CALL(cuModuleUnload(module));
}

void driver_graphs() {
  const CUcontext context = start();
  const CUfunction store = load_store();
  CUdeviceptr words;
  CUstream stream;
  CUevent untimed;
  CUgraph graph;
  CUgraphExec executable;
  CUgraphNode fill_node, kernel_node;
  CUstreamCaptureStatus status;
  float time;
  unsigned value = 3;
  cuMemAlloc(&words, 8);
  CALL(cuStreamCreate(&stream, 8));
  CALL(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CALL(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
  CALL(cuEventRecord(untimed, stream));
  CALL(cuEventSynchronize(untimed));
  CALL(cuEventElapsedTime(&time, untimed, untimed));
  CALL(cuStreamBeginCapture(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  VALUE((cuStreamIsCapturing(stream, &status), status));
  CALL(launch(store, 2, words, stream));
  CALL(cuStreamEndCapture(stream, &graph));
  CALL(cuGraphInstantiate(&executable, graph, 0));
  CALL(cuGraphLaunch(executable, stream));
  VALUE(word_at(words));

  void* arguments[] = {&value, &words};
  const CUDA_MEMSET_NODE_PARAMS fill = {words, 0, 9, 4, 2, 1};
  const CUDA_KERNEL_NODE_PARAMS kernel = {store, 1, 1, 1, 1, 1, 1, 0, arguments};
  CALL(cuGraphCreate(&graph, 0));
  CALL(cuGraphAddMemsetNode(&fill_node, graph, nullptr, 0, &fill, context));
  CALL(cuGraphAddKernelNode(&kernel_node, graph, &fill_node, 1, &kernel));
  CALL(cuGraphInstantiate(&executable, graph, 0));
  CALL((value = 4, cuGraphExecKernelNodeSetParams(executable, kernel_node, &kernel)));
  CALL(cuGraphLaunch(executable, stream));
  VALUE(word_at(words) * 10 + word_at(words + 4));
  CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CALL(cuStreamSynchronize(stream));
  HANDLED(cuStreamEndCapture(stream, &graph));
}

// Prints which of the symbols of `name` is found.
void look_up(const char* name, int version, cuuint64_t flags = 0) {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = nullptr;
  CUdriverProcAddressQueryResult status;
  const CUresult result = cuGetProcAddress(name, &function, version, flags, &status);
  std::string found = function == nullptr ? "nothing" : "another";
  for (const char* suffix : {"_v4", "_v3", "_v2", "", "_v2_ptds", "_ptsz"})
    if (function != nullptr && function == dlsym(driver, (name + std::string(suffix)).c_str()))
      found = name + std::string(suffix);
  std::printf("%s %d %d: %d %d %s\n", name, version, int(flags), result, status, found.c_str());
}

void entry_points() {
  constexpr cuuint64_t kPerThread = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  for (const int version : {3020, 11040, 13000}) look_up("cuCtxCreate", version);
  for (const int version : {12000, 13000}) look_up("cuCtxGetDevice", version);
  look_up("cuGetProcAddress", 11030);
  look_up("cuGetProcAddress", 12000);
  look_up("cuMemcpyHtoD", 13000);
  look_up("cuMemcpyHtoD", 13000, kPerThread);
  look_up("cuLaunchKernel", 13000, kPerThread);
  look_up("cuMemAlloc", 13000, kPerThread);
  look_up("cuArrayDestroy", 13000);
  look_up("cuLaunchKernelEx", 11000);
  look_up("cuMemAlloc_v2", 13000);
  look_up("cuNoSuchFunction", 13000);

  using Older = CUresult(const char*, void**, int, cuuint64_t);
  auto* const older = (Older*)dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress");
  void* function;
  cudaDriverEntryPointQueryResult status;
  int count = 0;
  HANDLED(older("cuNoSuchFunction", &function, 11030, 0));
  CALL(older("cuInit", &function, 11030, 0));
  CALL(((decltype(&cuInit))function)(0));
  CALL(cudaGetDriverEntryPointByVersion("cuDeviceGetCount", &function, 12000, 0, &status));
  VALUE((((decltype(&cuDeviceGetCount))function)(&count), count > 0));
  HANDLED(cudaGetDriverEntryPointByVersion("cuNoSuchFunction", &function, 12000, 0, &status));
  VALUE(status);
}

int main(int argc, char** argv) {
  return run_group(argc, argv,
                   {{"before_a_context", before_a_context},
                    {"contexts", contexts},
                    {"driver_graphs", driver_graphs},
                    {"driver_memory", driver_memory},
                    {"entry_points", entry_points},
                    {"modules", modules},
                    {"other_thread", other_thread},
                    {"virtual_memory", virtual_memory}});
}
