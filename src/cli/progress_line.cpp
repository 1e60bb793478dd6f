#include "cli/progress_line.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace smemkit::cli {
namespace {

constexpr std::chrono::milliseconds kInterval{200};
constexpr const char* kWipe = "\r\033[K";

bool may_draw() {
  const char* const type = std::getenv("TERM");
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return isatty(STDERR_FILENO) != 0 && (type == nullptr || std::string_view(type) != "dumb") &&
         (foreground <= 0 || foreground == getpgrp());
}

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(may_draw()) {}

ProgressLine::~ProgressLine() {
  if (is_shown_) std::fputs(kWipe, stderr);
}

void ProgressLine::update(double done) {
  const Clock::time_point now = Clock::now();
  if (!on_terminal_ || done >= 1 || (is_shown_ && now - shown_ < kInterval)) return;
  std::string line = fmt::format("{}smemkit: {}%", kWipe, static_cast<int>(100 * done));
  const double seconds = std::chrono::duration<double>(now - started_).count();
  if (seconds >= 1) line += fmt::format(", about {:.0f} s left", seconds * (1 - done) / done);
  std::fputs(line.c_str(), stderr);
  is_shown_ = true;
  shown_ = now;
}

}  // namespace smemkit::cli
