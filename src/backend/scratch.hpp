#pragma once

#include <cstddef>

#include "smemkit/stream.hpp"

namespace smemkit {

/// Uninitialised working memory for one op, from the caller's allocator or else from the pool.
/// Work queued on the stream before the destructor runs may use it. No bytes, no allocation.
class Scratch {
 public:
  Scratch(std::size_t bytes, Device device, Stream stream);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  template <class T = void>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(memory_);
  }

 private:
  void* memory_ = nullptr;
  std::size_t bytes_;
  Device device_;
  Stream stream_;
};

}  // namespace smemkit
