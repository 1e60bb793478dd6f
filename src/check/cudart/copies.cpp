// memcpy and memset, in one, two and three dimensions.
#include <fmt/core.h>

#include <cstring>

#include "check/cudart/narrowing.hpp"
#include "check/sim/address_space.hpp"

using namespace smemkit;
using namespace smemkit::cudart;

namespace {

// Bytes in an allocation, or in ordinary host memory.
struct Range {
  sim::Allocation* allocation = nullptr;
  uint64_t offset = 0;
  std::byte* data = nullptr;
};

// The call fails as it would on a GPU, but many programs do not look.
void warn_of_overrun(Runtime& state, const sim::Allocation& allocation, uintptr_t address,
                     size_t bytes) {
  const diag::Finding finding{
      .kind = diag::Kind::kOutOfBounds,
      .severity = diag::Severity::kWarning,
      .variable = allocation.name,
      .message =
          fmt::format("a cudaMemcpy or cudaMemset of {} bytes does not fit its allocation", bytes),
      .notes = {fmt::format("it starts at byte {} of an allocation of {} bytes{}",
                            static_cast<int64_t>(address - allocation.address), allocation.size,
                            allocation.is_freed ? " that has been freed" : ""),
                "it did nothing, and returned cudaErrorInvalidValue"},
      .help = {"check the sizes, which are in bytes, and check what each CUDA call returns"}};
  if (state.reported.insert(finding.message).second) state.writer.write(finding);
}

Range find_range(Runtime& state, uintptr_t address, size_t bytes, bool is_said_to_be_device) {
  sim::Allocation* const allocation = state.memory.find(address);
  if (allocation != nullptr && allocation->contains(address, bytes))
    return {allocation, address - allocation->address,
            allocation->data + (address - allocation->address)};
  if (allocation != nullptr && allocation->kind != sim::Allocation::Kind::kRegistered) {
    warn_of_overrun(state, *allocation, address, bytes);
    throw Failure{cudaErrorInvalidValue};
  }
  require(address != 0 && address < sim::kDeviceBase && !is_said_to_be_device);
  return {.data = reinterpret_cast<std::byte*>(address)};
}

void copy(Runtime& state, uintptr_t to, uintptr_t from, size_t bytes, cudaMemcpyKind kind) {
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  if (bytes == 0) return;
  const bool within_device = kind == cudaMemcpyDeviceToDevice;
  const Range target =
      find_range(state, to, bytes, within_device || kind == cudaMemcpyHostToDevice);
  const Range source =
      find_range(state, from, bytes, within_device || kind == cudaMemcpyDeviceToHost);
  carry_staleness(state, target.allocation, source.allocation, bytes);
  if (target.allocation != nullptr && source.allocation != nullptr)
    return target.allocation->copy(target.offset, *source.allocation, source.offset, bytes);
  std::memmove(target.data, source.data, bytes);
  if (target.allocation != nullptr) target.allocation->set_written(target.offset, bytes);
}

uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

uintptr_t address_in(const cudaPitchedPtr& array, const cudaPos& origin, size_t y, size_t z) {
  return address_of(array.ptr) + ((origin.z + z) * array.ysize + origin.y + y) * array.pitch +
         origin.x;
}

uintptr_t symbol_address(Runtime& state, const void* symbol, size_t offset, size_t bytes) {
  const sim::Allocation& variable = state.variable(symbol);
  require(offset <= variable.size && bytes <= variable.size - offset);
  return variable.address + offset;
}

Work linear_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return [=](Runtime& state) { copy(state, address_of(to), address_of(from), bytes, kind); };
}

Work box_copy(const cudaMemcpy3DParms& p) {
  return [=](Runtime& state) {
    require(p.srcArray == nullptr && p.dstArray == nullptr);
    const cudaExtent& extent = p.extent;
    require(
        extent.height <= 1 || (extent.width <= p.srcPtr.pitch && extent.width <= p.dstPtr.pitch),
        cudaErrorInvalidPitchValue);
    for (size_t z = 0; z < extent.depth; ++z)
      for (size_t y = 0; y < extent.height; ++y)
        copy(state, address_in(p.dstPtr, p.dstPos, y, z), address_in(p.srcPtr, p.srcPos, y, z),
             extent.width, p.kind);
  };
}

Work rows_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
               size_t height, cudaMemcpyKind kind) {
  return box_copy({.srcPtr = {const_cast<void*>(from), from_pitch},
                   .dstPtr = {to, to_pitch},
                   .extent = {width, height, 1},
                   .kind = kind});
}

Work copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                    cudaMemcpyKind kind) {
  return [=](Runtime& state) {
    copy(state, symbol_address(state, symbol, offset, bytes), address_of(from), bytes, kind);
  };
}

Work copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                      cudaMemcpyKind kind) {
  return [=](Runtime& state) {
    copy(state, address_of(to), symbol_address(state, symbol, offset, bytes), bytes, kind);
  };
}

Work box_fill(cudaPitchedPtr array, int value, cudaExtent extent) {
  return [=](Runtime& state) {
    require(extent.height <= 1 || extent.width <= array.pitch);
    for (size_t z = 0; z < extent.depth && extent.width != 0; ++z) {
      for (size_t y = 0; y < extent.height; ++y) {
        const Range row = find_range(state, address_in(array, {}, y, z), extent.width, true);
        std::memset(row.data, value, extent.width);
        row.allocation->set_written(row.offset, extent.width);
        if (extent.width == row.allocation->size) row.allocation->is_stale = false;
      }
    }
  };
}

cudaError_t wait_and_do(const Work& work) {
  synchronize();
  return call(work);
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return wait_and_do(linear_copy(to, from, bytes, kind));
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return enqueue(stream, linear_copy(to, from, bytes, kind));
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return wait_and_do([&](Runtime& state) { box_copy(out(parameters))(state); });
}
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return call([&](Runtime& state) { state.submit(stream, box_copy(out(parameters))); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return wait_and_do(rows_copy(to, to_pitch, from, from_pitch, width, height, kind));
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return enqueue(stream, rows_copy(to, to_pitch, from, from_pitch, width, height, kind));
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return call(copy_to_symbol(symbol, from, bytes, offset, kind));
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return enqueue(stream, copy_to_symbol(symbol, from, bytes, offset, kind));
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return wait_and_do(copy_from_symbol(to, symbol, bytes, offset, kind));
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return enqueue(stream, copy_from_symbol(to, symbol, bytes, offset, kind));
}

cudaError_t cudaMemset3D(cudaPitchedPtr array, int value, cudaExtent extent) {
  return call(box_fill(array, value, extent));
}
cudaError_t cudaMemset2D(void* pointer, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset3D({pointer, pitch}, value, {width, height, 1});
}
cudaError_t cudaMemset(void* pointer, int value, size_t bytes) {
  return cudaMemset2D(pointer, bytes, value, bytes, 1);
}
cudaError_t cudaMemset3DAsync(cudaPitchedPtr array, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return enqueue(stream, box_fill(array, value, extent));
}
cudaError_t cudaMemset2DAsync(void* pointer, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return cudaMemset3DAsync({pointer, pitch}, value, {width, height, 1}, stream);
}
cudaError_t cudaMemsetAsync(void* pointer, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(pointer, bytes, value, bytes, 1, stream);
}
