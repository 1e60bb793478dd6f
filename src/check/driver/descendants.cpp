#include "check/driver/descendants.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <thread>

namespace smemkit::driver {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

bool has_children() {
  siginfo_t info;
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// From /proc/PID/stat, which starts "PID (NAME) STATE PARENT". The name may hold anything.
std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    pid_t process = 0;
    if (!(std::istringstream(entry->path().filename()) >> process)) continue;
    std::string stat;
    std::getline(std::ifstream(entry->path() / "stat"), stat, '\0');
    char state = 0;
    pid_t parent = 0;
    if (std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent)
      children.emplace(parent, process);
  }
  return children;
}

}  // namespace

Descendants::Descendants() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const pid_t process : list()) spared_.insert(process);
}

Descendants::~Descendants() {
  // A process may fork between the listing and its death, hence the rounds.
  constexpr int kMaxRounds = 100;
  for (int round = 0; round < kMaxRounds && !list().empty(); ++round) {
    signal_all(SIGKILL);
    wait_until(std::chrono::steady_clock::now() + 20ms);
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

std::vector<std::string> Descendants::names() const {
  std::vector<std::string> found;
  for (const pid_t process : list())
    std::getline(std::ifstream(fs::path("/proc") / std::to_string(process) / "comm"),
                 found.emplace_back());
  return found;
}

void Descendants::signal_all(int signal) const {
  for (const pid_t process : list()) kill(process, signal);
}

void Descendants::wait_until(Deadline deadline) const {
  while (std::chrono::steady_clock::now() < deadline) {
    const std::vector<pid_t> processes = list();
    if (processes.empty()) return;
    for (const pid_t process : processes) waitpid(process, nullptr, WNOHANG);
    std::this_thread::sleep_for(5ms);
  }
}

std::vector<pid_t> Descendants::list() const {
  if (!has_children()) return {};
  const auto children = children_by_parent();
  std::vector<pid_t> found = {getpid()};
  for (size_t next = 0; next < found.size(); ++next) {
    const auto [begin, end] = children.equal_range(found[next]);
    for (auto child = begin; child != end; ++child)
      if (!spared_.contains(child->second)) found.push_back(child->second);
  }
  found.erase(found.begin());
  return found;
}

}  // namespace smemkit::driver
