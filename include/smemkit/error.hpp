#pragma once

#include <stdexcept>
#include <string>

#include "smemkit/api.hpp"

namespace smemkit {

/// What every smemkit function throws. A wrong argument is reported before anything is written,
/// as "<function>: <argument> ...", with its value and what was expected.
class SMEMKIT_API Error : public std::runtime_error {
 public:
  enum class Kind {
    kInvalidArgument,  ///< The call is wrong.
    kOutOfMemory,      ///< The host or the device ran out of memory.
    kDevice,           ///< No GPU is usable, or CUDA reported a failure.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const noexcept { return kind_; }

 private:
  Kind kind_;
};

}  // namespace smemkit
