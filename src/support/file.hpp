#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace smemkit::support {

/// Throws "<name>: <action>: <errno's text>": a `std::invalid_argument` if the path is at fault,
/// and a `std::system_error` if the system is (a full disk, an I/O error).
[[noreturn]] void throw_errno(std::string_view name, std::string_view action);

/// What messages call the input at `path`, where "-" is standard input.
std::string input_name(const std::string& path);

/// An open descriptor, and the name that its errors begin with.
class File {
 public:
  /// Takes over `descriptor`; if that is negative, throws errno as the reason.
  File(int descriptor, std::string name);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  /// "-" is standard input.
  static File open_input(const std::string& path);

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_terminal() const;

  /// The bytes from here to the end; unknown for a pipe or a device.
  [[nodiscard]] std::optional<uint64_t> remaining_bytes() const;

  /// Returns the bytes read, which are fewer than asked only at the end of the file.
  std::size_t read(void* data, std::size_t bytes);
  void write(const void* data, std::size_t bytes);

  /// Throws a `std::invalid_argument` about the file's contents.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  /// Whether to try again after a failed read or write. Waits on a non-blocking descriptor.
  [[nodiscard]] bool may_retry(short poll_event) const;

  int descriptor_;
  std::string name_;
};

}  // namespace smemkit::support
