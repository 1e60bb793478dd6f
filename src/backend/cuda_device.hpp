#pragma once

#include <cuda_runtime_api.h>

#include "smemkit/device.hpp"
#include "smemkit/device/cuda_error.hpp"

namespace smemkit {

/// What the kernel planners need to know of a GPU.
struct GpuLimits {
  int compute_capability = 0;
  int sm_count = 0;
  int shared_bytes_per_block = 0;  ///< After opting in.
  int shared_bytes_per_sm = 0;
};

/// What each block takes of an SM's shared memory beside its own.
inline constexpr int kReservedSharedBytes = 1024;

/// Cached, so cheap. Throws if the GPU is unusable.
const GpuLimits& gpu_limits(Device device);

/// Makes a usable GPU the thread's current one, until the end of the scope.
class CurrentGpu {
 public:
  explicit CurrentGpu(Device device);
  ~CurrentGpu();
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;

 private:
  int previous_ = 0;
  int current_;
};

/// Lets this thread make set-up calls that a graph capture in progress would otherwise forbid.
class OutsideCapture {
 public:
  OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Whether this build holds code that the current GPU can run.
cudaError_t probe_kernel_image();

}  // namespace smemkit
