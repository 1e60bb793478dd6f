#include "backend/scratch.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "backend/cuda_device.hpp"
#include "backend/host_memory.hpp"
#include "backend/invalid_argument.hpp"

namespace smemkit {
namespace {

using device::throw_if_failed;

// A pool of our own, because the device's default one gives its memory back at every
// synchronisation, and mapping it again takes longer than most ops.
cudaMemPool_t pool_of(Device device) {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  const std::lock_guard lock(mutex);
  cudaMemPool_t& pool = pools[device.index];
  if (pool != nullptr) return pool;

  const OutsideCapture outside_capture;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device.index;
  throw_if_failed(cudaMemPoolCreate(&pool, &properties), "creating the scratch pool");
  uint64_t kept_bytes = UINT64_MAX;
  throw_if_failed(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
                  "creating the scratch pool");
  return pool;
}

}  // namespace

Scratch::Scratch(std::size_t bytes, Device device, Stream stream)
    : bytes_(bytes), device_(device), stream_(stream) {
  if (bytes == 0) return;
  if (stream.allocator != nullptr) {
    memory_ = stream.allocator->allocate(bytes, device, stream.handle);
    if (reinterpret_cast<uintptr_t>(memory_) % 16 != 0) {
      stream.allocator->deallocate(memory_, bytes, device, stream.handle);
      throw_invalid("Allocator", "allocate gave {}; expected a multiple of 16", memory_);
    }
  } else if (device.is_cuda()) {
    const cudaError_t status =
        cudaMallocFromPoolAsync(&memory_, bytes, pool_of(device), stream.handle);
    if (status != cudaSuccess) {
      throw_if_failed(status, fmt::format("allocating {} bytes of scratch", bytes).c_str());
    }
  } else {
    memory_ = allocate_host(bytes);
  }
  if (memory_ == nullptr) {
    throw Error(Error::Kind::kOutOfMemory,
                fmt::format("the allocator did not give {} bytes on {}", bytes, to_string(device)));
  }
}

Scratch::~Scratch() {
  if (memory_ == nullptr) return;
  if (stream_.allocator != nullptr) {
    stream_.allocator->deallocate(memory_, bytes_, device_, stream_.handle);
  } else if (device_.is_cuda()) {
    cudaFreeAsync(memory_, stream_.handle);
  } else {
    std::free(memory_);
  }
}

void release_scratch(Device device) {
  if (!device.is_cuda()) return;
  const CurrentGpu current(device);
  throw_if_failed(cudaMemPoolTrimTo(pool_of(device), 0), "releasing scratch memory");
}

}  // namespace smemkit
