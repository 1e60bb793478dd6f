// What the adapters in python/smemkit/check call. checker.py there has the other side.
#include "check/analysis/python_stack.hpp"
#include "check/api/runtime/capture_rules.hpp"
#include "check/api/runtime/runtime.hpp"

using namespace smemkit;
using namespace smemkit::api;

// The bytes of a strided array: a run of them at each point of a grid.
struct SmemkitRuns {
  std::byte* device;
  std::byte* host;          // has the same layout
  device::ByteMark* marks;  // likewise, one for each byte; may be null
  uint64_t run_bytes;
  uint64_t rank;
  const int64_t* sizes;
  const int64_t* stride_bytes;
};

namespace {

template <class Visit>
void for_each_run(const SmemkitRuns& runs, Visit& visit, uint64_t axis = 0, int64_t offset = 0) {
  if (axis == runs.rank) {
    return visit(runs.device + offset, runs.host + offset,
                 runs.marks != nullptr ? runs.marks + offset : nullptr);
  }
  for (int64_t index = 0; index < runs.sizes[axis]; ++index)
    for_each_run(runs, visit, axis + 1, offset + index * runs.stride_bytes[axis]);
}

// The work takes its place in the stream, like the kernel that it replaces, and has run on return.
// Unless a host function holds it up, that does not count as a wait of the host.
cudaError_t run_in_stream(cudaStream_t stream, const char* name,
                          const std::function<void(device::LibraryMemory&)>& work) {
  return await([&](Device& gpu) {
    device::Stream& queue = stream_for_work(gpu, stream);
    fail_unless(queue.capture() == nullptr, cudaErrorStreamCaptureUnsupported);
    gpu.streams.submit(queue, device::LibraryCall{name, work}, HostSite::here());
    if (!gpu.scheduler.has_run(queue.frontier.clock)) gpu.streams.synchronize(queue);
  });
}

}  // namespace

// Findings call the work `name`. Undefined bytes are marked, and not reported.
SMEMKIT_EXPORT cudaError_t smemkit_check_download(cudaStream_t stream, const char* name,
                                                  const SmemkitRuns* runs, bool* is_defined) {
  *is_defined = true;
  return run_in_stream(stream, name, [&](device::LibraryMemory& memory) {
    auto read = [&](const void* from, void* to, device::ByteMark* marks) {
      *is_defined &= memory.read_marked(to, marks, from, runs->run_bytes);
    };
    for_each_run(*runs, read);
  });
}

SMEMKIT_EXPORT cudaError_t smemkit_check_upload(cudaStream_t stream, const char* name,
                                                const SmemkitRuns* runs) {
  return run_in_stream(stream, name, [&](device::LibraryMemory& memory) {
    auto write = [&](void* to, const void* from, const device::ByteMark* marks) {
      memory.write_marked(to, from, marks, runs->run_bytes);
    };
    for_each_run(*runs, write);
  });
}

// `note` and `help` may be empty.
SMEMKIT_EXPORT void smemkit_check_incomplete(const char* message, const char* note,
                                             const char* help) {
  query([&](Device& gpu) {
    diag::Incomplete reason{.cause = diag::Cause::kUnsupportedApi, .message = message};
    if (*note != '\0') reason.notes = {note};
    if (*help != '\0') reason.help = {help};
    gpu.report(reason);
  });
}

SMEMKIT_EXPORT void smemkit_check_host_work(const char* library, const char* operation) {
  the_device().reporter.write(diag::HostWork{library, operation});
}

// As diag::LibraryCode.
SMEMKIT_EXPORT void smemkit_check_library_code(const char* library, const char* kernel,
                                               const char* variable, const char* folder) {
  if (*folder != '\0') analysis::hide_python_folder(folder);
  the_device().reporter.write(diag::LibraryCode{library, kernel, variable, folder});
}

SMEMKIT_EXPORT void smemkit_check_frees_do_not_wait() {
  query([](Device& gpu) { gpu.memory.stand_in_for_pool(); });
}
