#include "check/driver/progress_display.hpp"

#include <fmt/core.h>

#include <iostream>

#include "check/report/terminal_text.hpp"

namespace smemkit::driver {
namespace {

constexpr Seconds kTerminalDelay{2};
constexpr Seconds kLogInterval{60};
constexpr Seconds kLongRun{60};
constexpr size_t kMaxKernelWidth = 40;

std::string rounded(uint64_t count) {
  const auto value = static_cast<double>(count);
  if (value >= 1e9) return fmt::format("{:.1f} billion", value / 1e9);
  return value >= 1e6 ? fmt::format("{:.0f} million", value / 1e6) : std::to_string(count);
}

std::string describe_time_left(std::optional<Seconds> left) {
  if (!left) return "";
  return fmt::format(", about {} left in this launch", support::describe_duration(*left));
}

}  // namespace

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
    const std::string text = describe_progress(run, elapsed) + describe_time_left(left);
    status_.show(report::shorten("smemkit: " + text, support::StatusLine::width()));
  } else if (!on_terminal_ && elapsed >= kLogInterval * (lines_logged_ + 1)) {
    std::cerr << fmt::format(
        "smemkit: still running: {}{}{}\n", describe_progress(run, elapsed),
        describe_time_left(left),
        lines_logged_ == 0 ? " (--timeout and --max-instructions set limits)" : "");
    ++lines_logged_;
  }
}

}  // namespace smemkit::driver
