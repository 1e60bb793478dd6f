#pragma once

// Turns the text of options into values. Bad text throws a std::invalid_argument that names the
// option and what was expected.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "smemkit/dims.hpp"

namespace smemkit::cli {

int64_t integer_of(const Arguments& arguments, std::string_view option, int64_t fallback);

/// From "1,-2,3"; empty if the option was not given.
Dims integers_of(const Arguments& arguments, std::string_view option);

/// Takes "nan" and "inf" too.
double number_of(const Arguments& arguments, std::string_view option, double fallback);

/// An option that takes one of a few words. The first is the default, and the words are in the
/// order of the enum that they stand for.
struct Choice {
  std::string option;
  std::vector<std::string_view> words;

  [[nodiscard]] Parameter parameter(const std::string& help) const;
  [[nodiscard]] int index_in(const Arguments& arguments) const;

  template <class Enum>
  [[nodiscard]] Enum value_in(const Arguments& arguments) const {
    return static_cast<Enum>(index_in(arguments));
  }
};

[[noreturn]] void throw_bad_value(std::string_view option, std::string_view text,
                                  std::string_view expected);

}  // namespace smemkit::cli
