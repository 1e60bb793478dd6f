// Every process started from now on, however it detaches itself.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <set>
#include <string>
#include <vector>

namespace smemkit::driver {

// Makes this process the parent of its orphaned descendants, and kills those that remain when it
// is destroyed. Children that exist already, such as a shell's `2> >(tee log)`, are left alone.
class Descendants {
 public:
  using Deadline =
      std::chrono::time_point<std::chrono::steady_clock, std::chrono::duration<double>>;

  Descendants();
  ~Descendants();
  Descendants(const Descendants&) = delete;
  Descendants& operator=(const Descendants&) = delete;

  std::vector<std::string> names() const;
  void signal_all(int signal) const;
  // Returns when all have ended, or at the deadline.
  void wait_until(Deadline deadline) const;

 private:
  std::vector<pid_t> list() const;  // parents before their children

  std::set<pid_t> spared_;
};

}  // namespace smemkit::driver
