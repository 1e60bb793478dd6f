#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "support/file.hpp"
#include "support/temporary_name.hpp"

namespace smemkit::support {

/// A file that appears whole or not at all: `path` keeps what it had until `commit`, however the
/// process ends. Symbolic links are followed, and a replaced file keeps its permissions.
///
/// What cannot be replaced is written directly: a device, a pipe, an open descriptor such as
/// /dev/stdout, and "-" for standard output.
class OutputFile {
 public:
  /// Throws if `path` cannot be written.
  explicit OutputFile(const std::string& path);

  File& file() { return *file_; }

  /// Whether `file` is a new, regular one, which can be mapped.
  [[nodiscard]] bool is_new_file() const { return temporary_ != nullptr; }

  /// Whether `commit` would replace the file at `path`.
  [[nodiscard]] bool replaces(const std::string& path) const;

  /// Waits until the data is on the disk, so that not even a power cut after `commit` loses both
  /// the old contents and the new.
  void flush_to_disk();

  void commit();

 private:
  void open_replacement(const std::string& name);

  std::filesystem::path target_;
  /// Null when writing directly.
  std::unique_ptr<TemporaryName> temporary_;
  std::unique_ptr<File> file_;
  bool is_unnamed_ = false;
};

}  // namespace smemkit::support
