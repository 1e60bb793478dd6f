#include "check/driver/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <sstream>
#include <thread>

#include "check/driver/descendants.hpp"
#include "check/driver/errors.hpp"

namespace smemkit::driver {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::array kTrappedSignals = {SIGINT, SIGTERM, SIGHUP};
constexpr Seconds kGracePeriod = 3s;  // for a stopped launch to hand in its findings
constexpr Seconds kCallbackInterval = 100ms;
constexpr auto kPollInterval = 4ms;

std::atomic<int> caught_signal{0};

void remember(int signal) { caught_signal = signal; }

std::vector<std::string> environment_with(std::vector<std::string> entries) {
  const size_t overrides = entries.size();
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    if (std::none_of(entries.begin(), entries.begin() + overrides,
                     [&](const std::string& own) { return own.starts_with(name); }))
      entries.emplace_back(entry);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// Runs between fork and exec, so it may make system calls only. Returns only on failure.
void become(const Command& command, char* const* arguments, char* const* environment) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  if (command.log) {
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const int log = open(command.log->c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (dup2(nothing, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
        dup2(log, STDERR_FILENO) < 0)
      return;
  }
  execve(command.program.c_str(), arguments, environment);
}

// The child stays in our process group, so that it can read the terminal.
pid_t start(const Command& command) {
  std::vector<std::string> arguments = command.arguments;
  arguments.insert(arguments.begin(), command.program);
  std::vector<std::string> environment = environment_with(command.environment);
  const std::vector<char*> argument_pointers = null_terminated(arguments);
  const std::vector<char*> environment_pointers = null_terminated(environment);
  const auto failure = [&](int error) {
    return CannotCheck(
        fmt::format("cannot run {}: {}", command.program.string(), std::strerror(error)));
  };

  int error_pipe[2];  // closed by a successful exec; otherwise it carries errno
  if (pipe2(error_pipe, O_CLOEXEC) != 0) throw failure(errno);
  const pid_t child = fork();
  if (child == 0) {
    become(command, argument_pointers.data(), environment_pointers.data());
    const int error = errno;
    _exit(write(error_pipe[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  int error = child < 0 ? errno : 0;
  close(error_pipe[1]);
  if (child > 0 && read(error_pipe[0], &error, sizeof error) > 0) waitpid(child, nullptr, 0);
  close(error_pipe[0]);
  if (error != 0) throw failure(error);
  return child;
}

}  // namespace

SignalTrap::SignalTrap() {
  caught_signal = 0;
  struct sigaction action{};
  action.sa_handler = remember;
  action.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kTrappedSignals.size(); ++i) {
    sigaction(kTrappedSignals[i], nullptr, &previous_[i]);
    const bool under_nohup = kTrappedSignals[i] == SIGHUP && previous_[i].sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(kTrappedSignals[i], &action, nullptr);
  }
}

SignalTrap::~SignalTrap() {
  for (size_t i = 0; i < kTrappedSignals.size(); ++i)
    sigaction(kTrappedSignals[i], &previous_[i], nullptr);
}

std::optional<int> SignalTrap::caught() {
  const int signal = caught_signal;
  return signal == 0 ? std::nullopt : std::optional(signal);
}

Outcome run(const Command& command) {
  std::signal(SIGCHLD, SIG_DFL);  // if it was inherited as ignored, exit statuses would be lost
  const Descendants descendants;
  const pid_t child = start(command);
  const auto started = std::chrono::steady_clock::now();

  Outcome outcome;
  std::optional<Seconds> kill_at;
  Seconds next_callback = kCallbackInterval;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const Seconds elapsed = std::chrono::steady_clock::now() - started;
    if (!kill_at) {
      outcome.timed_out = command.timeout && elapsed >= *command.timeout;
      if (outcome.timed_out || SignalTrap::caught()) {
        descendants.signal_all(SignalTrap::caught() == SIGINT ? SIGINT : SIGTERM);
        kill_at = elapsed + kGracePeriod;
      }
    } else if (elapsed >= *kill_at) {
      kill(child, SIGKILL);
    }
    if (command.while_running && elapsed >= next_callback) {
      command.while_running(elapsed);
      next_callback = elapsed + kCallbackInterval;
    }
    std::this_thread::sleep_for(kPollInterval);
  }
  if (command.awaits_descendants && !kill_at) {
    descendants.wait_until(std::chrono::steady_clock::now() + kGracePeriod);
    outcome.stopped_descendants = descendants.names();
    descendants.signal_all(SIGTERM);
    kill_at = std::chrono::steady_clock::now() - started + kGracePeriod;
  }
  // A wrapper script ends at once, while the program under it is still writing its findings.
  if (kill_at) descendants.wait_until(started + *kill_at);

  if (WIFEXITED(status)) {
    outcome.end.exit_code = WEXITSTATUS(status);
  } else {
    outcome.end.signal = WTERMSIG(status);
  }
  return outcome;
}

bool is_executable_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
}

std::optional<fs::path> find_on_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path candidate = fs::path(folder.empty() ? "." : folder) / name;
    if (is_executable_file(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace smemkit::driver
