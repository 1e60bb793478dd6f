#pragma once

// Turns the text of options into values. Bad text throws a std::invalid_argument that names the
// option and what was expected.

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "ops/words.hpp"

namespace smemkit::cli {

/// Nothing if the option was not given.
std::optional<int64_t> integer_of(const Arguments& arguments, std::string_view option);
std::optional<double> number_of(const Arguments& arguments, std::string_view option);
std::optional<DType> type_of(const Arguments& arguments, std::string_view option);

/// From "1,-2,3"; empty if the option was not given.
Dims integers_of(const Arguments& arguments, std::string_view option);
AxisList<double> numbers_of(const Arguments& arguments, std::string_view option);

/// The parts between commas; none if the option was not given. Refuses more than `kMaxRank`.
std::vector<std::string_view> list_of(const Arguments& arguments, std::string_view option,
                                      std::string_view expected);

/// Takes "nan" and "inf" too. Nothing for any other text.
std::optional<double> parse_number(std::string_view text);

[[noreturn]] void throw_bad_value(std::string_view option, std::string_view text,
                                  std::string_view expected);

/// An option that takes one of an enum's `ops::Words`.
template <class Enum>
struct Choice {
  std::string_view option;
  Enum fallback;

  [[nodiscard]] Parameter parameter(std::string_view help) const {
    const auto word = std::ranges::find(ops::Words<Enum>::kAll, fallback, &ops::Word<Enum>::second);
    return {std::string(option), fmt::format("{} (default: {})", help, word->first), joined("|")};
  }

  [[nodiscard]] Enum value_in(const Arguments& arguments) const {
    const auto given = arguments.find(option);
    return given == arguments.end() ? fallback : named(given->second);
  }

  /// From words between commas; empty if the option was not given.
  [[nodiscard]] AxisList<Enum> values_in(const Arguments& arguments) const {
    AxisList<Enum> values;
    for (const std::string_view word : list_of(arguments, option, "words"))
      values.push_back(named(word));
    return values;
  }

 private:
  [[nodiscard]] Enum named(std::string_view word) const {
    if (const std::optional<Enum> value = ops::enumerator_named<Enum>(word)) return *value;
    throw_bad_value(option, word, "one of " + joined(", "));
  }

  static std::string joined(std::string_view separator) {
    std::string text;
    for (const ops::Word<Enum>& word : ops::Words<Enum>::kAll) {
      text.append(text.empty() ? "" : separator).append(word.first);
    }
    return text;
  }
};

}  // namespace smemkit::cli
