// Races between streams, with the host and across early launches, and their harmless neighbours.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>
#include <vector>

#include "cases.cuh"
#ifdef WITH_CUBLAS
#include <cublas_v2.h>
#endif

// Streams and events

CASE(halves_that_overlap) {
  int* values = on_device(2 * kCount);
  fill<<<1, kCount, 0, new_stream()>>>(values);                       // fault
  fill<<<1, kCount, 0, new_stream()>>>(values + kCount - 1 + fixed);  // fault
}

__global__ void fill_every_third(char* bytes) { bytes[3 * threadIdx.x] = 1; }

CASE(interleaved_bytes) {
  char* bytes = reinterpret_cast<char*>(on_device());
  fill_every_third<<<1, kCount, 0, new_stream()>>>(bytes);  // fault
  fill_every_third<<<1, kCount, 0, new_stream()>>>(bytes + 1);
  fill_every_third<<<1, kCount, 0, new_stream()>>>(bytes + 3 - fixed);  // fault
}

CASE(columns_of_a_matrix) {
  int* matrix = on_device(kCount * 4);
  cudaMemset2DAsync(matrix, 16, 0, 8, kCount, new_stream());              // fault
  cudaMemset2DAsync(matrix + 1 + fixed, 16, 0, 8, kCount, new_stream());  // fault
}

CASE(wait_before_the_event_is_recorded) {
  int *values = on_device(), *out = on_device();
  const cudaStream_t producer = new_stream(), consumer = new_stream();
  const cudaEvent_t filled = recorded_in(producer);
  fill<<<1, kCount, 0, producer>>>(values);  // fault
  if (!fixed) cudaStreamWaitEvent(consumer, filled);
  cudaEventRecord(filled, producer);
  if (fixed) cudaStreamWaitEvent(consumer, filled);
  copy<<<1, kCount, 0, consumer>>>(values, out);  // fault
}

CASE(buffer_refilled_while_it_is_read) {
  int *values = on_device(), *out = on_device();
  const cudaStream_t producer = new_stream(), consumer = new_stream();
  for (int round = 0; round < 2; ++round) {
    fill<<<1, kCount, 0, producer>>>(values);  // fault
    cudaStreamWaitEvent(consumer, recorded_in(producer));
    copy<<<1, kCount, 0, consumer>>>(values, out);  // fault
    if (fixed) cudaStreamWaitEvent(producer, recorded_in(consumer));
  }
}

CASE(first_of_many_launches) {
  int* values = on_device(101);
  const cudaStream_t busy = new_stream();
  for (int i = 0; i < 1000; ++i)
    fill<<<1, 1, 0, busy>>>(values + (i == 0 ? 1 : 2 + i % 99));  // fault
  fill<<<1, 2 - fixed, 0, new_stream()>>>(values);                // fault
}

CASE(plain_memset_does_not_block) {
  int* values = on_device();
  const cudaStream_t stream = new_stream(fixed ? cudaStreamDefault : cudaStreamNonBlocking);
  cudaMemset(values, 0, kBytes);           // fault
  fill<<<1, kCount, 0, stream>>>(values);  // fault
}

CASE(copy_within_the_device_does_not_block) {
  int *values = on_device(), *other = on_device();
  const cudaStream_t stream = new_stream();
  cudaMemcpy(values, other, kBytes, cudaMemcpyDeviceToDevice);  // fault
  if (fixed) cudaStreamSynchronize(nullptr);
  fill<<<1, kCount, 0, stream>>>(other);  // fault
}

WARNING(pageable_upload_returns_early) {
  int *values = on_device(), *out = on_device(), pageable[kCount] = {};
  cudaMemcpy(values, fixed ? pinned() : pageable, kBytes, cudaMemcpyHostToDevice);  // fault
  copy<<<1, kCount, 0, new_stream()>>>(values, out);                                // fault
}

__constant__ int factor;
__global__ void scale(int* values) { values[threadIdx.x] *= factor; }

CASE(constant_changed_under_a_kernel) {
  int *first = on_device(), two = 2;
  const cudaStream_t stream = new_stream();
  scale<<<1, kCount, 0, stream>>>(first);  // fault
  const cudaStream_t copier = fixed ? stream : nullptr;
  cudaMemcpyToSymbolAsync(factor, &two, 4, 0, cudaMemcpyDefault, copier);  // fault
}

CASE(threads_share_a_buffer) {
  int* values = on_device(2 * kCount);
  std::atomic<bool> has_launched[2] = {};
  const auto work = [&](int index) {
    fill<<<1, kCount, 0, cudaStreamPerThread>>>(values + index * kCount * fixed);  // fault
    for (has_launched[index] = true; !has_launched[1 - index];) std::this_thread::yield();
    cudaStreamSynchronize(cudaStreamPerThread);
  };
  std::thread other(work, 1);
  work(0);
  other.join();
}

__global__ void count_atomically(int* counter) { atomicAdd(counter, 1); }
__global__ void count_volatile(volatile int* counter) { *counter = *counter + 1; }
__global__ void raise_flag(volatile int* flag) { *flag = 1; }

CASE(volatile_counter) {
  int* counter = on_device();
  for (int i = 0; i < 2; ++i) {
    if (fixed) count_atomically<<<1, 1, 0, new_stream()>>>(counter);
    if (!fixed) count_volatile<<<1, 1, 0, new_stream()>>>(counter);  // fault
  }
}

WARNING(flag_raised_twice) {
  int* flags = on_device();
  for (int i = 0; i < 2; ++i) raise_flag<<<1, 1, 0, new_stream()>>>(flags + i * fixed);  // fault
}

__global__ void publish(int* value, volatile int* flag, bool fences) {
  *value = 7;
  if (fences) __threadfence_system();
  *flag = 1;
}
__global__ void await_flag(volatile int* flag) {
  while (*flag == 0) continue;
  __threadfence();
}

CASE(handover_through_a_flag) {
  int *value = on_device(), *flag = on_device(), *out = on_device();
  const cudaStream_t consumer = new_stream();
  publish<<<1, 1, 0, new_stream()>>>(value, flag, fixed);  // fault
  await_flag<<<1, 1, 0, consumer>>>(flag);
  copy<<<1, 1, 0, consumer>>>(value, out);  // fault
}

#ifdef WITH_CUBLAS
CASE(product_on_the_wrong_stream) {
  float *in = reinterpret_cast<float*>(on_device()), *out = reinterpret_cast<float*>(on_device());
  const float one = 1, zero = 0;
  const cudaStream_t stream = new_stream();
  cublasHandle_t handle;
  cublasCreate(&handle);
  if (fixed) cublasSetStream(handle, stream);
  cudaMemsetAsync(in, 0, kBytes, stream);  // fault
  const cublasOperation_t as_is = CUBLAS_OP_N;
  cublasSgemm(handle, as_is, as_is, 8, 8, 8, &one, in, 8, in, 8, &zero, out, 8);  // fault
}
#endif

// Stream-ordered memory

CASE(used_before_it_is_allocated) {
  int* values;
  const cudaStream_t owner = new_stream(), user = new_stream();
  cudaMallocAsync(&values, kBytes, owner);  // fault
  if (fixed) cudaStreamWaitEvent(user, recorded_in(owner));
  fill<<<1, kCount, 0, user>>>(values);  // fault
}

CASE(plain_free_of_stream_ordered_memory) {
  int* values;
  const cudaStream_t stream = new_stream();
  fixed ? cudaMalloc(&values, kBytes) : cudaMallocAsync(&values, kBytes, stream);
  fill<<<1, kCount, 0, stream>>>(values);  // fault
  cudaFree(values);                        // fault
}

// Graphs

void launch_graph(cudaGraph_t graph, cudaStream_t stream) {
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph);
  for (int round = 0; round < 2; ++round) cudaGraphLaunch(executable, stream);
}

CASE(graph_frees_before_its_branches_join) {
  const cudaStream_t stream = new_stream(), side = new_stream();
  int* scratch;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&scratch, kBytes, stream);
  cudaStreamWaitEvent(side, recorded_in(stream));
  fill<<<1, kCount, 0, side>>>(scratch);  // fault
  if (fixed) cudaStreamWaitEvent(stream, recorded_in(side));
  cudaFreeAsync(scratch, stream);  // fault
  cudaStreamWaitEvent(stream, recorded_in(side));
  cudaGraph_t graph;
  cudaStreamEndCapture(stream, &graph);
  launch_graph(graph, stream);
}

CLEAN(memory_of_a_graph_freed_after_each_launch) {
  const cudaStream_t stream = new_stream();
  int *result, *out = managed();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&result, kBytes, stream);
  fill<<<1, kCount, 0, stream>>>(result, 7);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int round = 0; round < 3; ++round) {
    cudaGraphLaunch(executable, stream);
    copy<<<1, kCount, 0, stream>>>(result, out);
    cudaStreamSynchronize(stream);
    EXPECT(out[0] == 7);
    EXPECT((round == 1 ? cudaFree(result) : cudaFreeAsync(result, stream)) == cudaSuccess);
  }
  cudaDeviceReset();
}

CASE(graph_without_an_edge) {
  int *values = on_device(), *out = on_device();
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  cudaGraphNode_t clear, move;
  const cudaMemsetParams ones{values, 0, 1, 4, kCount, 1};
  cudaGraphAddMemcpyNode1D(&move, graph, {}, 0, out, values, kBytes, cudaMemcpyDefault);  // fault
  cudaGraphAddMemsetNode(&clear, graph, nullptr, 0, &ones);                               // fault
  if (fixed) cudaGraphAddDependencies(graph, &clear, &move, nullptr, 1);
  launch_graph(graph, nullptr);
}

CASE(capture_forks_too_soon) {
  int *values = on_device(), *out = on_device();
  const cudaStream_t origin = new_stream(), side = new_stream();
  cudaStreamBeginCapture(origin, cudaStreamCaptureModeRelaxed);
  if (!fixed) cudaStreamWaitEvent(side, recorded_in(origin));
  fill<<<1, kCount, 0, origin>>>(values);  // fault
  if (fixed) cudaStreamWaitEvent(side, recorded_in(origin));
  copy<<<1, kCount, 0, side>>>(values, out);  // fault
  cudaStreamWaitEvent(origin, recorded_in(side));
  cudaGraph_t graph;
  cudaStreamEndCapture(origin, &graph);
  launch_graph(graph, origin);
}

// The host

__managed__ int managed_total;
__global__ void count_managed() { atomicAdd(&managed_total, 1); }

CASE(managed_variable_read_too_soon) {
  count_managed<<<1, kCount>>>();  // fault
  if (fixed) cudaDeviceSynchronize();
  EXPECT(managed_total == kCount);  // fault
}

CASE(wait_for_the_wrong_stream) {
  int *values = on_device(), *result = pinned();
  const cudaStream_t right = new_stream(), wrong = new_stream();
  cudaMemcpyAsync(result, values, kBytes, cudaMemcpyDeviceToHost, right);  // fault
  cudaStreamSynchronize(fixed ? right : wrong);
  seen = result[kCount - 1];  // fault
}

CASE(answer_of_a_query_ignored) {
  int* values = managed();
  for (int round = 0; round < 20; ++round) {
    fill<<<1, kCount>>>(values);  // fault
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady && fixed) continue;
    seen = values[0];  // fault
  }
}

CASE(timing_taken_for_a_wait) {
  int* values = managed();
  for (int round = 0; round < 20; ++round) {
    const cudaEvent_t start = recorded_in(nullptr);
    fill<<<1, kCount>>>(values);  // fault
    const cudaEvent_t stop = recorded_in(nullptr);
    if (fixed) cudaEventSynchronize(stop);
    float milliseconds;
    const cudaError_t answer = cudaEventElapsedTime(&milliseconds, start, stop);
    EXPECT(answer == cudaSuccess || !fixed);
    seen = values[0];  // fault
  }
}

CASE(input_changed_while_it_is_read) {
  int *in = managed(), *out = on_device();
  copy<<<1, kCount / 2>>>(in, out);  // fault
  for (int i = 0; i < kCount; ++i) seen = in[i];
  for (int i = kCount / 2 - 1 + fixed; i < kCount; ++i) in[i] = 1;  // fault
}

CASE(wide_write_reaches_into_pending_bytes) {
  int *values = pinned(), *out = on_device();
  cudaMemcpyAsync(out, values + 1 + fixed, 4, cudaMemcpyHostToDevice);  // fault
  *reinterpret_cast<volatile long*>(values) = -1;                       // fault
}

CASE(registered_memory_read_too_soon) {
  std::vector<int> result(4 * kPageInts);
  int* values = on_device(result.size());
  cudaHostRegister(result.data(), result.size() * 4, 0);
  cudaMemcpyAsync(result.data(), values, result.size() * 4, cudaMemcpyDeviceToHost);  // fault
  if (fixed) cudaStreamSynchronize(nullptr);
  seen = result[2 * kPageInts];  // fault
  cudaHostUnregister(result.data());
}

CASE(small_registered_buffer_refilled) {
  int staging[kCount] = {}, *values = on_device();
  cudaHostRegister(staging, kBytes, 0);
  cudaMemcpyAsync(values, staging, kBytes, cudaMemcpyHostToDevice);  // fault
  if (fixed) cudaStreamSynchronize(nullptr);
  staging[3] = 1;
  cudaHostUnregister(staging);  // fault
}

CASE(file_read_into_a_pending_buffer) {
  int *staging = pinned(2 * kCount), *values = on_device();
  cudaMemcpyAsync(values, staging, kBytes, cudaMemcpyHostToDevice);  // fault
  const int zeros = open("/dev/zero", O_RDONLY);
  EXPECT(read(zeros, staging + kCount - 1 + fixed, kBytes) == kBytes);  // fault
}

CLEAN(files_use_the_rest_of_a_pending_page) {
  int* values = managed(8 * kPageInts);
  fill<<<1, kCount>>>(values);
  FILE* file = std::tmpfile();
  EXPECT(std::fwrite(values + kCount, 4, 7 * kPageInts, file) == 7 * kPageInts);
  EXPECT(std::fseek(file, 0, SEEK_SET) == 0);
  EXPECT(std::fread(values + kCount, 4, 7 * kPageInts, file) == 7 * kPageInts);
}

CASE(result_behind_a_flag) {
  int* shared = pinned();
  publish<<<1, 1>>>(shared, shared + 1, fixed);  // fault
  while (static_cast<volatile int*>(shared)[1] == 0) continue;
  EXPECT(shared[0] == 7);  // fault
}

CASE(pinned_memory_used_after_its_end) {
  int* values = pinned();
  if (!fixed) cudaFreeHost(values);  // fault
  values[1] = 1;                     // fault
}

CLEAN(own_fault_handler_still_runs) {
  std::signal(SIGSEGV, [](int) { _exit(0); });
  int* values = managed();
  fill<<<1, 1>>>(values);
  values[1] = 1;
  *static_cast<volatile int*>(nullptr) = 1;
  EXPECT(false);
}

CLEAN(fault_handler_hands_its_signal_back) {
  static struct sigaction earlier;
  int* values = managed();
  fill<<<1, 1>>>(values);
  cudaDeviceSynchronize();
  struct sigaction own{};
  own.sa_handler = [](int number) { sigaction(number, &earlier, nullptr), raise(number); };
  sigaction(SIGSEGV, &own, &earlier);
  fill<<<1, 1>>>(values);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    *static_cast<volatile int*>(nullptr) = 1;
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

// Host functions

CASE(host_function_not_waited_for) {
  static std::atomic<bool> is_done;
  int* values = managed();
  fill<<<1, kCount>>>(values);  // fault
  cudaLaunchHostFunc(nullptr, [](void* data) { is_done = *static_cast<int*>(data) == 1; }, values);
  while (fixed && !is_done) std::this_thread::yield();
  seen = values[0];  // fault
}

CLEAN(work_waits_behind_a_host_function) {
  static std::atomic<bool> is_open;
  int *staging = pinned(), *values = on_device(), *other = on_device(), pageable = 5, result[2];
  const cudaStream_t gated = new_stream();
  const cudaHostFn_t gate = [](void* data) {
    while (!is_open) std::this_thread::yield();
    *static_cast<int*>(data) = 4;
  };
  cudaLaunchHostFunc(gated, gate, staging);
  cudaMemcpyAsync(values, staging, 4, cudaMemcpyHostToDevice, gated);
  cudaMemcpyAsync(values + 1, &pageable, 4, cudaMemcpyHostToDevice, gated);
  pageable = 0;
  fill<<<1, kCount>>>(other);
  cudaStreamSynchronize(nullptr);
  for (int i = 0; i < 3; ++i) EXPECT(cudaStreamQuery(gated) == cudaErrorNotReady);
  is_open = true;
  cudaMemcpyAsync(result, values, 8, cudaMemcpyDeviceToHost, gated);
  cudaStreamSynchronize(gated);
  EXPECT(result[0] == 4 && result[1] == 5);
}

// Programmatic dependent launches

template <class... Parameters, class... Arguments>
void launch_early(cudaStream_t stream, void (*kernel)(Parameters...), Arguments... arguments) {
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, kCount, 0, stream, &early, 1};
  cudaLaunchKernelEx(&config, kernel, arguments...);
}

__global__ void trigger_then_copy(const int* in, int* out) {
  cudaTriggerProgrammaticLaunchCompletion();
  out[threadIdx.x] = in[threadIdx.x];
}

CASE(early_launch_overwrites_an_input) {
  int *in = on_device(), *out = on_device();
  fixed ? copy<<<1, kCount>>>(in, out) : trigger_then_copy<<<1, kCount>>>(in, out);  // fault
  launch_early(nullptr, fill, in, 1);
}

__global__ void one_warp_waits(const int* in, int* out, bool tells_the_others) {
  if (threadIdx.x < 32) cudaGridDependencySynchronize();
  if (tells_the_others) __syncthreads();
  out[threadIdx.x] = in[threadIdx.x];
}

CASE(only_one_warp_waits) {
  int *in = on_device(), *middle = on_device(), *out = on_device();
  trigger_then_copy<<<1, kCount>>>(in, middle);  // fault
  launch_early(nullptr, one_warp_waits, middle, out, fixed);
}

__global__ void wait_then_load(const int* in, int* out, bool is_read_only) {
  cudaGridDependencySynchronize();
  if (is_read_only) out[threadIdx.x] = __ldg(in + threadIdx.x);
  if (!is_read_only) out[threadIdx.x] = __ldcg(in + threadIdx.x);
}

CASE(read_only_load_after_the_wait) {
  int *in = on_device(), *middle = on_device(), *out = on_device();
  trigger_then_copy<<<1, kCount>>>(in, middle);  // fault
  launch_early(nullptr, wait_then_load, middle, out, !fixed);
}

__global__ void trigger_and_wait(bool waits_first) {
  if (waits_first) cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
}

CASE(three_launches_overlap_in_a_graph) {
  int *in = on_device(), *middle = on_device(), *out = on_device();
  const cudaStream_t stream = new_stream();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  trigger_then_copy<<<1, kCount, 0, stream>>>(in, middle);  // fault
  launch_early(stream, trigger_and_wait, fixed);
  launch_early(stream, copy, middle, out);
  cudaGraph_t graph;
  cudaStreamEndCapture(stream, &graph);
  launch_graph(graph, stream);
}
