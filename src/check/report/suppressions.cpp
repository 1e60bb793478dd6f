#include "check/report/suppressions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "check/diag/abridged_name.hpp"
#include "check/diag/system_headers.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::report {
namespace {

using Parsed = nlohmann::json;

constexpr int kSuppressionsFormat = 1;
constexpr int kMaxNesting = 8;
constexpr std::string_view kOutline = R"({"format": 1, "suppressions": [...]})";

std::string shown(std::string_view text) { return shorten(printable(text), 200); }

// The parser alone would let a repeated field replace the first, and nest without limit.
Parsed parse_json(std::string_view text) {
  std::vector<std::set<std::string>> open_objects;
  size_t object_count = 0;
  const auto inspect = [&](int depth, Parsed::parse_event_t event, const Parsed& value) {
    if (depth > kMaxNesting)
      throw BadSuppressions(fmt::format("it nests more than {} deep", kMaxNesting));
    if (event == Parsed::parse_event_t::object_start) {
      if (object_count++ > kMaxSuppressions)
        throw BadSuppressions(fmt::format("it has more than {} entries", kMaxSuppressions));
      open_objects.emplace_back();
    }
    if (event == Parsed::parse_event_t::object_end) open_objects.pop_back();
    if (event == Parsed::parse_event_t::key &&
        !open_objects.back().insert(value.get<std::string>()).second)
      throw BadSuppressions(fmt::format("{} is given twice", shown(value.dump())));
    return true;
  };
  try {
    return Parsed::parse(text, inspect, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Parsed::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.name] the words"
    throw BadSuppressions(fmt::format("it is not JSON of the form {}: {}", kOutline,
                                      shown(message.substr(message.find(' ') + 1))));
  }
}

diag::Kind parse_kind(const std::string& text, size_t number) {
  std::string names;
  for (size_t index = 0; index < diag::kKindCount; ++index) {
    const auto kind = static_cast<diag::Kind>(index);
    if (name(kind) == text) return kind;
    names.append(index == 0 ? "" : ", ").append(name(kind));
  }
  throw BadSuppressions(
      fmt::format(R"(entry {} has the kind "{}"; expected one of {})", number, shown(text), names));
}

Suppression parse_entry(const Parsed& entry, size_t number) {
  if (!entry.is_object())
    throw BadSuppressions(
        fmt::format("entry {} is {}; expected an object", number, shown(entry.dump())));
  Suppression suppression;
  for (const auto& [field, value] : entry.get_ref<const Parsed::object_t&>()) {
    if (field != "kind" && field != "kernel" && field != "file" && field != "reason")
      throw BadSuppressions(fmt::format(
          R"(entry {} has the field "{}"; expected "kind", "kernel", "file" or "reason")", number,
          shown(field)));
    const std::string text = value.is_string() ? value.get<std::string>() : "";
    if (!value.is_string() || (text.empty() && field != "reason"))
      throw BadSuppressions(fmt::format(R"(in entry {}, "{}" is {}; expected some text)", number,
                                        field, shown(value.dump())));
    if (field == "kind") suppression.kind = parse_kind(text, number);
    if (field == "kernel") suppression.kernel = text;
    if (field == "file") suppression.file = text.substr(text.starts_with("./") ? 2 : 0);
    if (field == "reason") suppression.reason = text;
  }
  if (!suppression.kind && !suppression.kernel && !suppression.file)
    throw BadSuppressions(fmt::format(
        R"(entry {} would suppress everything; expected a "kind", "kernel" or "file")", number));
  return suppression;
}

bool matches_path(std::string_view pattern, std::string_view path) {
  while (!matches(pattern, path)) {
    const size_t slash = path.find('/');
    if (slash == std::string_view::npos) return false;
    path.remove_prefix(slash + 1);
  }
  return true;
}

bool matches_kernel(std::string_view pattern, std::string_view name, std::string_view symbol) {
  return matches(pattern, name) || matches(pattern, name.substr(0, name.find('<'))) ||
         (pattern.find('<') != std::string_view::npos && pattern == diag::abridged_name(name)) ||
         ((pattern.starts_with("_Z") || diag::was_left_mangled(symbol)) &&
          matches(pattern, symbol));
}

}  // namespace

bool matches(std::string_view pattern, std::string_view text) {
  size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  text.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  // The earliest place for each middle piece leaves the most room for the rest.
  while ((star = pattern.find('*')) != std::string_view::npos) {
    const size_t found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return text.ends_with(pattern);
}

bool Suppression::applies_to(const diag::Finding& finding, std::string_view symbol) const {
  if (kind && *kind != finding.kind) return false;
  if (kernel && !matches_kernel(*kernel, finding.kernel, symbol)) return false;
  if (!file) return true;
  const std::string_view pattern = *file;
  const auto matches_line = [&](const diag::SourceLocation& line) {
    return line.known() && matches_path(pattern, line.file);
  };
  const auto matches_caller = [&](const diag::SourceLocation& line) {
    return !diag::is_system_header(line.file) && matches_line(line);
  };
  return std::ranges::any_of(finding.locations, [&](const diag::LabelledLocation& location) {
    return matches_line(location.where) || std::ranges::any_of(location.callers, matches_caller);
  });
}

std::vector<Suppression> parse_suppressions(std::string_view text) {
  if (text.size() > kMaxSuppressionBytes)
    throw BadSuppressions(fmt::format("it is larger than {} MiB", kMaxSuppressionBytes >> 20));
  const Parsed file = parse_json(text);
  if (file.contains("format") && file["format"] != kSuppressionsFormat)
    throw BadSuppressions(fmt::format("its format is {}, but this smemkit reads only format {}",
                                      shown(file["format"].dump()), kSuppressionsFormat));
  if (file.size() != 2 || !file.contains("format") || !file.contains("suppressions") ||
      !file["suppressions"].is_array())
    throw BadSuppressions(fmt::format("expected {}, with no other field", kOutline));
  std::vector<Suppression> suppressions;
  for (const Parsed& entry : file["suppressions"])
    suppressions.push_back(parse_entry(entry, suppressions.size() + 1));
  return suppressions;
}

}  // namespace smemkit::report
