// How the device refuses a request. Each front turns that into its own library's code.
#pragma once

#include <cstdint>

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

struct Failure {
  Error error;
};

inline void ensure(bool condition, Error error = Error::kInvalidValue) {
  if (!condition) throw Failure{error};
}

}  // namespace smemkit::device
