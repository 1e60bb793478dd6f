// Maps instructions to source lines, through inlining.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "check/diag/finding.hpp"

namespace smemkit::ptx {

using LocationId = uint32_t;
inline constexpr LocationId kNoLocation = 0;

// Names a list of the calls that some inlined code may have come through.
using CallsId = uint32_t;
inline constexpr CallsId kNoCalls = 0;

class LineTable {
 public:
  struct Position {
    uint32_t file = 0;
    uint32_t line = 0;
    uint32_t column = 0;
    auto operator<=>(const Position&) const = default;
  };

  void add_file(uint32_t index, const std::string& path);
  // The index of the one file that has this name after its folder; 0 if there is no such one.
  uint32_t file_named(std::string_view name) const;
  LocationId add(Position position, LocationId inlined_at);

  // The lines of the user's own files that lead to `location`, innermost first.
  std::vector<diag::SourceLocation> user_lines(LocationId location) const;
  // The lines of system headers that lie within the innermost of those, innermost first.
  std::vector<diag::SourceLocation> system_lines(LocationId location) const;
  bool has_user_line(LocationId location) const;
  // Whether one of the lines that lead to it is in a system header with `part` in its path.
  bool passes_through_system_header(LocationId location, std::string_view part) const;
  // Its own line, whoever wrote it.
  diag::SourceLocation line(LocationId location) const;

  // Adds `call` to a list, or to a new one for `kNoCalls`.
  CallsId add_call(CallsId calls, LocationId call);
  // The user's lines at which those calls part, if they do.
  std::vector<diag::SourceLocation> differing_lines(CallsId calls) const;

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
  std::vector<std::set<LocationId>> calls_ = std::vector<std::set<LocationId>>(1);
  std::map<std::tuple<Position, LocationId>, LocationId> ids_;
};

}  // namespace smemkit::ptx
