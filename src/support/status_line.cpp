#include "support/status_line.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace smemkit::support {
namespace {

constexpr const char* kWipeRow = "\r\033[K";

void send(const std::string& sequence) { std::fputs(sequence.c_str(), stderr); }

void send_keeping_cursor(std::string_view sequence) { send(fmt::format("\0337{}\0338", sequence)); }

winsize terminal_size() {
  winsize size{};
  const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0;
  return is_known && size.ws_row >= 3 && size.ws_col >= 8 ? size
                                                          : winsize{.ws_row = 24, .ws_col = 80};
}

bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

bool stderr_is_terminal() {
  const char* const type = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (type == nullptr || std::string_view(type) != "dumb");
}

std::string describe_duration(std::chrono::duration<double> duration) {
  const double seconds = duration.count();
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.0f} h", seconds / 3600);
}

StatusLine::~StatusLine() {
  if (rows_ == 0) return;
  row_ == Row::kCursor ? send(kWipeRow)
                       : send_keeping_cursor(fmt::format("\033[r\033[{};1H\033[2K", rows_));
}

std::size_t StatusLine::width() { return terminal_size().ws_col - 1; }

void StatusLine::show(std::string_view text) {
  if (!on_terminal_ || is_in_background()) return;
  const unsigned rows = terminal_size().ws_row;
  if (row_ == Row::kCursor) {
    send(fmt::format("{}{}", kWipeRow, text));
  } else {
    if (rows != rows_) {
      send("\033D\033[A");  // Down and up again: scrolls if the cursor was on the bottom row.
      send_keeping_cursor(fmt::format("\033[1;{}r", rows - 1));
    }
    send_keeping_cursor(fmt::format("\033[{};1H\033[2K{}", rows, text));
  }
  rows_ = rows;
}

}  // namespace smemkit::support
