// Runs the commands on standard input, one to a line, for test_random.py.
#include <iostream>
#include <map>
#include <string>

constexpr int kBufferBytes = 3 * 4096;

__global__ void write_bytes(char* bytes, int count, int step) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) bytes[i * step] = 1;
}

__global__ void read_bytes(char* bytes, int count, int step) {
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    if (bytes[i * step] == 99) __trap();
}

std::map<std::string, cudaStream_t> streams = {{"legacy", cudaStreamLegacy},
                                               {"own", cudaStreamPerThread}};
std::map<std::string, cudaEvent_t> events;
std::map<std::string, char*> buffers;

template <class T>
T next() {
  T value;
  std::cin >> value;
  return value;
}

cudaStream_t next_stream() { return streams.at(next<std::string>()); }
cudaEvent_t next_event() { return events.at(next<std::string>()); }
char* next_address() {
  char* const buffer = buffers.at(next<std::string>());
  return buffer + next<int>();
}

void set_up() {
  alignas(4096) static char registered[kBufferBytes], pageable[kBufferBytes];
  cudaHostRegister(buffers["registered"] = registered, kBufferBytes, 0);
  buffers["pageable"] = pageable;
  cudaMallocHost(&buffers["pinned"], kBufferBytes);
  cudaMallocManaged(&buffers["managed"], kBufferBytes);
  for (const char* name : {"device0", "device1"}) {
    cudaMalloc(&buffers[name], kBufferBytes);
    cudaMemset(buffers[name], 0, kBufferBytes);
  }
  for (const char* name : {"blocking0", "blocking1"}) cudaStreamCreate(&streams[name]);
  for (const char* name : {"free0", "free1"})
    cudaStreamCreateWithFlags(&streams[name], cudaStreamNonBlocking);
  for (const char* name : {"event0", "event1", "event2"}) cudaEventCreate(&events[name]);
  write_bytes<<<1, 1>>>(buffers["device0"], 1, 1);
  cudaDeviceSynchronize();
}

void run_access(const std::string& verb) {
  const cudaStream_t stream = next_stream();
  char* const address = next_address();
  const int count = next<int>(), step = next<int>();
  if (verb == "kernel_write") write_bytes<<<1, 64, 0, stream>>>(address, count, step);
  if (verb == "kernel_read") read_bytes<<<1, 64, 0, stream>>>(address, count, step);
  if (verb == "fill") cudaMemset2DAsync(address, step, 0, 1, count, stream);
  if (verb == "plain_fill") cudaMemset2D(address, step, 0, 1, count);
  volatile char* const bytes = address;
  for (int i = 0; verb == "host_write" && i < count; ++i) bytes[i * step] = 2;
  for (int i = 0; verb == "host_read" && i < count; ++i) bytes[i * step];
}

void run_copy(const std::string& verb) {
  const cudaStream_t stream = next_stream();
  char *const to = next_address(), *const from = next_address();
  const int count = next<int>();
  if (verb == "copy") cudaMemcpyAsync(to, from, count, cudaMemcpyDefault, stream);
  if (verb == "plain_copy") cudaMemcpy(to, from, count, cudaMemcpyDefault);
}

void run_ordering(const std::string& verb) {
  const cudaStream_t stream = next_stream();
  const cudaEvent_t event = next_event();
  if (verb == "record") cudaEventRecord(event, stream);
  if (verb == "wait") cudaStreamWaitEvent(stream, event);
  if (verb == "sync_stream") cudaStreamSynchronize(stream);
  if (verb == "sync_event") cudaEventSynchronize(event);
  if (verb == "sync_device") cudaDeviceSynchronize();
  while (verb == "query_stream" && cudaStreamQuery(stream) == cudaErrorNotReady) continue;
  while (verb == "query_event" && cudaEventQuery(event) == cudaErrorNotReady) continue;
}

int main() {
  set_up();
  const std::map<std::string, void (*)(const std::string&)> families = {
      {"access", run_access}, {"copy", run_copy}, {"order", run_ordering}};
  for (std::string family, verb; std::cin >> family >> verb;) families.at(family)(verb);
  return cudaDeviceSynchronize() + cudaGetLastError();
}
