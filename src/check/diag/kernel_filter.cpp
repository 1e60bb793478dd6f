#include "check/diag/kernel_filter.hpp"

#include <regex>
#include <stdexcept>

namespace smemkit::diag {
namespace {

// std::regex recurses on both its pattern and its text.
constexpr size_t kMaxPatternBytes = 1000;
constexpr size_t kMaxNameBytes = 4000;

}  // namespace

KernelFilter make_kernel_filter(const std::string& pattern) {
  if (pattern.empty() || pattern.size() > kMaxPatternBytes)
    throw std::invalid_argument("--kernel has " + std::to_string(pattern.size()) +
                                " characters; expected a regular expression of 1 to 1000");
  try {
    return [expression = std::regex(pattern)](const std::string& name) {
      return std::regex_search(name.substr(0, kMaxNameBytes), expression);
    };
  } catch (const std::regex_error& error) {
    throw std::invalid_argument("--kernel is '" + pattern +
                                "'; expected a regular expression: " + error.what());
  }
}

}  // namespace smemkit::diag
