#include "support/temporary_name.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <random>

namespace smemkit::support {
namespace {

std::atomic<const char*> current_path = nullptr;

void remove_and_die(int signal) {
  remove_temporary_file();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

TemporaryName::TemporaryName(const std::filesystem::path& folder) {
  std::random_device random;
  path_ = folder / fmt::format(".smemkit-{:08x}{:08x}.tmp", random(), random());
  current_path = path_.c_str();
  struct sigaction action{};
  action.sa_handler = remove_and_die;
  for (std::size_t index = 0; index < kSignals.size(); ++index) {
    sigaction(kSignals[index], nullptr, &previous_actions_[index]);
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (previous_actions_[index].sa_handler == SIG_DFL)
      sigaction(kSignals[index], &action, nullptr);
  }
}

TemporaryName::~TemporaryName() {
  remove_temporary_file();
  current_path = nullptr;
  for (std::size_t index = 0; index < kSignals.size(); ++index) {
    sigaction(kSignals[index], &previous_actions_[index], nullptr);
  }
}

void remove_temporary_file() {
  if (const char* path = current_path) unlink(path);
}

}  // namespace smemkit::support
