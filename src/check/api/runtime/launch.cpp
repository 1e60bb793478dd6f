#include "check/api/runtime/launch.hpp"

#include <span>
#include <vector>

#include "check/api/runtime/capture_rules.hpp"
#include "check/device/launch.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
};

// A kernel's arguments may themselves launch kernels, so configurations nest.
std::vector<Configuration>& configurations() {
  thread_local auto* const stack = new std::vector<Configuration>;
  return *stack;
}

// Unlike a copy, a launch that is refused also invalidates its capture.
void queue_launch(Device& gpu, device::Stream& stream, device::Launch launch) {
  device::Capture* const capture = stream.capture();
  try {
    gpu.streams.submit(stream, std::move(launch), HostSite::here());
  } catch (const device::Failure&) {
    if (capture != nullptr) capture->is_invalidated = true;
    throw;
  }
}

cudaError_t submit_launch(const void* function, const device::LaunchShape& shape, void** arguments,
                          cudaStream_t stream) {
  return call([&](Device& gpu) {
    queue_launch(gpu, stream_for_work(gpu, stream), launch_of(gpu, function, shape, arguments));
  });
}

std::span<const cudaLaunchAttribute> attributes_of(const cudaLaunchConfig_t& config) {
  return {config.attrs, config.numAttrs};
}

}  // namespace

namespace smemkit::api {

device::LaunchShape shape_of(const cudaLaunchConfig_t& config) {
  device::LaunchShape shape{sizes_of(config.gridDim), sizes_of(config.blockDim),
                            config.dynamicSmemBytes};
  for (const cudaLaunchAttribute& attribute : attributes_of(config)) {
    const auto& cluster = attribute.val.clusterDim;
    if (attribute.id == cudaLaunchAttributeCooperative)
      shape.is_cooperative = attribute.val.cooperative != 0;
    if (attribute.id == cudaLaunchAttributeClusterDimension &&
        (cluster.x | cluster.y | cluster.z) != 0)
      shape.cluster = {cluster.x, cluster.y, cluster.z};
  }
  return shape;
}

device::Launch launch_of(Device& gpu, const void* function, const device::LaunchShape& shape,
                         void** arguments) {
  require(function != nullptr, "the function is null", cudaErrorInvalidDeviceFunction);
  return make_launch(gpu, gpu.modules.kernel(function), shape, arguments);
}

std::vector<void*> unpack_arguments(Device& gpu, const void* function, void** arguments,
                                    void** extra) {
  constexpr uintptr_t kBufferKey = 1, kSizeKey = 2;  // CU_LAUNCH_PARAM_BUFFER_POINTER and _SIZE
  if (extra == nullptr || *extra == nullptr) return {};
  require(arguments == nullptr, "the arguments are given both as pointers and in `extra`");
  std::byte* buffer = nullptr;
  size_t bytes = 0;
  for (; *extra != nullptr; extra += 2) {
    const uintptr_t key = address_of(*extra);
    require(key == kBufferKey || key == kSizeKey, "`extra` has an unknown key");
    if (key == kBufferKey) buffer = static_cast<std::byte*>(extra[1]);
    if (key == kSizeKey) bytes = out(static_cast<size_t*>(extra[1]));
  }
  std::vector<void*> unpacked;
  const sim::Program& program = gpu.modules.program_of(gpu.modules.kernel(function));
  for (const sim::Slot& slot : program.functions.front().parameters) {
    require(buffer != nullptr && slot.offset + slot.size <= bytes,
            "the buffer in `extra` is smaller than the kernel's parameters");
    unpacked.push_back(buffer + slot.offset);
  }
  return unpacked;
}

}  // namespace smemkit::api

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return submit_launch(function, {sizes_of(grid), sizes_of(block), shared_bytes}, arguments,
                       stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return submit_launch(function, {sizes_of(grid), sizes_of(block), shared_bytes, true}, arguments,
                       stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  return call([&](Device& gpu) {
    device::Launch launch = launch_of(gpu, function, shape_of(out(config)), arguments);
    // These fire before the launch has ended, but are taken to fire at its end.
    std::vector<device::Event*> events;
    for (const auto& [id, padding, value] : attributes_of(*config)) {
      if (id == cudaLaunchAttributeProgrammaticStreamSerialization)
        launch.may_start_early = value.programmaticStreamSerializationAllowed != 0;
      if (id == cudaLaunchAttributeProgrammaticEvent)
        events.push_back(&event_of(gpu, value.programmaticEvent.event));
      if (id == cudaLaunchAttributeLaunchCompletionEvent)
        events.push_back(&event_of(gpu, value.launchCompletionEvent.event));
    }
    device::Stream& stream = stream_for_work(gpu, config->stream);
    queue_launch(gpu, stream, std::move(launch));
    for (device::Event* const event : events) gpu.streams.record(stream, *event);
  });
}

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the compiler's
SMEMKIT_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                                    cudaStream_t stream) {
  configurations().push_back({grid, block, shared_bytes, stream});
  return 0;
}

SMEMKIT_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                      cudaStream_t* stream) {
  if (configurations().empty()) return last_error() = cudaErrorMissingConfiguration;
  const Configuration& top = configurations().back();
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  configurations().pop_back();
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
// NOLINTEND(bugprone-reserved-identifier)
