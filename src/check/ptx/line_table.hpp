// Maps instructions to source lines, through inlining.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "check/diag/finding.hpp"

namespace smemkit::ptx {

using LocationId = uint32_t;
inline constexpr LocationId kNoLocation = 0;

class LineTable {
 public:
  struct Position {
    uint32_t file = 0;
    uint32_t line = 0;
    uint32_t column = 0;
    auto operator<=>(const Position&) const = default;
  };

  void add_file(uint32_t index, const std::string& path);
  LocationId add(Position position, LocationId inlined_at);

  // The lines of the user's own files that lead to `location`, innermost first.
  std::vector<diag::SourceLocation> user_lines(LocationId location) const;
  bool has_user_line(LocationId location) const;
  // Its own line, whoever wrote it.
  diag::SourceLocation line(LocationId location) const;

 private:
  struct File {
    std::string path;
    bool is_users = false;
  };
  struct Entry {
    Position position;
    LocationId inlined_at = kNoLocation;
  };
  bool is_user_line(Position position) const;

  std::map<uint32_t, File> files_;
  std::vector<Entry> entries_ = {Entry{}};
  std::map<std::tuple<Position, LocationId>, LocationId> ids_;
};

// Whether `path` is a header of the CUDA toolkit or of the host compiler.
bool is_system_header(std::string_view path);

}  // namespace smemkit::ptx
