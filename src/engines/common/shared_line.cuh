#pragma once

namespace smemkit {

/// Evenly spaced values in shared memory.
template <class T>
class SharedLine {
 public:
  __device__ SharedLine(T* cells, int offset, int pitch)
      : first_(reinterpret_cast<char*>(cells + offset)), pitch_bytes_(pitch * int{sizeof(T)}) {}

  __device__ T& operator[](int index) const {
    return *reinterpret_cast<T*>(first_ + index * pitch_bytes_);
  }

  /// The values from `index` on.
  [[nodiscard]] __device__ SharedLine from(int index) const {
    SharedLine rest = *this;
    rest.first_ += index * pitch_bytes_;
    return rest;
  }

 private:
  char* first_;
  int pitch_bytes_;
};

}  // namespace smemkit
