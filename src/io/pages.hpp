#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "support/file.hpp"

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
  static std::optional<Pages> map(support::File& file, std::size_t bytes);

  /// A window on the next `bytes` of a regular `file`, which grows to hold them. Empty if the
  /// file cannot be mapped; throws if the disk is full.
  static std::optional<Pages> map_for_writing(support::File& file, std::size_t bytes);

  /// Memory that lies in an unnamed file in the temporary folder, and has no room yet.
  static Pages on_disk();

  /// Takes the pages that show a file out of the process's memory, until they are next used.
  void evict() const;

  /// Makes room for `bytes`, keeping the contents but not the address. Throws `std::bad_alloc`.
  void reserve(std::size_t bytes);

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(base_) + offset_bytes_; }

 private:
  void* base_ = nullptr;
  std::size_t size_bytes_ = 0;
  std::size_t offset_bytes_ = 0;
  bool shows_file_ = false;
  std::unique_ptr<support::File> temporary_file_;
};

}  // namespace smemkit::io
