// The state behind the CUDA runtime's functions. There is one device, and every call takes effect
// before it returns, whatever its stream, unless that is being captured.
#pragma once

// The header's declarations make these functions the library's exports.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "check/analysis/launch_limits.hpp"
#include "check/cudart/exports.hpp"
#include "check/diag/findings_file.hpp"
#include "check/diag/kernel_filter.hpp"
#include "check/diag/settings.hpp"
#include "check/sim/global_memory.hpp"
#include "check/sim/module.hpp"

namespace smemkit::cudart {

// The device code of one translation unit or library. It is read on first use.
struct Image {
  const void* data = nullptr;
  std::unique_ptr<sim::Module> module;
};

struct Symbol {
  Image* image;
  std::string name;
};

struct Kernel : Symbol {
  std::optional<uint64_t> raised_shared_limit;
  int shared_carveout = -1;
  std::optional<diag::Dim3> cluster;
  uint32_t max_cluster_blocks = analysis::kPortableClusterBlocks;
};

inline constexpr uint64_t kDeviceBytes = uint64_t{16} << 30;

struct Runtime;
// What a stream or a graph's node is given to do.
using Work = std::function<void(Runtime&)>;

struct Runtime {
  diag::Settings settings = diag::Settings::from_environment();
  diag::FindingsWriter writer{settings.findings_path};
  std::recursive_mutex mutex;

  sim::GlobalMemory memory;
  uint64_t allocated_bytes = 0;  // on the device
  std::map<cudaLimit, size_t> limits = {{cudaLimitStackSize, 1024},
                                        {cudaLimitPrintfFifoSize, 1 << 20},
                                        {cudaLimitMallocHeapSize, 8 << 20}};
  std::deque<Image> images;
  std::deque<Kernel> kernels;
  std::map<const void*, Kernel*> kernels_by_handle;  // a host function, or the Kernel's own address
  std::map<const void*, Symbol> variables;           // by their stand-ins on the host

  // After a kernel has trapped or was given up, every call that needs the device fails.
  cudaError_t sticky_error = cudaSuccess;
  // What follows an unsupported call may rely on it, and would raise false alarms.
  bool has_refused = false;
  std::string pending_output;  // of printf, until the host next waits for the device
  uint64_t traced_launches = 0;
  std::set<std::string> reported;

  std::map<cudaStream_t, cudaGraph_t> captures;

  diag::KernelFilter kernel_filter;
  uint64_t admitted_launches = 0;
  bool has_downloaded_stale_data = false;
  bool has_downloaded_stale_count = false;

  const diag::Architecture& architecture() const { return *settings.architecture; }

  // These fail the call, with a report, if the code cannot be read.
  sim::Module& module_of(const Symbol& symbol);
  const sim::Program& program_of(const Kernel& kernel);
  Kernel& kernel(const void* handle);
  sim::Allocation& variable(const void* handle);
  Kernel& add_kernel(Image& image, std::string name);

  // Does the work, or adds it to the graph that the stream is captured into (graphs.cpp).
  void submit(cudaStream_t stream, Work work);
  cudaGraph_t capture_of(cudaStream_t stream) const;

  void flush_output();
  void report(const diag::Incomplete& incomplete);
  // Reports `what` and fails the call.
  [[noreturn]] void refuse(std::string_view what);
};

// Lives until the process ends, since a program's own destructors may call CUDA.
Runtime& runtime();

// Thrown inside `call` to make it return `code`.
struct Failure {
  cudaError_t code;
};

inline void require(bool condition, cudaError_t code = cudaErrorInvalidValue) {
  if (!condition) throw Failure{code};
}

template <class T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// This thread's.
cudaError_t& last_error();

// Turns the exception in flight into an error code.
cudaError_t handle_exception() noexcept;

// The frame of a function that works even when the device has failed.
template <class Body>
cudaError_t query(Body body) noexcept {
  Runtime& state = runtime();
  const std::lock_guard lock(state.mutex);
  try {
    body(state);
    return cudaSuccess;
  } catch (...) {
    return last_error() = handle_exception();
  }
}

// The frame of a function that needs the device.
template <class Body>
cudaError_t call(Body body) noexcept {
  return query([&](Runtime& state) {
    require(state.sticky_error == cudaSuccess, state.sticky_error);
    body(state);
  });
}

// The frame of a function that gives a stream work.
inline cudaError_t enqueue(cudaStream_t stream, Work work) noexcept {
  return call([&](Runtime& state) { state.submit(stream, std::move(work)); });
}

// For a call that needs the device and has no effect here.
cudaError_t no_effect() noexcept;
// For a call that waits for the device.
cudaError_t synchronize() noexcept;

}  // namespace smemkit::cudart
