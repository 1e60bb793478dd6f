#pragma once

#include <cstddef>
#include <optional>

#include "io/file.hpp"

namespace smemkit::io {

/// Memory straight from the system, so that it can show a file or grow without being copied.
class Pages {
 public:
  Pages() = default;
  Pages(Pages&& other) noexcept;
  Pages& operator=(Pages&&) = delete;
  ~Pages();

  /// A read-only window on the next `bytes` of `file`, which it skips. Empty if the file cannot be
  /// mapped. If the file then shrinks, reading the lost part raises SIGBUS.
  static std::optional<Pages> map(File& file, std::size_t bytes);

  /// Makes room for `bytes`, keeping the contents but not the address. Throws `std::bad_alloc`.
  void reserve(std::size_t bytes);

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(base_) + offset_bytes_; }

 private:
  void* base_ = nullptr;
  std::size_t size_bytes_ = 0;
  std::size_t offset_bytes_ = 0;
};

}  // namespace smemkit::io
