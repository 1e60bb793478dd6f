#include "streaming/gpu_lanes.hpp"

#include <fmt/core.h>

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "smemkit/device/cuda_error.hpp"

namespace smemkit::streaming {

using device::throw_if_failed;

struct GpuLanes::Set {
  Set(int device_index, std::size_t lane_bytes) : device(device_index), bytes(lane_bytes) {}
  Set(const Set&) = delete;
  Set& operator=(const Set&) = delete;

  ~Set() {
    for (const Lane& lane : lanes) {
      if (lane.computed != nullptr) cudaEventDestroy(lane.computed);
      if (lane.stream != nullptr) cudaStreamDestroy(lane.stream);
      if (lane.on_gpu != nullptr) cudaFree(lane.on_gpu);
      if (lane.pinned != nullptr) cudaFreeHost(lane.pinned);
    }
  }

  void add_lane() {
    Lane& lane = lanes.emplace_back();
    const std::string action = fmt::format("allocating {} bytes to stream through", bytes);
    throw_if_failed(cudaMallocHost(reinterpret_cast<void**>(&lane.pinned), bytes), action.c_str());
    throw_if_failed(cudaMalloc(reinterpret_cast<void**>(&lane.on_gpu), bytes), action.c_str());
    throw_if_failed(cudaStreamCreateWithFlags(&lane.stream, cudaStreamNonBlocking),
                    "creating a stream");
    throw_if_failed(cudaEventCreateWithFlags(&lane.computed, cudaEventDisableTiming),
                    "creating an event");
  }

  int device;
  std::size_t bytes;
  std::vector<Lane> lanes;
};

namespace {

constexpr std::size_t kMostKeptBytesPerLane = std::size_t{64} << 20;

// Never freed at exit, when CUDA may be gone already.
std::atomic<GpuLanes::Set*> kept_set = nullptr;

std::unique_ptr<GpuLanes::Set> exchange_kept(std::unique_ptr<GpuLanes::Set> set) {
  return std::unique_ptr<GpuLanes::Set>(kept_set.exchange(set.release()));
}

}  // namespace

GpuLanes::Selection::Selection(Device device) {
  if (const std::string reason = why_gpu_unusable(device.index); !reason.empty()) {
    throw Error(Error::Kind::kDevice, to_string(device) + " is not usable: " + reason);
  }
  throw_if_failed(cudaGetDevice(&previous), "querying the current GPU");
  throw_if_failed(cudaSetDevice(device.index), "selecting the GPU");
}

GpuLanes::Selection::~Selection() { cudaSetDevice(previous); }

GpuLanes::GpuLanes(Device device, int count, std::size_t bytes, std::size_t limit_bytes)
    : selection_(device), set_(exchange_kept(nullptr)) {
  const auto wanted = static_cast<std::size_t>(count);
  if (!set_ || set_->device != device.index || set_->bytes < bytes ||
      set_->bytes * std::max(wanted, set_->lanes.size()) > limit_bytes) {
    set_.reset();
    set_ = std::make_unique<Set>(device.index, bytes);
  }
  while (set_->lanes.size() < wanted) set_->add_lane();
}

GpuLanes::~GpuLanes() {
  for (const Lane& lane : set_->lanes) cudaStreamSynchronize(lane.stream);
  if (set_->bytes <= kMostKeptBytesPerLane) exchange_kept(std::move(set_));
}

const Lane& GpuLanes::of_piece(int64_t index) const {
  return set_->lanes[index % set_->lanes.size()];
}

void release_lanes() { exchange_kept(nullptr); }

bool is_pinned_run(const View& view) {
  if (!view.is_contiguous()) return false;
  const auto is_pinned = [&](std::size_t offset) {
    cudaPointerAttributes pointer{};
    throw_if_failed(
        cudaPointerGetAttributes(&pointer, static_cast<const std::byte*>(view.data()) + offset),
        "inspecting a pointer");
    return pointer.type == cudaMemoryTypeHost;
  };
  return is_pinned(0) && is_pinned(view.size() * size_of(view.dtype()) - 1);
}

std::size_t gpu_memory_bytes(Device device) {
  // Asking CUDA takes longer than a small op.
  static std::mutex mutex;
  static std::map<int, std::size_t> sizes;
  const std::lock_guard lock(mutex);
  std::size_t& bytes = sizes[device.index];
  if (bytes == 0) bytes = gpu_info(device.index).memory_bytes;
  return bytes;
}

}  // namespace smemkit::streaming
