// An array of zeros whose pages cost no memory until they are touched.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <vector>

namespace smemkit::sim {

template <class T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(size_t count) : data_(static_cast<T*>(std::calloc(count + 1, sizeof(T)))) {
    if (!data_) throw std::bad_alloc();
  }

  T* data() const { return data_.get(); }
  T& operator[](size_t index) const { return data_.get()[index]; }

 private:
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };
  std::unique_ptr<T, Free> data_;
};

template <class T>
bool is_all_zero(std::span<T> values) {
  return values.empty() ||
         (values.front() == T{} &&
          std::memcmp(values.data(), values.data() + 1, values.size_bytes() - sizeof(T)) == 0);
}

// In these two, an empty vector stands for zeros.
template <class T>
std::vector<T> copy_unless_zero(std::span<T> values) {
  if (is_all_zero(values)) return {};
  return {values.begin(), values.end()};
}

template <class T>
void restore_copy(std::span<T> values, const std::vector<T>& copy) {
  if (!copy.empty()) {
    std::ranges::copy(copy, values.begin());
  } else if (!is_all_zero(values)) {
    std::ranges::fill(values, T{});
  }
}

}  // namespace smemkit::sim
