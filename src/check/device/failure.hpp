// How the device refuses a request. Each front turns that into its own library's code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/analysis/host_site.hpp"

namespace smemkit::device {

enum class Error : uint8_t {
  kInvalidValue,
  kOutOfMemory,
  kUnknownKernel,
  kUnknownVariable,
  kUnreadableCode,
  kInvalidCluster,
  kTooManyResidentBlocks,
  kTooManyRegisters,
  kAlreadyRegistered,
  kUnsupported,
  kAssertion,
  kLaunchFailed,
  kCheckerFailed,
};

// What is wrong with a call, for an invalid-call finding.
struct Misuse {
  struct Related {
    analysis::HostSite site;
    std::string label;  // "freed here"
  };

  std::string what;  // "the memory has already been freed"
  std::string help;
  std::vector<std::string> notes;
  std::vector<Related> related;
};

inline constexpr const char* kBadArgument = "an argument is null or out of range";

struct Failure {
  Error error;
  // None if a correct program may meet this failure, or if it has been reported in another way.
  std::optional<Misuse> misuse = std::nullopt;
};

// For a rule that the program must keep.
inline void ensure(bool condition, const char* otherwise = kBadArgument,
                   Error error = Error::kInvalidValue) {
  if (!condition) throw Failure{error, Misuse{otherwise}};
}

// For a failure that is no finding.
inline void fail_unless(bool condition, Error error) {
  if (!condition) throw Failure{error};
}

}  // namespace smemkit::device
