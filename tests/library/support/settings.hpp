#pragma once

#include <cstdint>
#include <optional>

// What the environment chooses. Each function throws on a value that it does not know.
namespace smemkit::test {

enum class Scale {
  kSmall,   ///< For the simulator and compute-sanitizer.
  kNormal,  ///< The default.
  kLarge,   ///< For a real GPU.
};

/// SMEMKIT_TEST_SCALE: small, normal or large.
Scale scale();

/// The size of the largest random array at this scale.
int64_t most_elements();

/// SMEMKIT_TEST_SEED; 1 by default.
uint64_t seed();

/// SMEMKIT_TEST_CASE: the number of the only random case to run.
std::optional<uint64_t> only_case();

}  // namespace smemkit::test
