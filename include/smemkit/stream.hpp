#pragma once

#include <cstddef>

#include "smemkit/api.hpp"
#include "smemkit/device.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): cudaStream_t points to this.

namespace smemkit {

/// A source of scratch memory for ops, in place of smemkit's stream-ordered pool.
class SMEMKIT_API Allocator {
 public:
  virtual ~Allocator() = default;

  /// Memory on `device`, aligned to 16 bytes or more, for work queued on `stream` from now on.
  /// May throw or return null.
  virtual void* allocate(std::size_t bytes, Device device, CUstream_st* stream) = 0;

  /// Called before the op returns: work already queued on `stream` may still use the memory.
  virtual void deallocate(void* memory, std::size_t bytes, Device device,
                          CUstream_st* stream) noexcept = 0;
};

/// Where an op queues its work and gets its scratch memory; converts from `cudaStream_t`.
/// On the CPU the handle is ignored, and an op has finished when it returns.
struct Stream {
  Stream(CUstream_st* cuda_stream = nullptr, Allocator* scratch_allocator = nullptr)
      : handle(cuda_stream), allocator(scratch_allocator) {}

  CUstream_st* handle;
  Allocator* allocator;
};

/// Waits for the work queued on `stream`, and throws if it failed.
SMEMKIT_API void synchronize(Device device, Stream stream = {});

/// Returns to the system the idle memory that the scratch pool keeps for reuse.
SMEMKIT_API void release_scratch(Device device);

}  // namespace smemkit
