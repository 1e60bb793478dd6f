// The two ways in which a check can end before the program has run.
#pragma once

#include <stdexcept>
#include <string>

namespace smemkit::driver {

// The call is wrong, or the program did not compile.
class CannotCheck : public std::runtime_error {
 public:
  explicit CannotCheck(const std::string& message, const std::string& help = {})
      : std::runtime_error(help.empty() ? message : message + "\n  help: " + help) {}
};

// A signal arrived while the program was being compiled.
struct Interrupted {
  int signal = 0;
};

}  // namespace smemkit::driver
