#include "cli/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <stdexcept>

namespace smemkit::cli {
namespace {

template <class Number>
std::optional<Number> parse(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return {};
  return value;
}

template <class Number>
Number single_value(const Arguments& arguments, std::string_view option, Number fallback,
                    std::string_view expected) {
  const auto given = arguments.find(option);
  if (given == arguments.end()) return fallback;
  if (const std::optional<Number> value = parse<Number>(given->second)) return *value;
  throw_bad_value(option, given->second, expected);
}

std::string joined(const std::vector<std::string_view>& words, std::string_view separator) {
  std::string text;
  for (const std::string_view word : words) text.append(text.empty() ? "" : separator).append(word);
  return text;
}

}  // namespace

void throw_bad_value(std::string_view option, std::string_view text, std::string_view expected) {
  throw std::invalid_argument(fmt::format("{} is '{}'; expected {}", option, text, expected));
}

int64_t integer_of(const Arguments& arguments, std::string_view option, int64_t fallback) {
  return single_value(arguments, option, fallback, "one 64-bit integer");
}

double number_of(const Arguments& arguments, std::string_view option, double fallback) {
  return single_value(arguments, option, fallback, "a float64 number");
}

Dims integers_of(const Arguments& arguments, std::string_view option) {
  Dims values;
  const auto given = arguments.find(option);
  if (given == arguments.end()) return values;
  const std::string_view text = given->second;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::optional<int64_t> value = parse<int64_t>(text.substr(start, end - start));
    if (!value || values.size() == kMaxRank) {
      throw_bad_value(option, text,
                      fmt::format("1 to {} 64-bit integers, separated by commas", kMaxRank));
    }
    values.push_back(*value);
    start = end + 1;
  }
  return values;
}

Parameter Choice::parameter(const std::string& help) const {
  return {option, fmt::format("{} (default: {})", help, words.front()), joined(words, "|")};
}

int Choice::index_in(const Arguments& arguments) const {
  const auto given = arguments.find(option);
  if (given == arguments.end()) return 0;
  const auto word = std::ranges::find(words, given->second);
  if (word == words.end()) throw_bad_value(option, given->second, "one of " + joined(words, ", "));
  return static_cast<int>(word - words.begin());
}

}  // namespace smemkit::cli
