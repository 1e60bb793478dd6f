// Runs a program, without a shell, and leaves none of its processes behind.
#pragma once

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "check/report/report.hpp"

namespace smemkit::driver {

using Seconds = std::chrono::duration<double>;

// While one lives, SIGINT, SIGTERM and SIGHUP stop the running command instead of this process.
class SignalTrap {
 public:
  SignalTrap();
  ~SignalTrap();
  SignalTrap(const SignalTrap&) = delete;
  SignalTrap& operator=(const SignalTrap&) = delete;

  static std::optional<int> caught();

 private:
  std::array<struct sigaction, 3> previous_{};
};

struct Command {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // "NAME=value", on top of this process's
  // Takes stdout and stderr, and stdin is then empty. Unset: all three are this process's.
  std::optional<std::filesystem::path> log;
  std::optional<Seconds> timeout;
  std::function<void(Seconds elapsed)> while_running;  // called about ten times a second
  bool awaits_descendants = false;  // those that outlive it get a few seconds to end
};

struct Outcome {
  report::ProgramEnd end;
  bool timed_out = false;
  std::vector<std::string> stopped_descendants;  // by name: they were awaited in vain
};

// On a timeout or a trapped signal the command is asked to stop, and killed if it does not.
// Throws CannotCheck if it cannot be started.
Outcome run(const Command& command);

// Searches PATH as a shell would.
std::optional<std::filesystem::path> find_on_path(const std::string& name);

bool is_executable_file(const std::filesystem::path& path);

}  // namespace smemkit::driver
