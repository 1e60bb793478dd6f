// The suppression file, in which users list the findings that they accept. Its format is public:
// docs/ci.md describes it.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "check/diag/finding.hpp"

namespace smemkit::report {

inline constexpr size_t kMaxSuppressionBytes = size_t{4} << 20;
inline constexpr size_t kMaxSuppressions = 10'000;

struct BadSuppressions : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// It applies to a finding that agrees with every field that is set.
struct Suppression {
  std::optional<diag::Kind> kind;
  std::optional<std::string> kernel;  // a pattern for the name, with or without its `<...>`
  std::optional<std::string> file;    // a pattern for the last parts of any location's path
  std::string reason;

  // `symbol` is the mangled name of its kernel.
  bool applies_to(const diag::Finding& finding, std::string_view symbol = {}) const;
};

// Throws BadSuppressions, with a printable message.
std::vector<Suppression> parse_suppressions(std::string_view text);

// In `pattern`, `*` stands for any text, and every other character for itself.
bool matches(std::string_view pattern, std::string_view text);

}  // namespace smemkit::report
