#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace smemkit::support {

/// Whether standard error is a terminal that takes escape sequences.
bool stderr_is_terminal();

/// "40 s", "12 min" or "3 h".
std::string describe_duration(std::chrono::duration<double> duration);

/// A line of progress on standard error, if that is a terminal. It is wiped when it goes, and a job
/// in the background leaves the screen alone.
class StatusLine {
 public:
  enum class Row {
    kCursor,  ///< Where nothing else prints meanwhile.
    kBottom,  ///< Other output scrolls above it. A signal must not skip the destructor.
  };

  explicit StatusLine(Row row) : row_(row) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  /// The most columns that the text may take.
  [[nodiscard]] static std::size_t width();

  void show(std::string_view text);

 private:
  Row row_;
  bool on_terminal_ = stderr_is_terminal();
  /// The terminal's height when the line was last shown; 0 until then.
  unsigned rows_ = 0;
};

}  // namespace smemkit::support
