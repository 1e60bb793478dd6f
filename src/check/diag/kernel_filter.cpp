#include "check/diag/kernel_filter.hpp"

#include <map>
#include <regex>
#include <stdexcept>

#include "check/diag/deep_stack.hpp"

namespace smemkit::diag {
namespace {

// std::regex recurses on both its pattern and its text.
constexpr size_t kMaxPatternBytes = 1000;

}  // namespace

KernelFilter make_kernel_filter(const std::string& pattern) {
  if (pattern.empty() || pattern.size() > kMaxPatternBytes)
    throw std::invalid_argument("--kernel has " + std::to_string(pattern.size()) +
                                " characters; expected a regular expression of 1 to 1000");
  try {
    return [expression = std::regex(pattern),
            known = std::map<std::string, bool>()](const std::string& name) mutable {
      const auto [entry, is_new] = known.try_emplace(name);
      bool& matches = entry->second;
      if (is_new)
        with_stack_for(name.size(), [&] { matches = std::regex_search(name, expression); });
      return matches;
    };
  } catch (const std::regex_error& error) {
    throw std::invalid_argument("--kernel is '" + pattern +
                                "'; expected a regular expression: " + error.what());
  }
}

}  // namespace smemkit::diag
