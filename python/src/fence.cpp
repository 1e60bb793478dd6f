#include "fence.hpp"

#include "backend/cuda_device.hpp"

namespace smemkit::python {

using device::throw_if_failed;

Fence::Fence(int device, uintptr_t stream) {
  int previous = device;
  cudaGetDevice(&previous);
  cudaError_t status = previous == device ? cudaSuccess : cudaSetDevice(device);
  auto* const handle = reinterpret_cast<cudaStream_t>(stream);
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  if (status == cudaSuccess) status = cudaStreamIsCapturing(handle, &capture);
  if (status == cudaSuccess && capture == cudaStreamCaptureStatusNone) {
    status = cudaEventCreateWithFlags(&event_, cudaEventDisableTiming);
    if (status == cudaSuccess) status = cudaEventRecord(event_, handle);
  }
  if (previous != device) cudaSetDevice(previous);
  throw_if_failed(status, "marking the end of the work");
}

Fence::~Fence() {
  if (event_ != nullptr) cudaEventDestroy(event_);
}

bool Fence::is_reached() const {
  if (event_ == nullptr) return true;
  const OutsideCapture outside_capture;
  return cudaEventQuery(event_) != cudaErrorNotReady;
}

void Fence::wait() const {
  if (event_ == nullptr) return;
  const OutsideCapture outside_capture;
  throw_if_failed(cudaEventSynchronize(event_), "waiting for the work");
}

void Fence::hold_back(uintptr_t stream) const {
  if (event_ == nullptr) return;
  throw_if_failed(cudaStreamWaitEvent(reinterpret_cast<cudaStream_t>(stream), event_, 0),
                  "ordering two streams");
}

}  // namespace smemkit::python
