#pragma once

#include <array>
#include <csignal>
#include <filesystem>

namespace smemkit::support {

/// An unused name for a hidden file. Whatever has the name is removed when this object goes, or
/// when a signal ends the process. Only one may exist at a time.
class TemporaryName {
 public:
  explicit TemporaryName(const std::filesystem::path& folder);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  [[nodiscard]] const char* c_str() const { return path_.c_str(); }

 private:
  static constexpr std::array kSignals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                       SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGABRT};

  std::filesystem::path path_;
  std::array<struct sigaction, kSignals.size()> previous_actions_{};
};

/// Removes the current `TemporaryName`'s file, if any. Safe in a signal handler.
void remove_temporary_file();

}  // namespace smemkit::support
