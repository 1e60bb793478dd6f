#include "check/driver/progress_display.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "check/report/terminal_text.hpp"

namespace smemkit::driver {
namespace {

constexpr Seconds kTerminalDelay{2};
constexpr Seconds kLogInterval{60};
constexpr Seconds kLongRun{60};
constexpr size_t kMaxKernelWidth = 40;

// Sends `sequence` to the terminal, and puts the cursor back.
void send(std::string_view sequence) { std::cerr << fmt::format("\0337{}\0338", sequence); }

std::string rounded(uint64_t count) {
  const auto value = static_cast<double>(count);
  if (value >= 1e9) return fmt::format("{:.1f} billion", value / 1e9);
  return value >= 1e6 ? fmt::format("{:.0f} million", value / 1e6) : std::to_string(count);
}

std::string describe_time_left(std::optional<Seconds> left) {
  if (!left) return "";
  const double seconds = left->count();
  return fmt::format(", about {} left in this launch",
                     seconds < 100    ? fmt::format("{:.0f} s", seconds)
                     : seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                                      : fmt::format("{:.0f} h", seconds / 3600));
}

}  // namespace

bool stderr_is_terminal() {
  const char* type = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (type == nullptr || std::string_view(type) != "dumb");
}

std::string describe_progress(const diag::Run& run, Seconds elapsed) {
  if (!run.running) {
    return fmt::format("{:.0f} s, in host code after {}", elapsed.count(),
                       report::counted(run.launches.size(), "launch", "launches"));
  }
  return fmt::format("{:.0f} s, launch {}, kernel `{}`: {} of {}, {} instructions", elapsed.count(),
                     run.launches.size() + 1,
                     report::shorten(report::printable(run.running->kernel), kMaxKernelWidth),
                     run.running->blocks_done, report::counted(run.running->blocks, "block"),
                     rounded(run.running->instructions));
}

ProgressDisplay::~ProgressDisplay() {
  if (status_row_ != 0) send(fmt::format("\033[r\033[{};1H\033[2K", status_row_));
}

std::optional<Seconds> ProgressDisplay::time_left(const diag::Run& run, Seconds elapsed) {
  if (!run.running) return std::nullopt;
  const uint64_t done = run.running->blocks_done;
  if (!first_sighting_ || first_sighting_->launch != run.launches.size() ||
      done < first_sighting_->blocks_done)
    first_sighting_ = {run.launches.size(), done, elapsed};
  const Seconds watched = elapsed - first_sighting_->time;
  if (watched < kTerminalDelay || done == first_sighting_->blocks_done) return std::nullopt;
  return watched * static_cast<double>(run.running->blocks - done) /
         static_cast<double>(done - first_sighting_->blocks_done);
}

void ProgressDisplay::update(const diag::Run& run, Seconds elapsed) {
  const std::optional<Seconds> left = time_left(run, elapsed);
  if (!has_advised_ && elapsed + left.value_or(Seconds{0}) >= kLongRun) {
    has_advised_ = true;
    std::cerr << fmt::format(
        "smemkit: this is a long run: {}{}\n"
        "smemkit: to check part of it, use --sample-blocks N, --kernel REGEX or --max-launches N\n",
        describe_progress(run, elapsed), describe_time_left(left));
  }
  if (on_terminal_ && elapsed >= kTerminalDelay) {
    draw("smemkit: " + describe_progress(run, elapsed) + describe_time_left(left));
  } else if (!on_terminal_ && elapsed >= kLogInterval * (lines_logged_ + 1)) {
    std::cerr << fmt::format(
        "smemkit: still running: {}{}{}\n", describe_progress(run, elapsed),
        describe_time_left(left),
        lines_logged_ == 0 ? " (--timeout and --max-instructions set limits)" : "");
    ++lines_logged_;
  }
}

void ProgressDisplay::draw(const std::string& status) {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  if (foreground > 0 && foreground != getpgrp())
    return;  // a background job leaves the screen alone
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row < 3 || size.ws_col < 8)
    size = {.ws_row = 24, .ws_col = 80};
  if (status_row_ != size.ws_row) {
    status_row_ = size.ws_row;
    std::cerr << "\033D\033[A";  // down and up again: scrolls if the cursor was on the bottom row
    send(fmt::format("\033[1;{}r", status_row_ - 1));
  }
  send(fmt::format("\033[{};1H\033[2K{}", status_row_, report::shorten(status, size.ws_col - 1)));
}

}  // namespace smemkit::driver
