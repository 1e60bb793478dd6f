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

template <class Value>
std::optional<Value> single_value(const Arguments& arguments, std::string_view option,
                                  std::optional<Value> (*parse_text)(std::string_view),
                                  std::string_view expected) {
  const auto given = arguments.find(option);
  if (given == arguments.end()) return {};
  if (const std::optional<Value> value = parse_text(given->second)) return value;
  throw_bad_value(option, given->second, expected);
}

[[noreturn]] void throw_bad_list(const Arguments& arguments, std::string_view option,
                                 std::string_view expected) {
  throw_bad_value(option, arguments.find(option)->second,
                  fmt::format("1 to {} {}, separated by commas", kMaxRank, expected));
}

template <class List, class Number>
List parsed_list(const Arguments& arguments, std::string_view option, std::string_view expected) {
  List values;
  for (const std::string_view part : list_of(arguments, option, expected)) {
    const std::optional<Number> value = parse<Number>(part);
    if (!value) throw_bad_list(arguments, option, expected);
    values.push_back(*value);
  }
  return values;
}

}  // namespace

void throw_bad_value(std::string_view option, std::string_view text, std::string_view expected) {
  throw std::invalid_argument(fmt::format("{} is '{}'; expected {}", option, text, expected));
}

std::optional<double> parse_number(std::string_view text) { return parse<double>(text); }

std::optional<int64_t> integer_of(const Arguments& arguments, std::string_view option) {
  return single_value(arguments, option, parse<int64_t>, "one 64-bit integer");
}

std::optional<double> number_of(const Arguments& arguments, std::string_view option) {
  return single_value(arguments, option, parse_number, "a float64 number");
}

std::optional<DType> type_of(const Arguments& arguments, std::string_view option) {
  return single_value(arguments, option, dtype_from_name,
                      "float16, bfloat16, float32, float64, int8 to int64, uint8 to uint64, bool, "
                      "complex64 or complex128");
}

std::vector<std::string_view> list_of(const Arguments& arguments, std::string_view option,
                                      std::string_view expected) {
  std::vector<std::string_view> parts;
  const auto given = arguments.find(option);
  if (given == arguments.end()) return parts;
  const std::string_view text = given->second;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    if (parts.size() == kMaxRank) throw_bad_list(arguments, option, expected);
    parts.push_back(text.substr(start, text.find(',', start) - start));
  }
  return parts;
}

Dims integers_of(const Arguments& arguments, std::string_view option) {
  return parsed_list<Dims, int64_t>(arguments, option, "64-bit integers");
}

AxisList<double> numbers_of(const Arguments& arguments, std::string_view option) {
  return parsed_list<AxisList<double>, double>(arguments, option, "float64 numbers");
}

}  // namespace smemkit::cli
