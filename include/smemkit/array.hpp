#pragma once

#include <memory>

#include "smemkit/api.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

/// A row-major array that owns its memory, on the CPU or a GPU. It starts uninitialised.
class SMEMKIT_API Array {
 public:
  explicit Array(const ArraySpec& spec, Device device = Device::cpu());

  [[nodiscard]] const View& view() const { return view_; }
  operator const View&() const { return view_; }

 private:
  std::unique_ptr<void, void (*)(void*)> memory_;
  View view_;
};

/// Copies between contiguous arrays of one type and shape, on any two devices. It is queued on
/// `stream` if either is on a GPU: `synchronize` before the host reads `out`.
SMEMKIT_API void copy(const View& in, const View& out, Stream stream = {});

}  // namespace smemkit
