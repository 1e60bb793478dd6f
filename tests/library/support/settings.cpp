#include "support/settings.hpp"

#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace smemkit::test {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<uint64_t> number_in(const char* name) {
  const std::string text = variable(name);
  if (text.empty()) return std::nullopt;
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || *end != '\0') {
    throw std::invalid_argument(std::string(name) + " is " + text + "; expected a number");
  }
  return value;
}

}  // namespace

Scale scale() {
  const std::string name = variable("SMEMKIT_TEST_SCALE");
  if (name == "small") return Scale::kSmall;
  if (name == "large") return Scale::kLarge;
  if (name == "normal" || name.empty()) return Scale::kNormal;
  throw std::invalid_argument("SMEMKIT_TEST_SCALE is " + name +
                              "; expected small, normal or large");
}

int64_t most_elements() {
  return scale() == Scale::kSmall ? 60'000 : scale() == Scale::kNormal ? 300'000 : 4'000'000;
}

uint64_t seed() { return number_in("SMEMKIT_TEST_SEED").value_or(1); }

std::optional<uint64_t> only_case() { return number_in("SMEMKIT_TEST_CASE"); }

}  // namespace smemkit::test
