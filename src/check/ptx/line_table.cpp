#include "check/ptx/line_table.hpp"

#include "check/diag/system_headers.hpp"

namespace smemkit::ptx {

void LineTable::add_file(uint32_t index, const std::string& path) {
  files_[index] = {path, !diag::is_system_header(path)};
}

uint32_t LineTable::file_named(std::string_view name) const {
  uint32_t found = 0;
  for (const auto& [index, file] : files_) {
    if (std::string_view(file.path).substr(file.path.rfind('/') + 1) != name) continue;
    if (found != 0) return 0;
    found = index;
  }
  return found;
}

LocationId LineTable::add(Position position, LocationId inlined_at) {
  const auto [found, is_new] = ids_.try_emplace({position, inlined_at}, entries_.size());
  if (is_new) entries_.push_back({position, inlined_at});
  return found->second;
}

bool LineTable::is_user_line(Position position) const {
  const auto file = files_.find(position.file);
  return position.line != 0 && file != files_.end() && file->second.is_users;
}

bool LineTable::has_user_line(LocationId location) const {
  for (; location != kNoLocation; location = entries_[location].inlined_at)
    if (is_user_line(entries_[location].position)) return true;
  return false;
}

bool LineTable::passes_through_system_header(LocationId location, std::string_view part) const {
  for (; location != kNoLocation; location = entries_[location].inlined_at) {
    const auto file = files_.find(entries_[location].position.file);
    if (file != files_.end() && !file->second.is_users &&
        file->second.path.find(part) != std::string::npos)
      return true;
  }
  return false;
}

std::vector<diag::SourceLocation> LineTable::user_lines(LocationId location) const {
  std::vector<diag::SourceLocation> lines;
  for (; location != kNoLocation; location = entries_[location].inlined_at)
    if (is_user_line(entries_[location].position)) lines.push_back(line(location));
  return lines;
}

std::vector<diag::SourceLocation> LineTable::system_lines(LocationId location) const {
  std::vector<diag::SourceLocation> lines;
  for (; location != kNoLocation && !is_user_line(entries_[location].position);
       location = entries_[location].inlined_at)
    if (diag::SourceLocation where = line(location); where.known())
      lines.push_back(std::move(where));
  return lines;
}

diag::SourceLocation LineTable::line(LocationId location) const {
  const Position position = entries_[location].position;
  const auto file = files_.find(position.file);
  if (file == files_.end() || position.line == 0) return {};
  return {file->second.path, position.line, position.column};
}

CallsId LineTable::add_call(CallsId calls, LocationId call) {
  if (calls == kNoCalls) {
    calls = calls_.size();
    calls_.emplace_back();
  }
  calls_[calls].insert(call);
  return calls;
}

std::vector<diag::SourceLocation> LineTable::differing_lines(CallsId calls) const {
  std::vector<std::vector<diag::SourceLocation>> chains;
  chains.reserve(calls_[calls].size());
  for (const LocationId call : calls_[calls]) chains.push_back(user_lines(call));
  for (size_t depth = 0;; ++depth) {
    std::map<std::pair<std::string, uint32_t>, diag::SourceLocation> lines;
    for (const auto& chain : chains)
      if (depth < chain.size())
        lines.try_emplace({chain[depth].file, chain[depth].line}, chain[depth]);
    if (lines.size() == 1) continue;
    std::vector<diag::SourceLocation> differing;
    differing.reserve(lines.size());
    for (const auto& [key, where] : lines) differing.push_back(where);
    return differing;
  }
}

}  // namespace smemkit::ptx
