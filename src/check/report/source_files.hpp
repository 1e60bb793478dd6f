// The user's source text, however it was saved.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/diag/finding.hpp"

namespace smemkit::report {

inline constexpr uintmax_t kMaxSourceBytes = uintmax_t{64} << 20;

struct SourceText {
  std::string text;        // without a byte-order mark; converted to UTF-8 if it was UTF-16
  bool was_utf16 = false;  // which compilers cannot read
};

// Nothing if `path` is not a readable, regular file of at most kMaxSourceBytes.
std::optional<SourceText> read_source(const std::filesystem::path& path);

// Reads each file once, when one of its lines is first asked for.
class SourceFiles {
 public:
  // Without its line ending. Nothing if the file or the line does not exist.
  std::optional<std::string_view> line(const diag::SourceLocation& where);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace smemkit::report
